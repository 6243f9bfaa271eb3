//===- Contraction.cpp - Sums of products and their requantisation --------===//

#include "Contraction.h"

#include "DynamicRange.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

Contraction getMatrixProduct(TensorBuilder &builder, Value input,
                             Value weights) {
  SmallVector<AffineExpr> loop = builder.loops(3);
  Contraction product;
  product.shape = {getShape(input)[0], getShape(weights)[0]};
  product.input = {input, {loop[0], loop[2]}};
  product.weights = {weights, {loop[1], loop[2]}};
  return product;
}

/// Returns the largest sum of the sizes of one channel's weights.
static int64_t getWeightBound(const Contraction &contraction) {
  ArrayRef<int64_t> shape = getShape(contraction.weights.tensor);
  auto isReduced = [&](AffineExpr index) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    return loop && loop.getPosition() >= contraction.shape.size();
  };
  int64_t depth = 1;
  for (auto [index, size] : llvm::zip_equal(contraction.weights.indices, shape))
    depth *= isReduced(index) ? size : 1;

  // Each channel is one run of elements, or else one column.
  const Quantization &quantization = contraction.weightQuantization;
  DenseElementsAttr values = getConstant(contraction.weights.tensor);
  bool inRuns =
      llvm::is_sorted(llvm::map_range(contraction.weights.indices, isReduced));
  bool inColumns = llvm::is_sorted(
      llvm::map_range(llvm::reverse(contraction.weights.indices), isReduced));
  if (!values || quantization.type != TensorType::INT8 ||
      !(inRuns || inColumns))
    return depth * quantization.getBound();
  SmallVector<int64_t> sums(values.size() / depth);
  for (auto [i, weight] : llvm::enumerate(values.getValues<int8_t>()))
    sums[inRuns ? i / depth : i % sums.size()] +=
        std::abs(weight - quantization.zeroPoint);
  return *llvm::max_element(sums);
}

/// Returns the largest size that an accumulator can have, or more, for the
/// channels of each multiplier.
static SmallVector<int64_t>
getAccumulatorBounds(const Contraction &contraction) {
  constexpr int64_t kUnbounded = int64_t(1) << 60;
  int64_t products =
      getWeightBound(contraction) * contraction.inputQuantization.getBound();
  SmallVector<int64_t> bounds(contraction.multipliers.size(), products);
  if (!contraction.bias)
    return bounds;
  DenseElementsAttr values = getConstant(contraction.bias);
  if (!values)
    return SmallVector<int64_t>(bounds.size(), kUnbounded);
  for (auto [channel, value] : llvm::enumerate(values.getValues<APInt>())) {
    int64_t bias = std::clamp(value.getSExtValue(), -kUnbounded, kUnbounded);
    int64_t &bound = bounds[channel % bounds.size()];
    bound = std::max(bound, std::abs(bias) + products);
  }
  return bounds;
}

/// Returns the accumulators before the first product.
static Value buildInitial(Layer &layer, const Contraction &contraction,
                          IntegerType type) {
  if (!contraction.bias)
    return layer.fill(contraction.shape, layer.getNumber(type, 0));
  Value bias = contraction.bias;
  if (DenseElementsAttr values = getConstant(bias))
    bias = layer.constant(values.mapValues(type, [&](const APInt &value) {
      return value.sextOrTrunc(type.getWidth());
    }));
  else if (getElementTypeOrSelf(bias) != type)
    bias = layer.map(bias, [&](Scalar x) { return x.toInt(type.getWidth()); });
  ArrayRef<int64_t> shape = contraction.shape;
  bias = layer.reshape(bias, shape.take_back(contraction.numChannelDims));
  auto repeated = llvm::to_vector(
      llvm::seq(int64_t(shape.size()) - contraction.numChannelDims));
  return linalg::BroadcastOp::create(layer, bias, layer.empty(shape, type),
                                     repeated)
      ->getResult(0);
}

/// Returns a constant with one element for each multiplier.
static Value perChannel(Layer &layer, ArrayRef<Multiplier> multipliers,
                        unsigned bits, function_ref<int64_t(Multiplier)> get) {
  return layer.constant(llvm::map_to_vector(multipliers, get), bits);
}

