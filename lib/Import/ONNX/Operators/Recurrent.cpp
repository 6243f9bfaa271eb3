//===- Recurrent.cpp - LSTM, GRU and RNN, as loops ------------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace rvp::onnx {

namespace {
enum Input : uint8_t {
  X,
  W,
  R,
  B,
  Lengths,
  InitialHidden,
  InitialCell,
  Peepholes
};

/// One direction of a recurrent layer. Its tensors go by batch and unit.
class Cell {
public:
  Cell(Node &node, int64_t direction, int64_t numGates);

  /// Takes the hidden values, and an LSTM's cell after them.
  SmallVector<Value> step(Value x, ArrayRef<Value> state);
  /// Returns this direction's part of an input, or null.
  Value get(Input input, int64_t axis = 0);

private:
  SmallVector<Value> stepLSTM(Value x, Value hidden, Value cell);
  Value stepGRU(Value x, Value hidden);
  /// Adds `x` times the transposed `weights` to `sums`.
  Value addProduct(Value sums, Value x, Value weights);
  /// Returns `count` gates from `first` on, of a tensor whose `axis` has all.
  Value getGates(Value all, int64_t axis, int64_t first, int64_t count = 1) {
    return node.sliceAxis(all, axis, first * size, count * size);
  }
  Value spread(Value bias, Value x);
  Scalar activate(size_t which, Scalar x);

  Node &node;
  int64_t direction, numGates, size;
  Value inputWeights, hiddenWeights, inputBias, hiddenBias, peepholes;
  SmallVector<StringRef> activations;
};
} // namespace

static size_t countActivations(int64_t numGates) {
  return numGates == 1 ? 1 : numGates - 1;
}

Cell::Cell(Node &node, int64_t direction, int64_t numGates)
    : node(node), direction(direction), numGates(numGates),
      size(node.inputs[R].getSize(2)), inputWeights(get(W)),
      hiddenWeights(get(R)), peepholes(get(Peepholes)) {
  Value biases = get(B);
  if (!biases)
    biases = node.fill(2 * numGates * size,
                       node.getNumber(node.getType(node.inputs[X].type), 0));
  inputBias = getGates(biases, 0, 0, numGates);
  hiddenBias = getGates(biases, 0, numGates, numGates);
  activations = {numGates == 1 ? "Tanh" : "Sigmoid", "Tanh", "Tanh"};
  size_t count = countActivations(numGates);
  if (const schema::Attribute *given = node.find("activations"))
    for (size_t i : llvm::seq(count))
      activations[i] = given->texts(int(direction * count + i));
}

Value Cell::get(Input input, int64_t axis) {
  Tensor tensor = node.getInput(input);
  if (!tensor)
    return nullptr;
  Shape shape = tensor.getShape();
  shape.erase(shape.begin() + axis);
  return node.reshape(node.sliceAxis(node.getPlain(tensor), axis, direction, 1),
                      shape);
}

Scalar Cell::activate(size_t which, Scalar x) {
  // An LSTM's cell is not clipped on its way out.
  if (node.has("clip") && which < 2)
    x = clamp(x, -node.getReal("clip", 0), node.getReal("clip", 0));
  if (activations[which] == "Relu")
    return max(x, 0);
  return activations[which] == "Tanh" ? x.apply<math::TanhOp>() : logistic(x);
}

Value Cell::spread(Value bias, Value x) {
  return node.broadcastTo(bias, {getShape(x)[0], getShape(bias)[0]});
}

Value Cell::addProduct(Value sums, Value x, Value weights) {
  SmallVector<AffineExpr> loop = node.loops(3);
  return node.accumulate(
      sums, 1, {{x, {loop[0], loop[2]}}, {weights, {loop[1], loop[2]}}},
      [](Scalars y) { return y[2] + y[0] * y[1]; });
}

