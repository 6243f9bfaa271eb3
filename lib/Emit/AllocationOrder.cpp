//===- AllocationOrder.cpp - The order of register allocation -------------===//

//
// A kernel is scheduled to need every register and no more. Taken in the order
// in which they start, the values of a block then always fit, as in any
// interval graph. LLVM takes long ones first, which leaves gaps, and spills.
//
//===----------------------------------------------------------------------===//

#include "AllocationOrder.h"

#include "CodeGenerator.h"
#include "llvm/CodeGen/LiveIntervals.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegAllocPriorityAdvisor.h"

using namespace llvm;

namespace {
class KernelAdvisor : public RegAllocPriorityAdvisor {
public:
  KernelAdvisor(const MachineFunction &function, const RAGreedy &allocator,
                SlotIndexes &indexes)
      : RegAllocPriorityAdvisor(function, allocator, &indexes),
        usual(function, allocator, &indexes) {
    constexpr size_t kLongBlock = 32;
    for (const MachineBasicBlock &block : function)
      if (block.size() >= kLongBlock)
        longBlocks.push_back(&block);
  }

  unsigned getPriority(const LiveInterval &value) const override {
    constexpr unsigned kNotDeferred = 1U << 31, kGlobal = 1U << 30,
                       kLocal = 1U << 29;
    unsigned priority =
        static_cast<const RegAllocPriorityAdvisor &>(usual).getPriority(value);
    if (!(priority & kNotDeferred))
      return priority;
    if (value.empty() || LIS->intervalIsInOneMBB(value))
      return kNotDeferred | kLocal |
             (value.empty() ? 0
                            : value.beginIndex().getApproxInstrDistance(
                                  Indexes->getLastIndex()));
    // The bits of a positive float are in its order.
    unsigned weight = bit_cast<uint32_t>(value.weight()) >> 3;
    return kNotDeferred | (isIdle(value) ? 0 : kGlobal) | weight;
  }

private:
  /// Whether `value` lasts through a long block that reads it at most once. It
  /// gets a register only if one is left.
  bool isIdle(const LiveInterval &value) const {
    SmallDenseMap<const MachineBasicBlock *, unsigned> uses;
    for (const MachineOperand &use : MRI->reg_nodbg_operands(value.reg()))
      ++uses[use.getParent()->getParent()];
    return any_of(longBlocks, [&](const MachineBasicBlock *block) {
      return uses.lookup(block) <= 1 && LIS->isLiveInToMBB(value, block) &&
             LIS->isLiveOutOfMBB(value, block);
    });
  }

  SmallVector<const MachineBasicBlock *> longBlocks;
  DefaultPriorityAdvisor usual;
};

struct AdvisorProvider : RegAllocPriorityAdvisorProvider {
  AdvisorProvider() : RegAllocPriorityAdvisorProvider(AdvisorMode::Default) {}

  std::unique_ptr<RegAllocPriorityAdvisor>
  getAdvisor(const MachineFunction &function, const RAGreedy &allocator,
             SlotIndexes &indexes) override {
    if (function.getFunction().hasFnAttribute(rvp::kKernelFnAttr))
      return std::make_unique<KernelAdvisor>(function, allocator, indexes);
    return std::make_unique<DefaultPriorityAdvisor>(function, allocator,
                                                    &indexes);
  }
};

struct AdvisorPass : RegAllocPriorityAdvisorAnalysisLegacy {
  AdvisorPass() : RegAllocPriorityAdvisorAnalysisLegacy(AdvisorMode::Default) {
    Provider = std::make_unique<AdvisorProvider>();
  }
};

/// Evicts a value only to avoid a spill, and not for a shorter encoding, which
/// would undo the order.
class KernelEvictor : public RegAllocEvictionAdvisor {
public:
  KernelEvictor(const MachineFunction &function, const RAGreedy &allocator)
      : RegAllocEvictionAdvisor(function, allocator),
        usual(function, allocator) {}

  MCRegister
  tryFindEvictionCandidate(const LiveInterval &value,
                           const AllocationOrder &order, uint8_t costLimit,
                           const SmallVirtRegSet &fixed) const override {
    if (costLimit != UINT8_MAX)
      return {};
    return static_cast<const RegAllocEvictionAdvisor &>(usual)
        .tryFindEvictionCandidate(value, order, costLimit, fixed);
  }
  bool canEvictHintInterference(const LiveInterval &, MCRegister,
                                const SmallVirtRegSet &) const override {
    return false;
  }

private:
  DefaultEvictionAdvisor usual;
};

struct EvictorProvider : RegAllocEvictionAdvisorProvider {
  explicit EvictorProvider(LLVMContext &context)
      : RegAllocEvictionAdvisorProvider(AdvisorMode::Default, context) {}

  std::unique_ptr<RegAllocEvictionAdvisor>
  getAdvisor(const MachineFunction &function, const RAGreedy &allocator,
             MachineBlockFrequencyInfo *, MachineLoopInfo *) override {
    if (function.getFunction().hasFnAttribute(rvp::kKernelFnAttr))
      return std::make_unique<KernelEvictor>(function, allocator);
    return std::make_unique<DefaultEvictionAdvisor>(function, allocator);
  }
};

struct EvictorPass : RegAllocEvictionAdvisorAnalysisLegacy {
  explicit EvictorPass(LLVMContext &context)
      : RegAllocEvictionAdvisorAnalysisLegacy(AdvisorMode::Default) {
    Provider = std::make_unique<EvictorProvider>(context);
  }
};
} // namespace

void rvp::addAllocationOrder(legacy::PassManagerBase &passes,
                             LLVMContext &context) {
  passes.add(new AdvisorPass());
  passes.add(new EvictorPass(context));
}