/// Requantises signed values whose left shift cannot overflow.
static Value buildRescale(Layer &layer, Value sums,
                          ArrayRef<Multiplier> multipliers, Rounding rounding,
                          const Quantization &out, Range range) {
  unsigned bits = getBitWidth(out.type);
  Type element = layer.getIntegerType(bits);
  auto type = RankedTensorType::get(getShape(sums), element);
  Value significands = perChannel(layer, multipliers, 32,
                                  [](Multiplier m) { return m.significand; });
  Value shifts = perChannel(layer, multipliers, 8,
                            [](Multiplier m) { return 31 - m.exponent; });
  Value inputZeroPoint = layer.constant({0}, 32);
  Value result = tosa::RescaleOp::create(
      layer, type, sums, significands, shifts, inputZeroPoint,
      layer.constant({out.zeroPoint}, bits), /*scale32=*/true,
      rounding == Rounding::Double ? tosa::RoundingMode::DOUBLE_ROUND
                                   : tosa::RoundingMode::SINGLE_ROUND,
      /*per_channel=*/multipliers.size() > 1, /*input_unsigned=*/false,
      /*output_unsigned=*/false);
  Range all = getRange(out.type);
  if (range.low == all.low && range.high == all.high)
    return result;
  return tosa::ClampOp::create(layer, type, result,
                               layer.getNumber(element, range.low),
                               layer.getNumber(element, range.high));
}

/// Requantises 32-bit accumulators. `shiftsFit` says that no left shift wraps.
static Value requantize(Layer &layer, Value sums,
                        ArrayRef<Multiplier> multipliers, Rounding rounding,
                        bool shiftsFit, const Quantization &out, Range range) {
  bool tosaHasType = out.type == TensorType::INT8 ||
                     (out.type == TensorType::INT16 && out.zeroPoint == 0);
  if (shiftsFit && tosaHasType)
    return buildRescale(layer, sums, multipliers, rounding, out, range);
  auto leftShift = [&](Multiplier m) {
    return shiftsFit ? 0 : std::max(m.exponent, 0);
  };
  auto rightShift = [&](Multiplier m) {
    return 31 + leftShift(m) - m.exponent;
  };
  if (multipliers.size() == 1)
    return layer.map(sums, [&, m = multipliers.front()](Scalar x) {
      Scalar shifted = shiftsFit ? x : shiftLeftBounded(x, leftShift(m));
      return out.store(
          applyScale(shifted, m.significand, rightShift(m), rounding), range);
    });
  return layer.map(
      {sums, perChannel(layer, multipliers, 32, leftShift),
       perChannel(layer, multipliers, 32,
                  [](Multiplier m) { return m.significand; }),
       perChannel(layer, multipliers, 8, rightShift)},
      [&](Scalars x) {
        Scalar shifted = shiftsFit ? x[0] : shiftLeftBounded(x[0], x[1]);
        return out.store(applyScale(shifted, x[2], x[3], rounding), range);
      });
}

/// Requantises 64-bit accumulators, with a 16-bit significand and one rounding.
/// None is larger than `bound`.
static Value requantizeWide(Layer &layer, Value sums, int64_t bound,
                            ArrayRef<Multiplier> multipliers,
                            const Quantization &out, Range range) {
  constexpr int64_t kLargestSum = int64_t(1) << 47, kLargestResult = 1 << 30;
  // Shifting by one less and then by one rounds without a 64-bit constant.
  auto shift = [](Multiplier m) { return std::max(14 - m.exponent, 0); };
  bool resultsFit = llvm::all_of(multipliers, [&](Multiplier m) {
    return std::ldexp(double(bound), m.exponent) < kLargestResult;
  });
  auto scale = [&](Scalar sum, const Term &significand, const Term &amount) {
    if (bound > kLargestSum)
      sum = clamp(sum, -kLargestSum, kLargestSum);
    Scalar result = (((sum * significand) >> amount) + 1) >> 1;
    if (!resultsFit)
      result = clamp(result, -kLargestResult, kLargestResult);
    return out.store(result.toInt(32), range);
  };
  if (multipliers.size() == 1)
    return layer.map(sums, [&, m = multipliers.front()](Scalar x) {
      return scale(x, m.getShortSignificand(), shift(m));
    });
  return layer.map(
      {sums,
       perChannel(layer, multipliers, 16,
                  [](Multiplier m) { return m.getShortSignificand(); }),
       perChannel(layer, multipliers, 8, shift)},
      [&](Scalars x) {
        Scalar significand = x[1].toInt(64, /*isUnsigned=*/true);
        return scale(x[0], significand, x[2].toInt(64, /*isUnsigned=*/true));
      });
}