SmallVector<Value> Cell::stepLSTM(Value sums, Value hidden, Value cell) {
  enum Gate : uint8_t { In, Out, Forget, Candidate };
  sums = addProduct(sums, hidden, hiddenWeights);
  auto getGate = [&](Gate gate, Value seen) {
    Value sum = getGates(sums, 1, gate);
    if (!peepholes)
      return sum;
    return node.map({sum, getGates(peepholes, 0, gate), seen},
                    [](Scalars y) { return y[0] + y[1] * y[2]; });
  };
  bool isCoupled = node.getInteger("input_forget", 0);
  cell = node.map({getGate(In, cell), getGate(Forget, cell),
                   getGates(sums, 1, Candidate), cell},
                  [&](Scalars y) {
                    Scalar in = activate(0, y[0]);
                    Scalar kept =
                        (isCoupled ? -in + 1 : activate(0, y[1])) * y[3];
                    return kept + in * activate(1, y[2]);
                  });
  hidden = node.map({getGate(Out, cell), cell}, [&](Scalars y) {
    Scalar out = activate(0, y[0]);
    return out * activate(2, y[1]);
  });
  return {hidden, cell};
}

Value Cell::stepGRU(Value x, Value hidden) {
  enum Gate : uint8_t { Update, Reset, Candidate };
  Value fromInput = addProduct(spread(inputBias, x), x, inputWeights);
  auto getFromHidden = [&](Value values, Gate first, int64_t count) {
    return addProduct(spread(getGates(hiddenBias, 0, first, count), x), values,
                      getGates(hiddenWeights, 0, first, count));
  };
  Value gates = node.map(
      {getGates(fromInput, 1, Update, 2), getFromHidden(hidden, Update, 2)},
      [&](Scalars y) { return activate(0, y[0] + y[1]); });
  auto reset = [&](Value values) {
    return node.map({values, getGates(gates, 1, Reset)},
                    [](Scalars y) { return y[0] * y[1]; });
  };
  Value recalled = node.getInteger("linear_before_reset", 0)
                       ? reset(getFromHidden(hidden, Candidate, 1))
                       : getFromHidden(reset(hidden), Candidate, 1);
  return node.map({getGates(fromInput, 1, Candidate), recalled,
                   getGates(gates, 1, Update), hidden},
                  [&](Scalars y) {
                    Scalar candidate = activate(1, y[0] + y[1]);
                    return candidate + y[2] * (y[3] - candidate);
                  });
}

SmallVector<Value> Cell::step(Value x, ArrayRef<Value> state) {
  if (numGates == 3)
    return {stepGRU(x, state[0])};
  Value bias =
      node.map({inputBias, hiddenBias}, [](Scalars y) { return y[0] + y[1]; });
  Value sums = addProduct(spread(bias, x), x, inputWeights);
  if (numGates == 4)
    return stepLSTM(sums, state[0], state[1]);
  return {node.map(addProduct(sums, state[0], hiddenWeights),
                   [&](Scalar y) { return activate(0, y); })};
}

static LogicalResult check(Node &node, int64_t numDirections, int64_t numGates,
                           bool isBatchFirst) {
  if (failed(node.checkRank(X, 3, 3)) || failed(node.checkRank(R, 3, 3)))
    return failure();
  Tensor x = node.inputs[X];
  int64_t size = node.getInteger("hidden_size", node.inputs[R].getSize(2));
  int64_t batch = x.getSize(!isBatchFirst), numSteps = x.getSize(isBatchFirst);
  Shape state{numDirections, batch, size};
  if (isBatchFirst)
    std::swap(state[0], state[1]);
  std::pair<Input, Shape> shapes[] = {
      {W, {numDirections, numGates * size, x.getSize(2)}},
      {R, {numDirections, numGates * size, size}},
      {B, {numDirections, 2 * numGates * size}},
      {InitialHidden, state},
      {InitialCell, state},
      {Peepholes, {numDirections, 3 * size}}};
  for (const auto &[input, shape] : shapes)
    if (failed(node.checkType(input, toSet(x.type))) ||
        failed(node.checkShape(input, shape)))
      return failure();
  if (llvm::any_of(node.getList(Lengths),
                   [&](int64_t length) { return length != numSteps; }))
    return node.refuse("every sequence must have all {0} steps; export it "
                       "without pack_padded_sequence",
                       numSteps);
  if (const schema::Attribute *given = node.find("activations"))
    if (size_t(given->texts_size()) <
            numDirections * countActivations(numGates) ||
        !llvm::all_of(given->texts(), [](StringRef name) {
          return name == "Relu" || name == "Sigmoid" || name == "Tanh";
        }))
      return node.refuse(
          "its activations must be {0} of Relu, Sigmoid and Tanh",
          numDirections * countActivations(numGates));
  return node.checkNewShape({numSteps, numDirections, batch, numGates * size});
}

