//===- Recurrent.cpp - LSTM and SVDF --------------------------------------===//

#include "DynamicRange.h"
#include "FixedPoint.h"
#include "Importer.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "ScalarLoops.h"
#include "Unary.h"
#include "Weights.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

static LogicalResult checkState(Layer &layer, const Operand &state,
                                TensorType type, ArrayRef<int64_t> shape) {
  if (!state.tensor->isVariable)
    return layer.refuse("its state, '{0}', must be a variable tensor",
                        state.tensor->name);
  if (countElements(state.getShape()) != countElements(shape))
    return layer.checkShape(state, shape);
  return layer.checkType(state, type);
}

static void writeState(Layer &layer, const Operand &state, Value value) {
  Variables &variables = layer.getImporter().getVariables();
  variables.write(layer, variables.get(*state.tensor),
                  layer.reshape(value, state.getShape()));
}

namespace {
/// The inputs of the operator. Weights and biases come in runs of four, for the
/// input, forget, cell and output gates.
enum LstmInput : uint8_t {
  kInputWeights = 1,
  kRecurrentWeights = 5,
  kBiases = 12,
  kHidden = 18,
  kCell = 19,
  kNumLstmInputs = 24,
};
constexpr int kNumGates = 4;
/// The arguments of the gates are Q3.12.
constexpr double kGateScale = 0x1p-12;

/// A loop over the time steps, in which the four gates share their matrix
/// products.
class Lstm {
public:
  explicit Lstm(Layer &layer)
      : layer(layer),
        options(layer.getOptions<schema::UnidirectionalSequenceLSTMOptions>()),
        input(layer.getInput(0)), hidden(layer.getInput(kHidden)),
        cell(layer.getInput(kCell)) {}

  LogicalResult check();
  Value build();

private:
  Value joinGates(int firstInput);
  Value joinBiases();
  Value project(Value rows, const Operand &source, int firstWeights,
                Value weights, Value bias);
  Scalar computeCell(Scalars x);
  Scalar computeHidden(Scalars x);
  std::pair<Value, Value> applyGates(Value fromInput, Value fromState,
                                     Value oldCell);

  Layer &layer;
  const schema::UnidirectionalSequenceLSTMOptions &options;
  Operand input, hidden, cell;
  int64_t batch = 0, steps = 0, units = 0;
  std::optional<Sigmoid> sigmoid;
};
} // namespace

LogicalResult Lstm::check() {
  for (int i = 0; i < kNumLstmInputs; ++i) {
    bool isNeeded = i < kRecurrentWeights + kNumGates ||
                    (i >= kBiases && i < kBiases + kNumGates) || i == kHidden ||
                    i == kCell;
    if (bool(layer.getInput(i)) != isNeeded)
      return layer.refuse(
          "input {0} is {1}; coupled gates, peepholes, projections and layer "
          "normalisation are not supported, so export the layer unrolled",
          i, isNeeded ? "absent" : "present");
  }
  if (options.activation() != Activation::TANH)
    return layer.refuse("its activation must be TANH, but is {0}",
                        int(options.activation()));
  if (failed(layer.checkRank(input, 3)) ||
      failed(layer.checkRank(layer.getInput(kInputWeights), 2)))
    return failure();
  batch = input.getShape()[options.time_major()];
  steps = input.getShape()[!options.time_major()];
  units = layer.getInput(kInputWeights).getShape()[0];

  using T = TensorType;
  T biasType = input.isFloat()              ? T::FLOAT32
               : input.getType() == T::INT8 ? T::INT32
                                            : T::INT64;
  auto checkWeights = [&](int first, int gate, int64_t depth) {
    Operand weights = layer.getInput(first + gate);
    return succeeded(checkWeightType(layer, input, weights, T::INT8)) &&
           succeeded(
               layer.checkType(weights, layer.getInput(first).getType())) &&
           succeeded(layer.checkShape(weights, {units, depth})) &&
           succeeded(layer.checkConstant(weights));
  };
  for (int gate = 0; gate < kNumGates; ++gate) {
    Operand bias = layer.getInput(kBiases + gate);
    if (!checkWeights(kInputWeights, gate, input.getShape()[2]) ||
        !checkWeights(kRecurrentWeights, gate, units) ||
        failed(layer.checkType(bias, biasType)) ||
        failed(layer.checkShape(bias, units)) ||
        failed(layer.checkConstant(bias)))
      return failure();
  }
  if (failed(checkState(layer, hidden, input.getType(), {batch, units})) ||
      failed(checkState(layer, cell, input.isFloat() ? T::FLOAT32 : T::INT16,
                        {batch, units})) ||
      failed(layer.checkSymmetricInt16()) ||
      failed(layer.checkNewShape({batch, steps, units})))
    return failure();
  return success();
}

