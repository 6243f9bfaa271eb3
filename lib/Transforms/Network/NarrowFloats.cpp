//===- NarrowFloats.cpp - Store float weights as halves -------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_NARROWFLOATS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Fewer save less than the code that widens them.
constexpr int64_t kLeastWeights = 256;

/// Returns the bits of `weights` as halves, if all are finite and exactly that.
static DenseElementsAttr toHalves(DenseFPElementsAttr weights) {
  ConstantWriter writer(
      weights.getType().clone(IntegerType::get(weights.getContext(), 16)));
  int64_t next = 0;
  for (APFloat weight : weights) {
    bool isInexact = false;
    weight.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven,
                   &isInexact);
    if (isInexact || !weight.isFinite())
      return nullptr;
    writer.set(next++, weight.bitcastToAPInt().getSExtValue());
  }
  return writer.finish();
}

static Value widen(ScalarBuilder &b, Value half, const Target &target) {
  if (!target.hasF)
    return arith::ExtFOp::create(
        b, b.getF32Type(),
        arith::BitcastOp::create(b, b.getF16Type(), half).getResult(),
        /*fastmath=*/nullptr);
  // With the fields in place, a multiply mends the exponent, of denormals too.
  Value bits = b.apply<arith::ShLIOp>(b.convert(half, b.getI32Type()), 13);
  Value small = arith::BitcastOp::create(
      b, b.getF32Type(), b.apply<arith::AndIOp>(bits, 0x8fffe000));
  return arith::MulFOp::create(
      b, small, arith::ConstantOp::create(b, b.getF32FloatAttr(0x1p112F)));
}

namespace {
struct NarrowFloats : rvp::impl::NarrowFloatsBase<NarrowFloats> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    if (!getOperation()->hasAttr(kNarrowWeightsAttr) &&
        options.optimize != Optimize::Size && options.squeeze == 0)
      return;
    for (auto constant : collect<arith::ConstantOp>(getOperation())) {
      auto weights = dyn_cast<DenseFPElementsAttr>(constant.getValue());
      auto isInput = [](OpOperand &use) {
        auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
        return op && op.isDpsInput(&use);
      };
      if (!weights || !weights.getElementType().isF32() || weights.isSplat() ||
          weights.size() < kLeastWeights ||
          !llvm::all_of(constant->getUses(), isInput))
        continue;
      DenseElementsAttr halves = toHalves(weights);
      if (!halves)
        continue;
      constant.setValueAttr(halves);
      constant.getResult().setType(halves.getType());
      for (OpOperand &use : constant->getUses()) {
        auto op = cast<linalg::GenericOp>(use.getOwner());
        BlockArgument weight = op.getMatchingBlockArgument(&use);
        SmallVector<OpOperand *> readers(
            llvm::make_pointer_range(weight.getUses()));
        weight.setType(halves.getElementType());
        ScalarBuilder b(&op.getBody()->front());
        Value wide = widen(b, weight, options.target);
        for (OpOperand *reader : readers)
          reader->set(wide);
      }
    }
  }
};
} // namespace
