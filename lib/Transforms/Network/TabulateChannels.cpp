//===- TabulateChannels.cpp - A table for each channel --------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include <cmath>

namespace rvp {
#define GEN_PASS_DEF_TABULATECHANNELS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// What the tables must save in one inference, for each of their bytes.
constexpr double kInstructionsPerByte = 2;
constexpr double kLookupCost = 3;

/// Returns the constant operands of `op` that depend on `loop` alone.
static llvm::MapVector<Value, ConstantReader>
findParameters(linalg::GenericOp op, unsigned loop) {
  llvm::MapVector<Value, ConstantReader> parameters;
  for (OpOperand *input : op.getDpsInputOperands())
    if (std::optional<ConstantReader> reader =
            ConstantReader::get(input->get());
        reader && op.getMatchingIndexingMap(input).getResults() ==
                      ArrayRef(getAffineDimExpr(loop, op.getContext())))
      parameters.insert({op.getMatchingBlockArgument(input), *reader});
  return parameters;
}

/// Returns the earliest byte that, with the `parameters`, decides `result`.
static Value findKey(Block &body, Value result,
                     const llvm::MapVector<Value, ConstantReader> &parameters) {
  // A value that is in the map with no key depends on the channel alone.
  DenseMap<Value, Value> keys;
  for (Value argument : body.getArguments())
    if (parameters.contains(argument) || argument.getType().isInteger(8))
      keys[argument] = parameters.contains(argument) ? nullptr : argument;
  for (Operation &op : body.without_terminator()) {
    Value key;
    bool isDecided = Evaluator::supports(&op);
    for (Value operand : op.getOperands()) {
      if (matchPattern(operand, m_Constant()))
        continue;
      Value own = keys.lookup(operand);
      isDecided &= keys.contains(operand) && (!own || !key || own == key);
      key = own ? own : key;
    }
    for (Value value : op.getResults())
      if (isDecided || value.getType().isInteger(8))
        keys[value] = isDecided ? key : value;
  }
  return keys.lookup(result);
}

static void tabulate(linalg::GenericOp op, unsigned loop,
                     const CodegenOptions &options) {
  auto parameters = findParameters(op, loop);
  Value result = op.getBody()->getTerminator()->getOperand(0);
  Value key = parameters.empty() || !result.getType().isInteger(8)
                  ? nullptr
                  : findKey(*op.getBody(), result, parameters);
  if (!key || key == result || Evaluator::compile(key, result))
    return;
  SmallVector<Value> inputs{key};
  llvm::append_range(inputs, llvm::make_first_range(parameters));
  std::optional<Evaluator> code = Evaluator::compile(inputs, result);
  int64_t channels = op.getStaticLoopRanges()[loop];
  double price = std::ldexp(options.chip ? options.chip->getCyclesPerFlashByte()
                                         : kInstructionsPerByte,
                            2 * int(options.squeeze));
  // Packed code must not be left slower than the table that scalar code gets.
  CodegenOptions scalar = options;
  scalar.packed = false;
  if (!code || (std::max(estimateExclusiveCost(result, inputs, options),
                         estimateExclusiveCost(result, inputs, scalar)) -
                kLookupCost) *
                       countIterations(op) <
                   price * 256 * double(channels))
    return;

  ConstantWriter tables(
      RankedTensorType::get({channels, 256}, result.getType()));
  for (int64_t channel : llvm::seq(channels)) {
    for (int64_t byte : llvm::seq(256))
      code->getInputLanes(0)[byte] = llvm::SignExtend64<8>(byte);
    for (auto [index, parameter] : llvm::enumerate(parameters))
      std::fill_n(code->getInputLanes(index + 1), 256,
                  parameter.second[channel]);
    code->runLanes(256);
    for (int64_t byte : llvm::seq(256))
      tables.set(channel * 256 + byte, code->getResultLanes()[byte]);
  }
  OpBuilder outside(op);
  Value table =
      arith::ConstantOp::create(outside, op.getLoc(), tables.finish());
  ScalarBuilder b(op.getBody()->getTerminator());
  Value channel = linalg::IndexOp::create(b, loop),
        index = b.convert(key, b.getIndexType(), /*isUnsigned=*/true);
  op.getBody()->getTerminator()->setOperand(
      0, tensor::ExtractOp::create(b, table, ValueRange{channel, index}));
  eraseDeadOps(*op.getBody());
}

namespace {
struct TabulateChannels : rvp::impl::TabulateChannelsBase<TabulateChannels> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    for (auto op : collect<linalg::GenericOp>(getOperation()))
      if (isElementwise(op) && options.optimize != Optimize::Size)
        for (unsigned loop : llvm::seq(op.getNumLoops()))
          tabulate(op, loop, options);
  }
};
} // namespace
