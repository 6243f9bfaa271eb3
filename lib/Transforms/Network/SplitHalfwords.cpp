//===- SplitHalfwords.cpp - Multiply halfwords by bytes, a byte at a time -===//

#include "ContractionMatcher.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_SPLITHALFWORDS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// With more pixels it is cheaper to widen each weight once. With fewer weights
/// or channels, the split costs more than it saves.
constexpr int64_t kMaxPixels = 16;
constexpr int64_t kLeastSplitWeights = 1024;
constexpr int64_t kLeastSplitChannels = 8;
constexpr int64_t kLeastTaps = 32;
/// So many products of bytes fit a word.
constexpr int64_t kMaxTaps = 1 << 16;

static bool isWorthSplitting(linalg::GenericOp op,
                             const ContractionMatch &match) {
  if (!match.filter || !match.pads.empty() ||
      !op.getIndexingMapsArray().back().isProjectedPermutation() ||
      op.getNumDpsInputs() != 2)
    return false;
  auto isPlain = [](const Factor &factor, unsigned bits) {
    return !factor.isUnsigned && factor.zeroPoint == 0 &&
           getElementTypeOrSelf(factor.operand->get()).isInteger(bits);
  };
  ArrayRef<int64_t> sizes = match.sizes;
  int64_t taps = llvm::product_of(sizes.take_back(3));
  return isPlain(match.input, 16) && isPlain(*match.filter, 8) &&
         ConstantReader::get(match.filter->operand->get()) &&
         getElementTypeOrSelf(op.getResult(0)).getIntOrFloatBitWidth() >= 32 &&
         sizes[kBatch] * sizes[kRow] * sizes[kGroup] * sizes[5] == 1 &&
         sizes[kColumn] <= kMaxPixels &&
         sizes[kChannel] >= kLeastSplitChannels && taps >= kLeastTaps &&
         taps <= kMaxTaps && taps * sizes[kChannel] >= kLeastSplitWeights;
}

/// Returns 128 times the sum of each channel's weights.
static Value createOffsets(ImplicitLocOpBuilder &builder,
                           const ContractionMatch &match, Type type) {
  ConstantReader reader = *ConstantReader::get(match.filter->operand->get());
  auto [origin, strides] = *getLinearForm(
      match.filterMap, computeStrides(reader.getType().getShape()));
  ConstantWriter writer(RankedTensorType::get({match.sizes[kChannel]}, type));
  for (int64_t o : llvm::seq(match.sizes[kChannel])) {
    int64_t sum = 0;
    for (int64_t x : llvm::seq(match.sizes[6]))
      for (int64_t c : llvm::seq(match.sizes[7]))
        sum +=
            reader[origin + o * strides[1] + x * strides[3] + c * strides[4]];
    writer.set(o, 128 * sum);
  }
  return arith::ConstantOp::create(builder, writer.finish());
}

/// Returns the high bytes of `halfwords`, and then the low ones less 128.
static Value createPlanes(ImplicitLocOpBuilder &builder, Value halfwords) {
  auto type =
      cast<RankedTensorType>(halfwords.getType()).clone(builder.getI8Type());
  SmallVector<Value> planes;
  for (bool isHigh : {true, false}) {
    Value plane =
        createElementwise(
            builder, builder.getLoc(), type, halfwords,
            [&](OpBuilder &nested, ValueRange arguments) {
              ScalarBuilder b(builder.getLoc(), nested);
              Value byte = b.convert(
                  b.apply<arith::ShRSIOp>(arguments[0], isHigh ? 8 : 0),
                  b.getI8Type());
              return b.apply<arith::XOrIOp>(byte, isHigh ? 0 : -128);
            })
            .getResult(0);
    planes.push_back(createReshape(
        builder, builder.getLoc(), plane,
        RankedTensorType(RankedTensorType::Builder(type).insertDim(1, 0))
            .getShape()));
  }
  return tensor::ConcatOp::create(builder, 0, planes);
}

/// x = 256 * high + (low - 128) + 128, where both are signed bytes.
static void split(linalg::GenericOp op, const ContractionMatch &match) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<RankedTensorType>(op.getResult(0).getType());
  Type word = builder.getI32Type(), wide = type.getElementType();
  RankedTensorType sumsType =
      RankedTensorType::Builder(type.clone(word)).insertDim(2, 0);
  auto getMap = [&](OpOperand *operand, bool hasPlanes) {
    AffineMap map = op.getMatchingIndexingMap(operand).shiftDims(1);
    return hasPlanes ? map.insertResult(builder.getAffineDimExpr(0), 0) : map;
  };
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  iterators.insert(iterators.begin(), utils::IteratorType::parallel);
  Value planes = createPlanes(builder, match.source),
        zeros =
            arith::ConstantOp::create(builder, builder.getZeroAttr(sumsType));
  Value sums =
      linalg::GenericOp::create(
          builder, TypeRange(sumsType),
          ValueRange{planes, match.filter->operand->get()}, zeros,
          ArrayRef{getMap(match.input.operand, true),
                   getMap(match.filter->operand, false),
                   getMap(op.getDpsInitOperand(0), true)},
          iterators,
          [&](OpBuilder &nested, Location loc, ValueRange arguments) {
            ScalarBuilder b(loc, nested);
            Value input = b.convert(arguments[0], word),
                  weight = b.convert(arguments[1], word);
            linalg::YieldOp::create(
                b, b.apply<arith::AddIOp>(
                       arguments[2], b.apply<arith::MulIOp>(input, weight)));
          })
          .getResult(0);

  AffineMap identity = builder.getMultiDimIdentityMap(type.getRank());
  auto getPlane = [&](int64_t plane) {
    return identity.insertResult(builder.getAffineConstantExpr(plane), 0);
  };
  AffineMap byChannel =
      identity.getSubMap(*ConvOp::getDim(match.outputMap, kChannel));
  Value offsets = createOffsets(builder, match, wide),
        empty = tensor::EmptyOp::create(builder, type, ValueRange());
  op->replaceAllUsesWith(linalg::GenericOp::create(
      builder, TypeRange(type),
      ValueRange{sums, sums, offsets, op.getDpsInits().front()}, empty,
      ArrayRef{getPlane(0), getPlane(1), byChannel, identity, identity},
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location loc, ValueRange arguments) {
        ScalarBuilder b(loc, nested);
        Value high = b.apply<arith::ShLIOp>(b.convert(arguments[0], wide), 8);
        Value sum = b.apply<arith::AddIOp>(high, b.convert(arguments[1], wide));
        linalg::YieldOp::create(
            b, b.apply<arith::AddIOp>(
                   sum, b.apply<arith::AddIOp>(arguments[2], arguments[3])));
      }));
  op.erase();
}

namespace {
struct SplitHalfwords : rvp::impl::SplitHalfwordsBase<SplitHalfwords> {
  void runOnOperation() override {
    if (!getCodegenOptions(getOperation()).packed)
      return;
    for (auto op : collect<linalg::GenericOp>(getOperation())) {
      std::string reason;
      if (std::optional<ContractionMatch> match = matchContraction(op, reason);
          match && isWorthSplitting(op, *match))
        split(op, *match);
    }
  }
};
} // namespace