/// Stacks four constant inputs along their first axis.
Value Lstm::joinGates(int firstInput) {
  SmallVector<char> bytes;
  DenseElementsAttr part;
  for (int gate = 0; gate < kNumGates; ++gate) {
    part = getConstant(layer.getInput(firstInput + gate).value);
    for (int64_t i = 0, copies = part.isSplat() ? part.size() : 1; i < copies;
         ++i)
      llvm::append_range(bytes, part.getRawData());
  }
  Shape shape(part.getType().getShape());
  shape.front() *= kNumGates;
  return layer.constant(
      DenseElementsAttr::getFromRawBuffer(part.getType().clone(shape), bytes));
}

Value Lstm::joinBiases() {
  if (input.isFloat())
    return joinGates(kBiases);
  SmallVector<int64_t> values;
  for (int gate = 0; gate < kNumGates; ++gate) {
    double scale =
        double(layer.getQuantization(input).scale) *
        layer.getQuantization(layer.getInput(kInputWeights + gate)).scale;
    Value bias = getBiasInScale(layer, layer.getInput(kBiases + gate), scale,
                                kGateScale);
    for (const APInt &value : getConstant(bias).getValues<APInt>())
      values.push_back(value.getSExtValue());
  }
  return layer.constant(values, 64);
}

/// Returns what `rows` add to the arguments of the gates.
Value Lstm::project(Value rows, const Operand &source, int firstWeights,
                    Value weights, Value bias) {
  Contraction product = getMatrixProduct(layer, rows, weights);
  product.bias = bias;
  if (input.isFloat() && !layer.getInput(firstWeights).isFloat()) {
    DynamicRange &range = product.dynamicRange.emplace();
    range.isAsymmetric = options.asymmetric_inputs();
    for (int gate = 0; gate < kNumGates; ++gate)
      range.weightScales.append(
          getWeightScales(layer, layer.getInput(firstWeights + gate), 0));
  }
  if (!input.isFloat()) {
    product.inputQuantization = layer.getQuantization(source);
    product.weightQuantization = {TensorType::INT8};
    product.outputQuantization = {TensorType::INT16};
    product.isWide = input.getType() == TensorType::INT16;
    for (int gate = 0; gate < kNumGates; ++gate) {
      Quantization own =
          layer.getQuantization(layer.getInput(firstWeights + gate));
      if (own.zeroPoint != 0)
        layer.reject("the zero point of its weights must be 0, but is {0}",
                     own.zeroPoint);
      product.multipliers.append(
          units, layer.getMultiplier(double(product.inputQuantization.scale) *
                                     own.scale / kGateScale));
    }
  }
  return buildContraction(layer, product, Activation::NONE);
}

static Scalar saturate(Scalar x) { return clamp(x, INT16_MIN, INT16_MAX); }

/// Returns the argument of a gate from its two parts.
static Scalar addParts(Scalars parts) {
  Scalar first = widen(parts[0], TensorType::INT16);
  Scalar sum = first + widen(parts[1], TensorType::INT16);
  return sum.isFloat() ? sum : saturate(sum);
}

/// The largest size of a product of two int16 values.
constexpr int64_t kProductBound = int64_t(1) << 30;

/// Takes the two parts of the input, forget and cell gates, then the old cell.
Scalar Lstm::computeCell(Scalars x) {
  Scalar admit = addParts(x), forget = addParts(x.drop_front(2)),
         update = addParts(x.drop_front(4));
  float clip = options.cell_clip();
  if (input.isFloat()) {
    Scalar kept = logistic(forget) * x[6];
    Scalar share = logistic(admit);
    Scalar sum = kept + share * update.apply<math::TanhOp>();
    return clip > 0 ? clamp(sum, -clip, clip) : sum;
  }
  double scale = layer.getQuantization(cell).scale;
  Scalar kept = sigmoid->logistic(forget, 3, 0);
  kept = saturate(
      multiply(kept * x[6].toInt(32), Multiplier::get(0x1p-15), kProductBound));
  Scalar added = sigmoid->logistic(admit, 3, 0);
  added = added * sigmoid->tanh(update, 3, 0);
  Scalar sum =
      kept + saturate(multiply(added, layer.getMultiplier(0x1p-30 / scale),
                               kProductBound));
  auto limit = int(clip > 0 ? std::fmin(clip / scale, INT16_MAX) : 0);
  return (clip > 0 ? clamp(sum, -limit, limit) : saturate(sum)).toInt(16);
}

