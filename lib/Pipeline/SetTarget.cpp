//===- SetTarget.cpp - Record what to compile for -------------------------===//

#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Pipeline/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_SETTARGET
#include "rvp/Pipeline/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
struct SetTarget : rvp::impl::SetTargetBase<SetTarget> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(record()))
      signalPassFailure();
  }

  LogicalResult record() {
    // The fault is in the options, so the message shows no place in the model.
    auto error = [&] { return emitError(UnknownLoc::get(&getContext())); };
    std::optional<Chip> known;
    if (!chip.empty())
      if (llvm::Error failure = Chip::get(chip).moveInto(known))
        return error() << llvm::toString(std::move(failure));
    llvm::Expected<Target> target = getTarget(march, mcpu, mabi, known);
    if (!target)
      return error() << llvm::toString(target.takeError());
    if (!simd.empty() && simd != "packed" && simd != "scalar")
      return error() << "simd must be packed or scalar, not '" << simd << "'";
    std::optional<Optimize> goal =
        optimize.empty() ? Optimize::Speed : symbolizeOptimize(optimize);
    if (!goal)
      return error() << "optimize must be speed, size, ram or none, not '"
                     << optimize << "'";
    if (simd == "packed" && !target->hasP())
      return error() << "packed code needs the P extension, which "
                     << target->getISAString()
                     << " lacks; add _p0p9 or _p0p20 to the ISA string";
    if (simd == "packed" && optimize == "none")
      return error()
             << "optimize=none gives plain scalar loops, not packed code";
    if (llvm::any_of(banks, [](int64_t bytes) { return bytes < 1; }))
      return error() << "each bank must have more than 0 bytes";
    for (StringRef what : external)
      if (!llvm::is_contained({"inputs", "outputs", "state"}, what))
        return error() << "external takes inputs, outputs and state, not '"
                       << what << "'";
    auto isExternal = [&](StringRef what) {
      return llvm::is_contained(external, what);
    };
    setCodegenOptions(getOperation(),
                      {*target,
                       target->hasP() && simd != "scalar" && optimize != "none",
                       *goal,
                       preserveInputs || isExternal("inputs"),
                       std::max<int64_t>(maxFlash, 0),
                       std::max<int64_t>(maxRam, 0),
                       {banks.begin(), banks.end()},
                       std::clamp<int64_t>(squeeze, 0, 16),
                       known,
                       keepChannels,
                       quantizedIO,
                       isExternal("inputs"),
                       isExternal("outputs"),
                       isExternal("state"),
                       std::max<int64_t>(slice, 0)});
    return success();
  }
};
} // namespace
