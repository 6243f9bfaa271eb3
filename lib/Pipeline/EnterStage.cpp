//===- EnterStage.cpp - Record which stage runs ---------------------------===//

#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Pipeline/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_ENTERSTAGE
#include "rvp/Pipeline/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {

struct EnterStage : rvp::impl::EnterStageBase<EnterStage> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Stage> next = symbolizeStage(stage);
    if (!next) {
      emitError(module.getLoc(), "there is no stage '") << stage << "'";
      return signalPassFailure();
    }
    auto last = getAnnotation<StageAttr>(module);
    if (last && unsigned(last.getValue()) + 1 != unsigned(*next)) {
      emitError(module.getLoc(), "the stage '")
          << stage << "' cannot follow '" << stringifyStage(last.getValue())
          << "', which the module has passed; `rvp-compile --stop-after=help` "
             "lists them";
      return signalPassFailure();
    }
    annotate(module, StageAttr::get(&getContext(), *next));

    // Text does not keep the order of a value's uses, so no stage may inherit
    // it.
    module.walk([](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(operand.get());
    });
  }
};

} // namespace
