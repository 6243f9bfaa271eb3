//===- MakeSignless.cpp - Drop the signedness of integer types ------------===//

#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_MAKESIGNLESS
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static Type getSignless(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

namespace {
struct MakeSignless : rvp::impl::MakeSignlessBase<MakeSignless> {
  void runOnOperation() override {
    convertElementTypes(getOperation(), getSignless);
    getOperation().walk([&](UnrealizedConversionCastOp cast) {
      if (!llvm::equal(cast.getOperandTypes(), cast.getResultTypes())) {
        emitError(cast.getLoc())
            << "a cast from " << cast.getOperandTypes() << " to "
            << cast.getResultTypes()
            << " is not supported; only the signedness may differ";
        return signalPassFailure();
      }
      cast->replaceAllUsesWith(cast.getInputs());
      cast.erase();
    });
  }
};
} // namespace
