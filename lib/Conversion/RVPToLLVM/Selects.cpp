//===- Selects.cpp - Compute only the chosen side of a select -------------===//

#include "Selects.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Returns the ops of the select's block that serve only its operand `side`,
/// each after its users.
static SmallVector<Operation *> findOwnOps(OpOperand &side) {
  Block *block = side.getOwner()->getBlock();
  SmallVector<Operation *> own;
  DenseMap<Operation *, size_t> uses;
  auto visit = [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (op && op->getBlock() == block && op->getNumRegions() == 0 &&
        op->getNumOperands() != 0 && isPure(op) &&
        ++uses[op] == llvm::range_size(op->getUses()))
      own.push_back(op);
  };
  visit(side.get());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < own.size(); ++i)
    llvm::for_each(own[i]->getOperands(), visit);
  return own;
}

static void branchOn(arith::SelectOp select) {
  std::array sides{findOwnOps(select.getTrueValueMutable()),
                   findOwnOps(select.getFalseValueMutable())};
  if (llvm::none_of(llvm::concat<Operation *>(sides[0], sides[1]),
                    llvm::IsaPred<MulQOp, MulHOp, MulHAddOp, MulAddOp,
                                  RoundingShiftOp, ClipOp>))
    return;
  OpBuilder builder(select);
  // Unlike a select, a branch on poison is undefined.
  Value condition =
      LLVM::FreezeOp::create(builder, select.getLoc(), select.getCondition());
  auto branch =
      scf::IfOp::create(builder, select.getLoc(), select.getType(), condition,
                        /*withElseRegion=*/true);
  for (auto [region, ops, value] : llvm::zip_equal(
           branch->getRegions(), sides, select->getOperands().drop_front())) {
    Block &block = region.front();
    for (Operation *op : ops)
      op->moveBefore(&block, block.begin());
    builder.setInsertionPointToEnd(&block);
    scf::YieldOp::create(builder, select.getLoc(), value);
  }
  select->replaceAllUsesWith(branch);
  select.erase();
}

void rvp::branchOnSelects(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    // A kernel's instructions are already in their order.
    if (hasFlag(function, Flag::Kernel))
      continue;
    // The last comes first, so that a chain of selects nests.
    SmallVector<arith::SelectOp> selects = collect<arith::SelectOp>(function);
    for (arith::SelectOp select : llvm::reverse(selects))
      if (select.getType().isInteger())
        branchOn(select);
  }
}
