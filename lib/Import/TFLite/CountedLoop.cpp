//===- CountedLoop.cpp - A WHILE with a constant number of turns ----------===//

#include "CountedLoop.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace rvp::tflite;

namespace {
class LoopMatcher {
public:
  LoopMatcher(const Subgraph &condition, const Subgraph &body,
              ArrayRef<Operand> inputs)
      : condition(condition), body(body), inputs(inputs) {}
  std::optional<CountedLoop> match();

private:
  std::optional<int64_t> getInitial(size_t input) const;
  std::optional<int64_t> getInvariant(const Subgraph &graph,
                                      int32_t index) const;
  std::optional<int64_t> getStep(size_t input) const;
  std::optional<int64_t> countTurns(const Operator &comparison) const;

  const Subgraph &condition, &body;
  ArrayRef<Operand> inputs;
  CountedLoop loop{INT64_MAX, {}};
};
} // namespace

static bool isPlainInteger(const Tensor &tensor) {
  return tensor.type == schema::TensorType::INT32 && tensor.defect.empty() &&
         !tensor.isVariable && countElements(tensor.shape) == 1 &&
         llvm::all_of(tensor.scales, [](float scale) { return scale == 0; });
}

static bool isBinary(const Operator &op) {
  return op.inputs.size() == 2 && op.outputs.size() == 1 &&
         !llvm::is_contained(op.inputs, -1);
}

static const Operator *findWriter(const Subgraph &graph, int32_t index) {
  auto found = llvm::find_if(graph.operators, [&](const Operator &op) {
    return isBinary(op) && op.outputs.front() == index;
  });
  return found == graph.operators.end() ? nullptr : &*found;
}

static size_t findInput(const Subgraph &graph, int32_t index) {
  return llvm::find(graph.inputs, index) - graph.inputs.begin();
}

std::optional<int64_t> LoopMatcher::getInitial(size_t input) const {
  DenseElementsAttr value = getConstant(inputs[input].value);
  if (!value || value.size() != 1 || !isPlainInteger(*inputs[input].tensor))
    return std::nullopt;
  return value.getSplatValue<int32_t>();
}

std::optional<int64_t> LoopMatcher::getInvariant(const Subgraph &graph,
                                                 int32_t index) const {
  const Tensor &tensor = graph.tensors[index];
  if (!isPlainInteger(tensor))
    return std::nullopt;
  if (size_t input = findInput(graph, index); input < inputs.size())
    return body.inputs[input] == body.outputs[input] ? getInitial(input)
                                                     : std::nullopt;
  if (tensor.data.size() != sizeof(int32_t) || findWriter(graph, index))
    return std::nullopt;
  return int32_t(llvm::support::endian::read32le(tensor.data.data()));
}

std::optional<int64_t> LoopMatcher::getStep(size_t input) const {
  const Operator *add = findWriter(body, body.outputs[input]);
  if (!add || add->opcode != Opcode::ADD ||
      !isPlainInteger(body.tensors[body.outputs[input]]) ||
      !llvm::is_contained(add->inputs, body.inputs[input]))
    return std::nullopt;
  if (const auto *options = add->table->options_as_AddOptions();
      options && options->activation() != Activation::NONE)
    return std::nullopt;
  return getInvariant(body, add->inputs[add->inputs[0] == body.inputs[input]]);
}

std::optional<int64_t>
LoopMatcher::countTurns(const Operator &comparison) const {
  bool isSwapped = llvm::is_contained({Opcode::GREATER, Opcode::GREATER_EQUAL},
                                      comparison.opcode);
  bool isStrict =
      llvm::is_contained({Opcode::LESS, Opcode::GREATER}, comparison.opcode);
  if (!isSwapped && !isStrict && comparison.opcode != Opcode::LESS_EQUAL)
    return std::nullopt;
  // The turns end when the gap between the two sides has closed.
  int64_t gap = isStrict ? 0 : 1, speed = 0;
  for (auto [side, index] : llvm::enumerate(comparison.inputs)) {
    int64_t sign = (side == 1) != isSwapped ? 1 : -1;
    if (std::optional<int64_t> bound = getInvariant(condition, index)) {
      gap += sign * *bound;
      continue;
    }
    auto counter = loop.counters.find(findInput(condition, index));
    if (counter == loop.counters.end() ||
        !isPlainInteger(condition.tensors[index]))
      return std::nullopt;
    gap += sign * counter->second.first;
    speed -= sign * counter->second.step;
  }
  if (gap <= 0 || speed <= 0)
    return std::nullopt;
  return llvm::divideCeilSigned(gap, speed);
}

std::optional<CountedLoop> LoopMatcher::match() {
  for (size_t input = 0; input < inputs.size(); ++input)
    if (auto first = getInitial(input))
      if (auto step = getStep(input))
        loop.counters[input] = {*first, *step};

  // Every operator of the condition must be a test or join two, and its result
  // must be needed.
  llvm::SmallDenseSet<int32_t> pending(llvm::from_range, condition.outputs);
  for (const Operator &op : llvm::reverse(condition.operators)) {
    if (!isBinary(op) || !pending.erase(op.outputs.front()))
      return std::nullopt;
    if (op.opcode == Opcode::LOGICAL_AND)
      pending.insert_range(op.inputs);
    else if (std::optional<int64_t> turns = countTurns(op))
      loop.numTurns = std::min(loop.numTurns, *turns);
    else
      return std::nullopt;
  }
  if (condition.outputs.size() != 1 || !pending.empty() ||
      !llvm::isInt<32>(loop.numTurns))
    return std::nullopt;
  for (auto [input, counter] : loop.counters)
    if (!llvm::isInt<32>(counter.first + loop.numTurns * counter.step))
      return std::nullopt;
  return loop;
}

std::optional<CountedLoop>
rvp::tflite::findCountedLoop(const Subgraph &condition, const Subgraph &body,
                             ArrayRef<Operand> inputs) {
  return LoopMatcher(condition, body, inputs).match();
}
