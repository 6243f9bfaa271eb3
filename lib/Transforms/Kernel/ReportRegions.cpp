//===- ReportRegions.cpp - Say which regions are packed -------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "rvp/Analysis/LayerRuns.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Kernel/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_REPORTREGIONS
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Whether `op` becomes an instruction of P.
static bool needsP(Operation *op) {
  if (auto high = dyn_cast<MulHOp>(op))
    return high.getRound() || isa<VectorType>(high.getType());
  return isRegisterOp(op) && !isa<LessOp>(op);
}

namespace {

/// A launch, a nest of loops, or the code between those.
struct Part {
  void add(Operation *root, double runs) {
    root->walk([&](Operation *op) {
      ops += runs * double(countRuns(op, kGuessedTrips, root->getBlock()));
      usesP |= needsP(op);
    });
  }

  /// About how many it runs in one inference.
  double ops = 0;
  bool usesP = false;
  WorkAttr work;
  bool isLaunch = false;
};

struct ReportRegions : rvp::impl::ReportRegionsBase<ReportRegions> {
  void runOnOperation() override;
};

} // namespace

static Part findMainPart(func::FuncOp function, SymbolTable &symbols) {
  auto own = getAnnotation<WorkAttr>(function);
  Part straight{0, false, own}, main = straight;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto runs = double(countRuns(op) * (own ? own.getRuns() : 1));
    Part part{0, false, own};
    if (auto launch = dyn_cast<LaunchOp>(op)) {
      part = {0, false, launch.getWorkAttr(), true};
      part.add(symbols.lookup(launch.getKernel()), runs);
    } else if (isa<LoopOp>(op)) {
      part.add(op, runs);
    } else if (op->getNumRegions() != 0) {
      return WalkResult::advance();
    } else if (!isFree(op)) {
      straight.add(op, runs);
    }
    if (part.ops > main.ops)
      main = part;
    return WalkResult::skip();
  });
  return straight.ops > main.ops ? straight : main;
}

/// Returns why a region is not packed, or nothing if it is. `declined` is why a
/// sum in it is no contraction.
static std::string getReason(const Part &main, StringRef declined,
                             const CodegenOptions &options) {
  if (!options.packed)
    return options.target.hasP() ? "scalar code was asked for"
                                 : "the target has no P";
  StringRef own = main.work ? main.work.getReason() : "";
  if (main.isLaunch)
    return own.str();
  // A sum that is no contraction may still run on lanes.
  if (!declined.empty() && !(main.usesP && own.empty()))
    return (declined + (own.empty() ? "" : ", and ") + own).str();
  if (main.usesP)
    return "";
  return own.empty() ? "it has no loop over elements that P could speed up"
                     : own.str();
}

void ReportRegions::runOnOperation() {
  ModuleOp module = getOperation();
  std::optional<ProgramInfo> program = getProgramInfo(module);
  if (!program)
    return;

  SymbolTable symbols(module);
  SmallVector<Part> mains(program->regions.size());
  SmallVector<Location> places(mains.size(), module.getLoc());
  for (const MarkerInfo &marker : program->markers) {
    auto function = symbols.lookup<func::FuncOp>(marker.function);
    if (!function) {
      emitError(module.getLoc(), "region '")
          << program->regions[marker.region].name << "' has no function @"
          << marker.function;
      return signalPassFailure();
    }
    places[marker.region] = function.getLoc();
    if (Part part = findMainPart(function, symbols);
        part.ops > mains[marker.region].ops)
      mains[marker.region] = part;
  }

  CodegenOptions options = getCodegenOptions(module);
  for (auto [region, main, loc] :
       llvm::zip_equal(program->regions, mains, places)) {
    region.reason = getReason(main, region.reason, options);
    region.packed = region.reason.empty();
    if (main.work)
      region.tile = main.work.getTile();
    if (options.packed && !region.packed)
      emitRemark(loc, "'") << region.name
                           << "' is not packed: " << region.reason;
  }
  setProgramInfo(module, *program);
}
