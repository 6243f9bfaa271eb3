//===- ReportRegions.cpp - Say which regions are packed -------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Loops/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_REPORTREGIONS
#include "rvp/Transforms/Loops/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Whether `function`, or one that it calls, has an op that becomes P.
static bool usesP(func::FuncOp function, SymbolTable &symbols) {
  return function
      .walk([&](Operation *op) {
        if (auto call = dyn_cast<func::CallOp>(op))
          return WalkResult(failure(
              usesP(symbols.lookup<func::FuncOp>(call.getCallee()), symbols)));
        return WalkResult(failure(
            isa<RVPDialect>(op->getDialect()) &&
            !isa<AddressOp, AdvanceOp, IndexOp, DiffersOp, LoadOp, StoreOp>(
                op)));
      })
      .wasInterrupted();
}

/// Returns why a region is not packed, or nothing if it is.
static std::string getReason(func::FuncOp function, SymbolTable &symbols,
                             const CodegenOptions &options) {
  if (!options.packed)
    return options.target.hasP() ? "scalar code was asked for"
                                 : "the target has no P";
  for (auto call : function.getOps<func::CallOp>())
    if (auto reason = call->getAttrOfType<StringAttr>(kReasonAttr))
      return reason.str();
  if (usesP(function, symbols))
    return "";
  auto reason = function->getAttrOfType<StringAttr>(kReasonAttr);
  return reason ? reason.str()
                : "it has no loop over elements that P could speed up";
}

namespace {
struct ReportRegions : rvp::impl::ReportRegionsBase<ReportRegions> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<ProgramInfo> program = getProgramInfo(module);
    if (!program)
      return;
    CodegenOptions options = getCodegenOptions(module);
    SymbolTable symbols(module);
    for (RegionInfo &region : program->regions) {
      auto function = symbols.lookup<func::FuncOp>(region.function);
      if (!function) {
        emitError(module.getLoc(), "region '")
            << region.name << "' has no function @" << region.function;
        return signalPassFailure();
      }
      region.reason = getReason(function, symbols, options);
      region.packed = region.reason.empty();
      auto tile = function->getAttrOfType<StringAttr>(kTileAttr);
      if (region.tile.empty() && tile)
        region.tile = tile.str();
      if (options.packed && !region.packed)
        emitRemark(function.getLoc(), "'")
            << region.name << "' is not packed: " << region.reason;
    }
    setProgramInfo(module, *program);
  }
};
} // namespace
