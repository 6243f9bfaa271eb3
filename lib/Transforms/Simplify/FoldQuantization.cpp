//===- FoldQuantization.cpp - Stay in bytes -------------------------------===//

#include "DecodedBytes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/Interval.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <cmath>

namespace rvp {
#define GEN_PASS_DEF_FOLDQUANTIZATION
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;
using linalg::GenericOp;

/// Twice the error of one rounding to f32.
constexpr double kRoundingError = 0x1p-23;

//===----------------------------------------------------------------------===//
// Moves
//===----------------------------------------------------------------------===//

/// quantize(move(dequantize(x))) becomes table(move(x)), which later passes
/// reduce to nothing where the two scales are the same.
static void foldMoves(RewriterBase &rewriter, GenericOp op) {
  if (!isElementwise(op) || op.getNumDpsInputs() != 1 ||
      !getElementTypeOrSelf(op.getResult(0)).isInteger(8))
    return;
  // Elementwise neighbours meet by fusion.
  Value source = op.getInputs().front();
  while (isReshape(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (isElementwise(source.getDefiningOp<GenericOp>()))
    return;
  std::optional<ByteMeanings> meanings = traceBytes(op.getInputs().front());
  BlockArgument element = op.getBody()->getArgument(0);
  Operation *yield = op.getBody()->getTerminator();
  std::optional<Evaluator> code =
      Evaluator::compile(element, yield->getOperands());
  if (!meanings || !code)
    return;

  ConstantWriter entries(RankedTensorType::get({256}, rewriter.getI8Type()));
  for (auto [byte, meaning] : llvm::enumerate(*meanings))
    entries.set(int64_t(byte), code->run({llvm::bit_cast<int32_t>(meaning)}));
  op->setOperand(0, buildBytes(rewriter, op->getOperand(0), *meanings, op));
  element.setType(rewriter.getI8Type());
  rewriter.setInsertionPoint(op);
  Value table =
      arith::ConstantOp::create(rewriter, op.getLoc(), entries.finish());
  ScalarBuilder b(yield);
  Value index = b.convert(element, b.getIndexType(), /*isUnsigned=*/true);
  yield->setOperand(0, tensor::ExtractOp::create(b, table, index));
  eraseDeadOps(*op.getBody());
}

//===----------------------------------------------------------------------===//
// Sums of products
//===----------------------------------------------------------------------===//

namespace {
/// A factor as `scale * (byte - zeroPoint)`.
struct Factor {
  /// Of a computed factor; a constant one has `integers`.
  ByteMeanings meanings = {};
  DenseElementsAttr integers;
  bool isUnsigned = false;
  int64_t zeroPoint = 0;
  /// One for each element of `scaleShape`, which broadcasts to the factor.
  SmallVector<double> scales;
  SmallVector<int64_t> scaleShape;
  int64_t bound = 0;
  /// Whether the floats are those products with no rounding.
  bool isExact = true;

  /// Whether `value` is `steps * scale`, perhaps rounded.
  bool accept(float value, double steps, double scale) {
    isExact &= std::fma(steps, scale, -double(value)) == 0;
    return std::abs(steps * scale - value) <= kRoundingError * std::abs(value);
  }
};
} // namespace

static std::optional<Factor> matchComputed(Value floats) {
  std::optional<ByteMeanings> meanings = traceBytes(floats);
  if (!meanings)
    return std::nullopt;
  const float *zero = llvm::find(*meanings, 0.0F);
  if (zero == meanings->end())
    return std::nullopt;
  for (bool isUnsigned : {false, true}) {
    Interval range = isUnsigned ? Interval{0, 255} : Interval::ofWidth(8);
    Factor factor;
    factor.meanings = *meanings;
    factor.isUnsigned = isUnsigned;
    factor.zeroPoint = zero - meanings->begin();
    factor.zeroPoint -= factor.zeroPoint > range.max ? 256 : 0;
    int64_t step = factor.zeroPoint == range.max ? -1 : 1;
    double scale = (*meanings)[uint8_t(factor.zeroPoint + step)] * double(step);
    factor.scales = {scale};
    factor.bound = (range - factor.zeroPoint).getMagnitude();
    if (llvm::all_of(llvm::seq_inclusive(range.min, range.max), [&](int64_t x) {
          return factor.accept((*meanings)[uint8_t(x)],
                               double(x - factor.zeroPoint), scale);
        }))
      return factor;
  }
  return std::nullopt;
}

/// Finds the bytes that weights were folded from. Each index of the dimensions
/// that the result keeps may have a scale of its own.
static std::optional<Factor> matchConstant(GenericOp op, OpOperand *operand) {
  std::optional<ConstantReader> reader = ConstantReader::get(operand->get());
  AffineMap map = op.getMatchingIndexingMap(operand);
  if (!reader || !map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  ShapedType type = reader->getType();
  Factor factor;
  for (auto [index, size] :
       llvm::zip_equal(map.getResults(), type.getShape())) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    bool isKept = loop && op.getIteratorTypesArray()[loop.getPosition()] ==
                              utils::IteratorType::parallel;
    factor.scaleShape.push_back(isKept ? size : 1);
  }
  SmallVector<SmallVector<int64_t, 0>> channels(
      llvm::product_of(factor.scaleShape));
  for (int64_t position : llvm::seq(type.getNumElements())) {
    int64_t channel = 0, stride = 1, rest = position;
    for (auto [size, kept] :
         llvm::reverse(llvm::zip_equal(type.getShape(), factor.scaleShape))) {
      channel += rest % size % kept * stride;
      stride *= kept;
      rest /= size;
    }
    channels[channel].push_back(position);
  }

  auto read = [&](int64_t at) {
    return llvm::bit_cast<float>(int32_t((*reader)[at]));
  };
  ConstantWriter integers(type.clone(IntegerType::get(op.getContext(), 8)));
  for (ArrayRef<int64_t> positions : channels) {
    double largest = std::numeric_limits<float>::min();
    for (int64_t at : positions)
      largest = std::max<double>(largest, std::abs(read(at)));
    auto fits = [&, wasExact = factor.isExact](int most) {
      factor.isExact = wasExact;
      return llvm::all_of(positions, [&](int64_t at) {
        double steps = std::round(read(at) / largest * most);
        if (!(steps >= INT8_MIN && steps <= INT8_MAX))
          return false;
        integers.set(at, int64_t(steps));
        return factor.accept(read(at), steps, largest / most);
      });
    };
    int most = 1;
    while (most <= -INT8_MIN && !fits(most))
      ++most;
    if (most > -INT8_MIN)
      return std::nullopt;
    // Any scale suits a channel of zeros.
    bool isZero =
        largest == std::numeric_limits<float>::min() &&
        llvm::all_of(positions, [&](int64_t at) { return read(at) == 0; });
    factor.scales.push_back(isZero ? 1 : largest / most);
    factor.bound = std::max<int64_t>(factor.bound, most);
  }
  factor.integers = integers.finish();
  return factor;
}

/// Whether every multiple of `unit`, up to `bound` times it, is an f32.
static bool staysExact(double unit, double bound) {
  if (!(std::abs(unit) > 0x1p-100 && std::abs(unit) < 0x1p100))
    return false;
  int bits = std::numeric_limits<float>::digits - 1 - std::ilogb(unit * bound);
  double scaled = std::ldexp(unit, bits);
  return scaled == std::floor(scaled);
}

/// Returns the product in a body of the form `acc + a * b`, or null.
static arith::MulFOp matchProduct(GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumResults() != 1 ||
      op.getNumReductionLoops() == 0 || op.hasDynamicShape() ||
      llvm::is_contained(op.getStaticLoopRanges(), 0) ||
      !op.getIndexingMapsArray().back().isProjectedPermutation() ||
      op.getIndexingMapsArray().back().getNumResults() !=
          op.getNumParallelLoops())
    return nullptr;
  Block &body = *op.getBody();
  auto sum = body.getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!sum || !sum.getType().isF32() ||
      !llvm::is_contained(sum.getOperands(), body.getArgument(2)))
    return nullptr;
  auto product = sum.getOperand(sum.getLhs() == body.getArgument(2))
                     .getDefiningOp<arith::MulFOp>();
  return product &&
                 llvm::is_contained(product.getOperands(),
                                    body.getArgument(0)) &&
                 llvm::is_contained(product.getOperands(), body.getArgument(1))
             ? product
             : nullptr;
}

static bool mayReassociate(Operation *op) {
  return bitEnumContainsAll(
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
      arith::FastMathFlags::reassoc);
}

static Value sumIntegers(RewriterBase &rewriter, GenericOp op,
                         ArrayRef<Factor> factors) {
  Location loc = op.getLoc();
  SmallVector<Value> inputs;
  for (auto [input, factor] : llvm::zip_equal(op.getInputs(), factors))
    inputs.push_back(
        factor.integers
            ? arith::ConstantOp::create(rewriter, loc, factor.integers)
            : buildBytes(rewriter, input, factor.meanings, op));
  auto type = cast<RankedTensorType>(op.getResult(0).getType())
                  .clone(rewriter.getI32Type());
  Value zeros =
      arith::ConstantOp::create(rewriter, loc, rewriter.getZeroAttr(type));
  auto body = [&](OpBuilder &builder, Location, ValueRange x) {
    ScalarBuilder b(loc, builder);
    auto center = [&](size_t i) {
      return b.apply<arith::SubIOp>(
          b.convert(x[i], b.getI32Type(), factors[i].isUnsigned),
          factors[i].zeroPoint);
    };
    Value lhs = center(0);
    Value product = b.apply<arith::MulIOp>(lhs, center(1));
    linalg::YieldOp::create(b, b.apply<arith::AddIOp>(x[2], product));
  };
  return GenericOp::create(rewriter, loc, type, inputs, zeros,
                           op.getIndexingMapsArray(),
                           op.getIteratorTypesArray(), body)
      .getResult(0);
}

/// init + sum(dequantize(x) * dequantize(w))  =>  init + scale * sum(x * w)
static void foldProducts(RewriterBase &rewriter, GenericOp op) {
  arith::MulFOp product = matchProduct(op);
  if (!product)
    return;
  size_t first = ConstantReader::get(op->getOperand(0)) ? 1 : 0;
  OpOperand *second = op.getDpsInputOperand(int64_t(1 - first));
  std::optional<Factor> input = matchComputed(op->getOperand(first)), filter;
  if (input && !(filter = matchComputed(second->get())))
    filter = matchConstant(op, second);
  if (!input || !filter)
    return;
  auto resultType = cast<RankedTensorType>(op.getResult(0).getType());
  double bound = double(input->bound * filter->bound) /
                 double(resultType.getNumElements());
  for (int64_t size : op.getStaticLoopRanges())
    bound *= double(size);
  bound = std::round(bound);
  auto units = llvm::map_to_vector(
      filter->scales, [&](double scale) { return scale * input->scales[0]; });
  Value init = op.getOutputs().front();
  std::optional<float> start = getFillValue(init);
  bool isExact =
      input->isExact && filter->isExact && start && *start == 0 &&
      !std::signbit(*start) &&
      llvm::all_of(units, [&](double unit) { return staysExact(unit, bound); });
  bool isAllowed =
      mayReassociate(product) &&
      mayReassociate(
          op.getBody()->getTerminator()->getOperand(0).getDefiningOp());
  if (bound > INT32_MAX || !(isExact || isAllowed) ||
      !llvm::all_of(units,
                    [](double unit) { return std::isnormal(float(unit)); }))
    return;

  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Value sums = sumIntegers(rewriter, op,
                           first ? SmallVector<Factor, 2>{*filter, *input}
                                 : SmallVector<Factor, 2>{*input, *filter});
  AffineMap toLoops =
      inverseAndBroadcastProjectedPermutation(op.getIndexingMapsArray().back());
  AffineMap scaleMap = AffineMap::get(resultType.getRank(), 0, op.getContext());
  if (filter->integers)
    scaleMap = op.getMatchingIndexingMap(second).compose(toLoops);
  Value scales = arith::ConstantOp::create(
      rewriter, loc,
      DenseElementsAttr::get(
          RankedTensorType::get(filter->scaleShape, rewriter.getF32Type()),
          ArrayRef<float>(llvm::to_vector_of<float>(units))));
  AffineMap identity = rewriter.getMultiDimIdentityMap(resultType.getRank());
  Value empty = tensor::EmptyOp::create(rewriter, loc, resultType.getShape(),
                                        rewriter.getF32Type());
  rewriter.replaceOpWithNewOp<GenericOp>(
      op, resultType, ValueRange{sums, scales, init}, empty,
      ArrayRef{identity, scaleMap, identity, identity},
      SmallVector<utils::IteratorType>(resultType.getRank(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &b, Location, ValueRange x) {
        Value sum = arith::SIToFPOp::create(b, loc, b.getF32Type(), x[0]);
        Value scaled = arith::MulFOp::create(b, loc, sum, x[1]);
        linalg::YieldOp::create(
            b, loc, Value(arith::AddFOp::create(b, loc, x[2], scaled)));
      });
}

namespace {
struct FoldQuantization : rvp::impl::FoldQuantizationBase<FoldQuantization> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto op : collect<GenericOp>(getOperation())) {
      if (op.getNumReductionLoops() == 0)
        foldMoves(rewriter, op);
      else
        foldProducts(rewriter, op);
    }
    (void)runRegionDCE(rewriter, getOperation().getBody());
  }
};
} // namespace