/// Takes the two parts of the output gate, then the new cell.
Scalar Lstm::computeHidden(Scalars x) {
  if (input.isFloat()) {
    Scalar gate = logistic(addParts(x));
    return x[2].apply<math::TanhOp>() * gate;
  }
  double power = std::log2(layer.getQuantization(cell).scale / kGateScale);
  auto shift = int(std::round(power));
  if (std::abs(shift) > 14) {
    layer.reject("the scale of its cell state is 2^{0}, outside 2^-26 to 2^2",
                 shift - 12);
    power = shift = 0;
  }
  int32_t multiplier = 3 << std::max(shift, 0);
  int amount = std::max(-shift, 0);
  // The reference takes any scale for the nearest power of two.
  if (std::abs(power - shift) > 1e-3) {
    amount = std::max(13 - shift, 0);
    multiplier = int32_t(std::min(3 * std::exp2(power + amount), 65535.0));
  }
  Scalar squashed = sigmoid->tanh(x[2].toInt(32), multiplier, amount);
  Scalar product = squashed * sigmoid->logistic(addParts(x), 3, 0);
  Quantization out = layer.getQuantization(hidden);
  return out.store(multiply(product, layer.getMultiplier(0x1p-30 / out.scale),
                            kProductBound));
}

/// Returns the next hidden state and cell.
std::pair<Value, Value> Lstm::applyGates(Value fromInput, Value fromState,
                                         Value oldCell) {
  SmallVector<Value> parts;
  for (int gate = 0; gate < kNumGates; ++gate)
    for (Value source : {fromInput, fromState})
      parts.push_back(layer.sliceAxis(source, 1, gate * units, units));
  Value c = layer.map(
      {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], oldCell},
      [&](Scalars x) { return computeCell(x); });
  return {layer.map({parts[6], parts[7], c},
                    [&](Scalars x) { return computeHidden(x); }),
          c};
}

Value Lstm::build() {
  if (!input.isFloat())
    sigmoid.emplace(layer);
  int64_t timeAxis = options.time_major() ? 0 : 1;
  // A few steps share their product with the input, and so each load of its
  // weights, as far as their results fit in a little RAM.
  constexpr int64_t kMaxSharedSteps = 4, kMaxSharedBytes = 768;
  int64_t stepBytes = kNumGates * units * (input.isFloat() ? 4 : 2);
  int64_t shared = std::clamp<int64_t>(kMaxSharedBytes / stepBytes, 1,
                                       batch == 1 ? kMaxSharedSteps : 1);
  while (steps % shared != 0)
    --shared;
  Shape inputBlock(input.getShape()), shape(input.getShape());
  inputBlock[timeAxis] = shared;
  shape[2] = units;
  Shape outputStep = shape;
  outputStep[timeAxis] = 1;

  Value inputWeights = joinGates(kInputWeights), biases = joinBiases(),
        recurrentWeights = joinGates(kRecurrentWeights);
  auto runBlock = [&](Value block, ArrayRef<Value> before) {
    Scalar first = Scalar(layer, block) * shared;
    Value rows = layer.sliceAt(
        input.value, layer.getOffsets(input.value, timeAxis, first.getValue()),
        inputBlock);
    Value products =
        project(layer.reshape(rows, {shared * batch, inputBlock[2]}), input,
                kInputWeights, inputWeights, biases);
    return repeatInPlace(
        layer, shared, before, [&](Value step, ArrayRef<Value> last) {
          Value fromInput =
              layer.sliceAt(products, layer.getOffsets(products, 0, step),
                            {batch, kNumGates * units});
          Value fromState = project(last[0], hidden, kRecurrentWeights,
                                    recurrentWeights, nullptr);
          auto [h, c] = applyGates(fromInput, fromState, last[1]);
          Value time = (first + Scalar(layer, step)).getValue();
          return Carried{
              h, c,
              layer.insertAt(layer.reshape(h, outputStep), last[2],
                             layer.getOffsets(last[2], timeAxis, time))};
        });
  };
  Carried last =
      *repeatInPlace(layer, steps / shared,
                     {layer.reshape(hidden.value, {batch, units}),
                      layer.reshape(cell.value, {batch, units}),
                      layer.empty(shape, getElementTypeOrSelf(hidden.value))},
                     runBlock);
  writeState(layer, hidden, last[0]);
  writeState(layer, cell, last[1]);
  return rescale(layer, {hidden.tensor, last[2]}, layer.getOutput());
}