static Value mergeChannels(Layer &layer, const Contraction &contraction,
                           Value sums) {
  ArrayRef<int64_t> shape = contraction.shape;
  Shape merged(shape.drop_back(contraction.numChannelDims));
  merged.push_back(countElements(shape.take_back(contraction.numChannelDims)));
  return layer.reshape(sums, merged);
}

/// Adds the bias last, as the reference does.
static Value buildFloat(Layer &layer, const Contraction &contraction,
                        Activation activation) {
  Value sums = layer.accumulate(
      layer.fill(contraction.shape, layer.getF32FloatAttr(0)),
      contraction.numReductions, {contraction.input, contraction.weights},
      [](Scalars x) { return x[2] + x[0] * x[1]; });
  sums = mergeChannels(layer, contraction, sums);
  if (contraction.bias)
    return layer.map({sums, contraction.bias}, [&](Scalars x) {
      return activate(x[0] + x[1], activation);
    });
  if (!contraction.isActivated)
    return sums;
  return layer.map(sums, [&](Scalar x) { return activate(x, activation); });
}

Value buildContraction(Layer &layer, const Contraction &contraction,
                       Activation activation) {
  activation = layer.getActivation(activation);
  if (contraction.dynamicRange)
    return mergeChannels(layer, contraction,
                         buildDynamicRange(layer, contraction, activation));
  if (isa<FloatType>(getElementTypeOrSelf(contraction.input.tensor)))
    return buildFloat(layer, contraction, activation);

  SmallVector<Multiplier> multipliers = contraction.multipliers;
  int exponent = llvm::max_element(multipliers, [](Multiplier a, Multiplier b) {
                   return a.exponent < b.exponent;
                 })->exponent;
  if (contraction.isWide && exponent > 14)
    layer.reject("its scales give a multiplier near 2^{0}, but int16 layers "
                 "take one below 2^14",
                 exponent);
  // Where the weights prove that 32 bits are enough, the result is the same.
  SmallVector<int64_t> bounds = getAccumulatorBounds(contraction);
  int64_t bound = *llvm::max_element(bounds);
  bool shiftsFit =
      llvm::all_of_zip(multipliers, bounds, [](Multiplier m, int64_t own) {
        return m.shiftFits(own);
      });
  unsigned bits =
      bound > INT32_MAX || (contraction.isWide && !shiftsFit) ? 64 : 32;

  auto center = [&](Scalar x, const Quantization &quantization) {
    return x.toInt(bits, isUnsigned(quantization.type)) -
           quantization.zeroPoint;
  };
  Value sums = layer.accumulate(
      buildInitial(layer, contraction, layer.getIntegerType(bits)),
      contraction.numReductions, {contraction.input, contraction.weights},
      [&](Scalars x) {
        Scalar input = center(x[0], contraction.inputQuantization);
        return x[2] + input * center(x[1], contraction.weightQuantization);
      });
  sums = mergeChannels(layer, contraction, sums);

  const Quantization &out = contraction.outputQuantization;
  Range range = out.getActivationRange(activation);
  if (bits == 64) {
    Value wide = requantizeWide(layer, sums, bound, multipliers, out, range);
    if (contraction.isWide)
      return wide;
    // The reference's bits hold for each sum that does not wrap there.
    Value low = layer.map(sums, [](Scalar x) { return x.toInt(32); });
    Value narrow = requantize(layer, low, multipliers, Rounding::Double,
                              exponent <= 0, out, range);
    return layer.map({sums, narrow, wide}, [](Scalars x) {
      return select(x[0].toInt(32).toInt(64) == x[0], x[1], x[2]);
    });
  }
  if (contraction.isWide)
    for (Multiplier &multiplier : multipliers)
      multiplier.significand = multiplier.getShortSignificand() << 16;
  return requantize(layer, sums, multipliers,
                    contraction.isWide ? Rounding::Single : Rounding::Double,
                    shiftsFit, out, range);
}

} // namespace rvp::tflite
