//===- DecodedBytes.cpp - Floats that stand for bytes ---------------------===//

#include "DecodedBytes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;
using linalg::GenericOp;

/// Bounds the search, which a concatenation can fork.
constexpr int kMaxSteps = 64;

static Value getYielded(GenericOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

static std::optional<float> getFloat(Value scalar) {
  std::optional<int64_t> word = scalar && scalar.getType().isF32()
                                    ? getConstantWord(scalar)
                                    : std::nullopt;
  return word ? std::optional(llvm::bit_cast<float>(int32_t(*word)))
              : std::nullopt;
}

std::optional<float> rvp::getFillValue(Value tensor) {
  if (std::optional<ConstantReader> reader = ConstantReader::get(tensor))
    return reader->isSplat()
               ? std::optional(llvm::bit_cast<float>(int32_t((*reader)[0])))
               : std::nullopt;
  auto fill = tensor.getDefiningOp<GenericOp>();
  return isElementwise(fill) ? getFloat(getYielded(fill)) : std::nullopt;
}

static bool isSame(float a, float b) {
  return llvm::bit_cast<int32_t>(a) == llvm::bit_cast<int32_t>(b);
}

static std::optional<int8_t> findByte(const ByteMeanings &meanings,
                                      Value scalar) {
  std::optional<float> value = getFloat(scalar);
  for (auto [byte, meaning] : llvm::enumerate(meanings))
    if (value && isSame(meaning, *value))
      return int8_t(byte);
  return std::nullopt;
}

/// Returns the byte that means the least, if the meanings rise from it.
static std::optional<uint8_t> findLowest(const ByteMeanings &meanings) {
  for (uint8_t lowest : {0, 128})
    if (llvm::all_of(llvm::seq(255), [&](int rank) {
          return meanings[rank ^ lowest] < meanings[(rank + 1) ^ lowest];
        }))
      return lowest;
  return std::nullopt;
}

static bool readsBytes(GenericOp op) {
  return getElementTypeOrSelf(op.getInputs().front()).isInteger(8);
}

static bool isCopy(GenericOp op) {
  return isElementwise(op) && getYielded(op) == op.getBody()->getArgument(0);
}

static bool isMaxPool(GenericOp op) {
  Operation *max = getYielded(op).getDefiningOp();
  return isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(max) &&
         op.getNumResults() == 1 && op.getNumReductionLoops() > 0 &&
         !llvm::is_contained(op.getStaticLoopRanges(), 0) &&
         llvm::is_contained(max->getOperands(), op.getBody()->getArgument(0)) &&
         llvm::is_contained(max->getOperands(), op.getRegionOutputArgs()[0]);
}

static std::optional<ByteMeanings> trace(Value floats, int &steps) {
  Operation *op = floats.getDefiningOp();
  if (!op || !getElementTypeOrSelf(floats).isF32() || --steps < 0)
    return std::nullopt;
  auto generic = dyn_cast<GenericOp>(op);
  if (generic && (generic.getInputs().empty() ||
                  !isa<RankedTensorType>(op->getOperand(0).getType())))
    return std::nullopt;
  if (isElementwise(generic) && readsBytes(generic)) {
    std::optional<Evaluator> code = Evaluator::compile(
        generic.getBody()->getArgument(0), getYielded(generic));
    if (!code)
      return std::nullopt;
    ByteMeanings meanings;
    for (auto [byte, meaning] : llvm::enumerate(meanings))
      meaning = llvm::bit_cast<float>(int32_t(code->run({int8_t(byte)})));
    return meanings;
  }
  if (!isReshape(op) &&
      !isa<tensor::ExtractSliceOp, tensor::PadOp, tensor::ConcatOp>(op) &&
      !(generic && (isCopy(generic) || isMaxPool(generic))))
    return std::nullopt;

  std::optional<ByteMeanings> meanings = trace(op->getOperand(0), steps);
  if (!meanings)
    return std::nullopt;
  bool holds = true;
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    holds = findByte(*meanings, pad.getConstantPaddingValue()).has_value();
  } else if (isa<tensor::ConcatOp>(op)) {
    for (Value part : op->getOperands().drop_front()) {
      std::optional<ByteMeanings> others = trace(part, steps);
      holds = holds && others && llvm::equal(*others, *meanings, isSame);
    }
  } else if (generic && isMaxPool(generic)) {
    std::optional<uint8_t> lowest = findLowest(*meanings);
    std::optional<float> start = getFillValue(generic.getOutputs().front());
    holds = lowest && start && *start < (*meanings)[*lowest];
  }
  return holds ? meanings : std::nullopt;
}

std::optional<ByteMeanings> rvp::traceBytes(Value floats) {
  int steps = kMaxSteps;
  return trace(floats, steps);
}

/// Returns `op` for bytes. A function of bytes leaves only its indexing.
static Value rebuildGeneric(RewriterBase &rewriter, GenericOp op, Value source,
                            RankedTensorType type,
                            const ByteMeanings &meanings) {
  Location loc = op.getLoc();
  bool isPool = op.getNumReductionLoops() > 0;
  uint8_t lowest = findLowest(meanings).value_or(0);
  Value init = tensor::EmptyOp::create(rewriter, loc, type.getShape(),
                                       type.getElementType());
  if (isPool)
    init = createElementwise(rewriter, loc, type, {},
                             [&](OpBuilder &b, ValueRange) {
                               return arith::ConstantIntOp::create(
                                   b, loc, int8_t(lowest), 8);
                             })
               .getResult(0);
  SmallVector<Value> inputs = op.getInputs();
  inputs.front() = source;
  auto body = [&](OpBuilder &b, Location, ValueRange x) {
    Value result = x.front();
    if (isPool && lowest == 0)
      result = arith::MaxUIOp::create(b, loc, x.back(), result);
    else if (isPool)
      result = arith::MaxSIOp::create(b, loc, x.back(), result);
    linalg::YieldOp::create(b, loc, result);
  };
  return GenericOp::create(rewriter, loc, type, inputs, init,
                           op.getIndexingMapsArray(),
                           op.getIteratorTypesArray(), body)
      .getResult(0);
}

Value rvp::buildBytes(RewriterBase &rewriter, Value floats,
                      const ByteMeanings &meanings, Operation *consumer) {
  Operation *op = floats.getDefiningOp();
  auto type =
      cast<RankedTensorType>(floats.getType()).clone(rewriter.getI8Type());
  auto generic = dyn_cast<GenericOp>(op);
  SmallVector<Value> operands = op->getOperands();
  size_t numSources = isa<tensor::ConcatOp>(op) ? operands.size() : 1;
  if (!generic || !readsBytes(generic))
    for (Value &source : MutableArrayRef(operands).take_front(numSources))
      source = buildBytes(rewriter, source, meanings, consumer);

  // The layer no longer leaves its floats in memory.
  recordFusion(op, consumer);
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  if (generic && readsBytes(generic) && operands[0].getType() == type &&
      llvm::all_equal(generic.getIndexingMapsArray()))
    return operands[0];
  if (generic)
    return rebuildGeneric(rewriter, generic, operands[0], type, meanings);
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    Value byte = arith::ConstantIntOp::create(
        rewriter, op->getLoc(),
        findByte(meanings, pad.getConstantPaddingValue()).value_or(0), 8);
    return tensor::PadOp::create(rewriter, op->getLoc(), type, operands[0],
                                 pad.getMixedLowPad(), pad.getMixedHighPad(),
                                 byte);
  }
  Operation *copy = rewriter.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}