static LogicalResult importLstm(Layer &layer) {
  Lstm lstm(layer);
  return failed(lstm.check()) ? failure() : layer.yield(lstm.build());
}

/// Each filter keeps its last responses to the input, and a unit weighs those
/// of `rank` filters.
static LogicalResult importSvdf(Layer &layer) {
  const auto &options = layer.getOptions<schema::SVDFOptions>();
  Operand input = layer.getInput(0), feature = layer.getInput(1),
          time = layer.getInput(2);
  Operand bias = layer.getInput(3), state = layer.getInput(4);
  using T = TensorType;
  if (!state)
    return layer.refuse("it needs its state as input 4, which is absent");
  if (failed(checkWeightType(layer, input, feature, T::INT8)) ||
      failed(checkWeightType(layer, input, time, {T::INT8, T::INT16})) ||
      failed(layer.checkRank(input, 2)) || failed(layer.checkRank(time, 2)))
    return failure();
  int64_t batch = input.getShape()[0], filters = time.getShape()[0],
          memory = time.getShape()[1], rank = options.rank();
  if (rank < 1 || filters % rank != 0)
    return layer.refuse("{0} filters do not divide by a rank of {1}", filters,
                        rank);
  int64_t units = filters / rank;
  if (failed(layer.checkShape(feature, {filters, input.getShape()[1]})) ||
      failed(checkState(layer, state,
                        input.isFloat() ? T::FLOAT32 : time.getType(),
                        {batch, filters * memory})) ||
      (bias && (failed(layer.checkType(bias, input.isFloat() ? T::FLOAT32
                                                             : T::INT32)) ||
                failed(layer.checkShape(bias, units)))))
    return failure();

  Contraction first = getMatrixProduct(layer, input.value, feature.value),
              second;
  Quantization kept{};
  if (input.isFloat()) {
    if (failed(setUpDynamicRange(layer, first, feature, 0,
                                 options.asymmetric_inputs())))
      return failure();
    // LiteRT weighs the history in float.
    if (!time.isFloat())
      time.value = dequantizeWeights(layer, time);
  } else {
    kept = second.inputQuantization = layer.getQuantization(state);
    first.inputQuantization = layer.getQuantization(input);
    first.weightQuantization = layer.getQuantization(feature);
    first.outputQuantization = kept;
    first.multipliers = {
        layer.getMultiplier(first.inputQuantization.scale *
                            layer.getQuantization(feature).scale / kept.scale)};
    second.weightQuantization = layer.getQuantization(time);
    second.outputQuantization = layer.getOutputQuantization();
    second.multipliers = {
        layer.getMultiplier(kept.scale * layer.getQuantization(time).scale /
                            second.outputQuantization.scale)};
  }
  first.isActivated = false;
  Value newest = buildContraction(layer, first, Activation::NONE);
  Value history = layer.reshape(newest, {batch, filters, 1});
  if (memory > 1)
    history = layer.concat(
        {layer.sliceAxis(layer.reshape(state.value, {batch, filters, memory}),
                         2, 1, memory - 1),
         history},
        2);
  writeState(layer, state, history);

  SmallVector<AffineExpr> loop = layer.loops(3);
  second.shape = {batch, units};
  second.input = {layer.reshape(history, {batch, units, rank * memory}), loop};
  second.weights = {layer.reshape(time.value, {units, rank * memory}),
                    {loop[1], loop[2]}};
  second.bias =
      !bias || input.isFloat()
          ? bias.value
          : getBiasInScale(layer, bias,
                           double(kept.scale) * second.weightQuantization.scale,
                           second.outputQuantization.scale);
  return layer.yield(buildContraction(layer, second, options.activation()));
}

ArrayRef<OperatorInfo> getRecurrentOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::SVDF,
       importSvdf,
       {3},
       kInt8 | kFloat,
       Code::Packed,
       "The state may be int16"},
      {Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM,
       importLstm,
       {},
       kInt8 | kInt16 | kFloat,
       Code::Packed,
       "No coupled gates, peepholes, projection or layer "
       "normalisation"},
  };
  return kOperators;
}

} // namespace rvp::tflite
