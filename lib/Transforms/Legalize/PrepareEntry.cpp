//===- PrepareEntry.cpp - Leave one checked function ----------------------===//

#include "PrepareEntry.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Legalize/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_PREPAREENTRY
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isDynamicTensor(Type type) {
  auto shaped = dyn_cast<TensorType>(type);
  return shaped && !shaped.hasStaticShape();
}

static unsigned countDynamicResults(func::FuncOp function) {
  unsigned count = 0;
  function.walk([&](Operation *op) {
    if (!isa<tensor::CastOp>(op))
      count += llvm::count_if(op->getResultTypes(), isDynamicTensor);
  });
  return count;
}

/// Lets TOSA ops and the signature see the sizes that casts hide.
static void exposeStaticShapes(func::FuncOp function) {
  function.walk([](tensor::CastOp cast) {
    if (isDynamicTensor(cast.getType()) &&
        !isDynamicTensor(cast.getSource().getType()))
      cast.getResult().replaceUsesWithIf(cast.getSource(), [](OpOperand &use) {
        return isa<func::ReturnOp, tosa::TosaOp>(use.getOwner());
      });
    if (cast->use_empty())
      cast.erase();
  });
  Operation *terminator = function.front().getTerminator();
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     terminator->getOperandTypes()));
}

static void fixBatchSize(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || type.getRank() == 0 || !type.isDynamicDim(0))
      continue;
    SmallVector<int64_t> shape(type.getShape());
    shape[0] = 1;
    argument.setType(type.clone(shape));
    auto cast =
        tensor::CastOp::create(builder, argument.getLoc(), type, argument);
    argument.replaceAllUsesExcept(cast, cast);
  }
  exposeStaticShapes(function);
}

namespace {
struct PrepareEntry : rvp::impl::PrepareEntryBase<PrepareEntry> {
  using Base::Base;

  LogicalResult inferShapes(func::FuncOp function) {
    fixBatchSize(function);
    OpPassManager infer(func::FuncOp::getOperationName());
    infer.addPass(tosa::createTosaInferShapesPass());
    infer.addPass(createCanonicalizerPass());
    // TOSA's ops and linalg's learn their shapes in different passes.
    for (unsigned before = -1, left = countDynamicResults(function);
         left > 0 && left < before;
         before = std::exchange(left, countDynamicResults(function))) {
      if (failed(runPipeline(infer, function)))
        return failure();
      exposeStaticShapes(function);
    }
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<func::FuncOp> function = isolateEntry(module, entry);
    if (failed(function))
      return signalPassFailure();
    // An importer's loops are there to save memory or code.
    DenseSet<Location> imported;
    function->walk([&](scf::ForOp loop) {
      if (getLayerName(loop.getLoc()))
        imported.insert(loop.getLoc());
    });
    Refusals refusals(*function);
    if (failed(raiseToTensors(*function, refusals))) {
      (void)refusals.report();
      return signalPassFailure();
    }
    nameLayers(*function);
    nameEdges(*function);

    makeConstantsDense(module, refusals);
    stripQuantizedTypes(*function);
    if (failed(inferShapes(*function)))
      return signalPassFailure();
    raiseLoops(*function, imported);
    nameLayers(*function);
    checkSupported(*function, refusals);
    if (failed(refusals.report()))
      signalPassFailure();
  }
};
} // namespace
