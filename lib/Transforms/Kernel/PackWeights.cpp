//===- PackWeights.cpp - Put weights in a kernel's order ------------------===//

#include "ModuleSymbols.h"
#include "WeightPacking.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Kernel/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static void fold(PackedWeightsOp op, ModuleSymbols &symbols) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type =
      RankedTensorType::get(op.getType().getShape(), builder.getI8Type());
  op.replaceAllUsesWith(symbols.createConstant(
      builder, "weights",
      DenseElementsAttr::getFromRawBuffer(type, packWeights(op))));
  op.erase();
}

static void expand(PackFilterOp op, ModuleSymbols &symbols,
                   const Target &target) {
  func::FuncOp kernel = symbols.createKernel(
      "pack", 2, [&](ImplicitLocOpBuilder &inner, ValueRange pointers) {
        buildFilterPacking(inner, op, target, pointers[0], pointers[1]);
      });
  OpBuilder builder(op);
  auto work = WorkAttr::get(
      op.getContext(), /*macs=*/0, /*runs=*/1, /*tile=*/"",
      "most of its time goes into packing weights that are not constant");
  LaunchOp::create(builder, op.getLoc(), kernel.getName(),
                   ValueRange(op.getFilter()), ValueRange(op.getBuffer()),
                   ArrayRef<int64_t>{0, 0}, work);
  op.erase();
}

namespace {

struct PackWeights : rvp::impl::PackWeightsBase<PackWeights> {
  void runOnOperation() override {
    ModuleSymbols symbols(getOperation());
    Target target = getCodegenOptions(getOperation()).target;
    getOperation().walk([&](Operation *op) {
      if (auto constant = dyn_cast<PackedWeightsOp>(op))
        fold(constant, symbols);
      else if (auto dynamic = dyn_cast<PackFilterOp>(op))
        expand(dynamic, symbols, target);
    });
  }
};

} // namespace