/// Returns the hidden values of every step, then the last state, each with an
/// axis of size 1 for the direction.
static SmallVector<Value> run(Node &node, Cell &cell, Value x, bool isReversed,
                              bool isBatchFirst) {
  int64_t numSteps = getShape(x)[0], batch = getShape(x)[1];
  int64_t depth = getShape(x)[2], size = node.inputs[R].getSize(2);
  TypedAttr zero = node.getNumber(getElementTypeOrSelf(x), 0);
  SmallVector<Value> initial{cell.get(InitialHidden, isBatchFirst)};
  if (node.getOp() == "LSTM")
    initial.push_back(cell.get(InitialCell, isBatchFirst));
  for (Value &state : initial)
    state = state ? state : node.fill({batch, size}, zero);
  bool keepsAll = node.isUsed(0);
  if (keepsAll)
    initial.push_back(node.empty({numSteps, batch, size}, zero.getType()));

  auto turn = [&](Value step, ArrayRef<Value> state) {
    if (isReversed)
      step = arith::SubIOp::create(
          node, arith::ConstantIndexOp::create(node, numSteps - 1), step);
    SmallVector<OpFoldResult> at = node.getOffsets(x, 0, step);
    SmallVector<Value> next = cell.step(
        node.reshape(node.sliceAt(x, at, {1, batch, depth}), {batch, depth}),
        state);
    if (keepsAll)
      next.push_back(node.insertAt(node.reshape(next[0], {1, batch, size}),
                                   state.back(), at));
    return FailureOr<SmallVector<Value>>(next);
  };
  SmallVector<Value> last =
      node.repeat(numSteps, initial, turn).value_or(initial);
  SmallVector<Value> results{
      keepsAll ? node.reshape(last.pop_back_val(), {numSteps, 1, batch, size})
               : Value()};
  for (Value state : last)
    results.push_back(node.reshape(state, {1, batch, size}));
  return results;
}

static LogicalResult importRecurrent(Node &node) {
  int64_t numGates = node.getOp() == "LSTM" ? 4 : node.getOp() == "GRU" ? 3 : 1;
  StringRef way =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  int64_t numDirections = way == "bidirectional" ? 2 : 1;
  bool isBatchFirst = node.getInteger("layout", 0);
  if (failed(check(node, numDirections, numGates, isBatchFirst)))
    return failure();
  Tensor x = node.inputs[X];
  Value steps = node.getPlain(isBatchFirst ? transposeAxes(x, {1, 0, 2}) : x);

  SmallVector<SmallVector<Value>> byOutput(numGates == 4 ? 3 : 2);
  for (int64_t direction : llvm::seq(numDirections)) {
    Cell cell(node, direction, numGates);
    for (auto [parts, part] : llvm::zip_equal(
             byOutput, run(node, cell, steps, direction || way == "reverse",
                           isBatchFirst)))
      parts.push_back(part);
  }
  SmallVector<Tensor, 3> results(byOutput.size());
  for (auto [i, parts] : llvm::enumerate(byOutput)) {
    if (!parts.front())
      continue;
    results[i] = Tensor(node.concat(parts, i == 0), x.type);
    if (isBatchFirst)
      results[i] = transposeAxes(results[i],
                                 i == 0 ? Shape{2, 0, 1, 3} : Shape{1, 0, 2});
  }
  return node.yield(results);
}

ArrayRef<OperatorInfo> getRecurrentOperators() {
  constexpr const char *kLimits =
      "A loop over whole sequences, with Relu, Sigmoid or Tanh";
  static constexpr OperatorInfo kOperators[] = {
      {"GRU", importRecurrent, 3, 6, kReal, Effect::Float,
       "activations clip direction hidden_size layout linear_before_reset",
       kLimits},
      {"LSTM", importRecurrent, 3, 8, kReal, Effect::Float,
       "activations clip direction hidden_size input_forget layout", kLimits},
      {"RNN", importRecurrent, 3, 6, kReal, Effect::Float,
       "activations clip direction hidden_size layout", kLimits},
  };
  return kOperators;
}

} // namespace rvp::onnx
