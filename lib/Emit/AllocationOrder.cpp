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

#include "llvm/CodeGen/RegAllocPriorityAdvisor.h"

using namespace llvm;

namespace {
class KernelAdvisor : public RegAllocPriorityAdvisor {
public:
  KernelAdvisor(const MachineFunction &function, const RAGreedy &allocator,
                SlotIndexes &indexes)
      : RegAllocPriorityAdvisor(function, allocator, &indexes),
        usual(function, allocator, &indexes) {}

  unsigned getPriority(const LiveInterval &value) const override {
    constexpr unsigned kNotDeferred = 1U << 31, kGlobal = 1U << 30;
    unsigned priority =
        static_cast<const RegAllocPriorityAdvisor &>(usual).getPriority(value);
    if (!(priority & kNotDeferred))
      return priority;
    if (value.empty() || !LIS->intervalIsInOneMBB(value))
      return kNotDeferred | kGlobal | std::min(value.getSize(), kGlobal - 1);
    return kNotDeferred |
           value.beginIndex().getApproxInstrDistance(Indexes->getLastIndex());
  }

private:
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
} // namespace

Pass *rvp::createAllocationOrder() { return new AdvisorPass(); }
