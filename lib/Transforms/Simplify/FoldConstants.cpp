//===- FoldConstants.cpp - Compute constant subgraphs ---------------------===//
//
// Upstream's folders build an attribute for each element, and know few ops.
// These work on raw bytes, so that megabytes of weights take milliseconds.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// A result this small may be stored whatever it is made from.
constexpr int64_t kSmallElements = 64;
/// The most that padding, or repeating a part, may grow a constant by.
constexpr int64_t kMaxGrowth = 4;
constexpr int64_t kMaxFoldedIterations = int64_t{1} << 28;

namespace {
/// Steps through a loop nest, a run of its innermost loop at a time.
class Cursor {
public:
  explicit Cursor(ArrayRef<int64_t> sizes)
      : sizes(sizes), indices(sizes.size()),
        done(llvm::is_contained(sizes, 0)) {}

  explicit operator bool() const { return !done; }

  unsigned getRunLength() const {
    if (sizes.empty())
      return 1;
    return std::min<int64_t>(sizes.back() - indices.back(), Evaluator::kLanes);
  }

  /// Calls `fn(lane, position)` for each element of the run.
  template <typename Fn>
  void forEach(const LinearForm &access, Fn fn) const {
    int64_t position = access.offset + linearize(indices, access.strides);
    int64_t step = sizes.empty() ? 0 : access.strides.back();
    for (unsigned lane = 0, end = getRunLength(); lane < end; ++lane)
      fn(lane, position + lane * step);
  }

  void advance() {
    int64_t step = getRunLength();
    for (size_t dim = sizes.size(); dim-- > 0; step = 1) {
      if ((indices[dim] += step) < sizes[dim])
        return;
      indices[dim] = 0;
    }
    done = true;
  }

private:
  SmallVector<int64_t> sizes, indices;
  bool done;
};
} // namespace

static LinearForm getSliceAccess(ArrayRef<int64_t> shape,
                                 ArrayRef<int64_t> offsets = {},
                                 ArrayRef<int64_t> steps = {}) {
  LinearForm access{0, computeStrides(shape)};
  if (!offsets.empty())
    access.offset = linearize(offsets, access.strides);
  if (!steps.empty())
    access.strides = computeElementwiseMul(access.strides, steps);
  return access;
}

static std::optional<LinearForm> getAccess(AffineMap map,
                                           ArrayRef<int64_t> shape) {
  return getLinearForm(map, computeStrides(shape));
}

static void copy(const ConstantReader &from, const LinearForm &read,
                 ConstantWriter &to, const LinearForm &write,
                 ArrayRef<int64_t> sizes) {
  int64_t words[Evaluator::kLanes];
  for (Cursor cursor(sizes); cursor; cursor.advance()) {
    cursor.forEach(read, [&](int lane, int64_t at) { words[lane] = from[at]; });
    cursor.forEach(write,
                   [&](int lane, int64_t at) { to.set(at, words[lane]); });
  }
}

/// Copies all of `from` into `to`, which has the shape `shape`, at `offsets`.
static void insert(const ConstantReader &from, ConstantWriter &to,
                   ArrayRef<int64_t> shape, ArrayRef<int64_t> offsets = {}) {
  ArrayRef<int64_t> sizes = from.getType().getShape();
  copy(from, getSliceAccess(sizes), to, getSliceAccess(shape, offsets), sizes);
}

static int64_t countStored(const ConstantReader &constant) {
  return constant.isSplat() ? 1 : constant.getType().getNumElements();
}

static bool mayStore(ShapedType type, int64_t sourceElements) {
  return type.getNumElements() > 0 &&
         type.getNumElements() <= std::max(sourceElements, kSmallElements);
}

static LogicalResult replaceByConstant(PatternRewriter &rewriter, Operation *op,
                                       const ConstantWriter &result) {
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, result.finish());
  return success();
}

/// Returns the scalar that a fill stores, or null.
static Value getFillValue(Value tensor) {
  auto result = dyn_cast<OpResult>(tensor);
  auto fill = tensor.getDefiningOp<linalg::GenericOp>();
  if (!fill || fill.getNumReductionLoops() ||
      !fill.getIndexingMapMatchingResult(result).isPermutation())
    return nullptr;
  Value value =
      fill.getBody()->getTerminator()->getOperand(result.getResultNumber());
  return value.getParentRegion() == &fill.getRegion() ? nullptr : value;
}

/// Returns the word of a constant or a fill that holds one value throughout.
static std::optional<int64_t> getUniformWord(Value tensor) {
  if (Value filled = getFillValue(tensor))
    return getConstantWord(filled);
  std::optional<ConstantReader> constant = ConstantReader::get(tensor);
  if (constant && constant->isSplat())
    return (*constant)[0];
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

static LogicalResult foldExtractSlice(tensor::ExtractSliceOp op,
                                      PatternRewriter &rewriter) {
  std::optional<ConstantReader> source = ConstantReader::get(op.getSource());
  if (!source || source->isSplat() || op->getNumOperands() > 1)
    return rewriter.notifyMatchFailure(op, "not a fixed slice of a constant");
  ConstantWriter result(op.getType());
  copy(*source,
       getSliceAccess(op.getSourceType().getShape(), op.getStaticOffsets(),
                      op.getStaticStrides()),
       result, getSliceAccess(op.getStaticSizes()), op.getStaticSizes());
  return replaceByConstant(rewriter, op, result);
}

static LogicalResult foldPad(tensor::PadOp op, PatternRewriter &rewriter) {
  std::optional<ConstantReader> source = ConstantReader::get(op.getSource());
  Value padding = op.getConstantPaddingValue();
  std::optional<int64_t> word =
      padding ? getConstantWord(padding) : std::nullopt;
  if (!source || !word || op->getNumOperands() > 1 ||
      !mayStore(op.getType(), kMaxGrowth * countStored(*source)))
    return rewriter.notifyMatchFailure(op, "not a small, constant pad");
  ConstantWriter result(op.getType());
  result.fill(*word);
  insert(*source, result, op.getType().getShape(), op.getStaticLow());
  return replaceByConstant(rewriter, op, result);
}

static LogicalResult foldConcat(tensor::ConcatOp op,
                                PatternRewriter &rewriter) {
  SmallVector<ConstantReader> parts;
  int64_t stored = 0;
  for (Value input : op.getInputs()) {
    std::optional<ConstantReader> part = ConstantReader::get(input);
    if (!part)
      return rewriter.notifyMatchFailure(op, "a part is not constant");
    parts.push_back(*part);
    stored += countStored(*part);
  }
  if (!mayStore(op.getType(), kMaxGrowth * stored))
    return rewriter.notifyMatchFailure(op, "mostly a fill");
  ConstantWriter result(op.getType());
  SmallVector<int64_t> offsets(op.getRank());
  for (const ConstantReader &part : parts) {
    insert(part, result, op.getType().getShape(), offsets);
    offsets[op.getDim()] += part.getType().getDimSize(op.getDim());
  }
  return replaceByConstant(rewriter, op, result);
}

//===----------------------------------------------------------------------===//
// Generics
//===----------------------------------------------------------------------===//

namespace {
/// A generic whose body reads constants only, ready to run.
class ConstantGeneric {
public:
  static std::optional<ConstantGeneric> match(linalg::GenericOp op);
  ConstantWriter run();

private:
  /// An input of the body: an element of a constant, or else a loop index.
  struct Source {
    std::optional<ConstantReader> constant;
    LinearForm access;
  };

  linalg::GenericOp op;
  SmallVector<Source, 2> sources;
  LinearForm output;
  std::optional<Evaluator> body;
};
} // namespace

std::optional<ConstantGeneric> ConstantGeneric::match(linalg::GenericOp op) {
  if (op.getNumResults() != 1)
    return std::nullopt;
  auto type = cast<ShapedType>(op.getType(0));
  OpOperand *init = op.getDpsInitOperand(0);
  AffineMap outputMap = op.getMatchingIndexingMap(init);
  if (!ConstantWriter::supports(type.getElementType()) ||
      !outputMap.isProjectedPermutation() ||
      (op.payloadUsesValueFromOperand(init) && !getUniformWord(init->get()) &&
       !ConstantReader::get(init->get())))
    return std::nullopt;

  ConstantGeneric generic;
  generic.op = op;
  generic.output = *getAccess(outputMap, type.getShape());
  SmallVector<Value> inputs;
  int64_t stored = 0;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!op.payloadUsesValueFromOperand(input))
      continue;
    std::optional<ConstantReader> constant = ConstantReader::get(input->get());
    std::optional<LinearForm> access =
        getAccess(op.getMatchingIndexingMap(input), op.getShape(input));
    if (!constant || !access)
      return std::nullopt;
    stored = std::max(stored, countStored(*constant));
    inputs.push_back(op.getMatchingBlockArgument(input));
    generic.sources.push_back({constant, *access});
  }
  for (auto index : op.getBody()->getOps<linalg::IndexOp>()) {
    LinearForm access{0, SmallVector<int64_t>(op.getNumLoops())};
    access.strides[index.getDim()] = 1;
    inputs.push_back(index);
    generic.sources.push_back({std::nullopt, access});
  }
  for (auto extract : op.getBody()->getOps<tensor::ExtractOp>())
    if (auto table = ConstantReader::get(extract.getTensor()))
      stored = std::max(stored, countStored(*table));
  inputs.push_back(op.getMatchingBlockArgument(init));

  // A broadcast is left for its reader to fuse, however small it is.
  bool isBroadcast = op.getNumReductionLoops() == 0 &&
                     op.getBody()->without_terminator().empty();
  if (!mayStore(type, stored) ||
      (isBroadcast && (stored < type.getNumElements())))
    return std::nullopt;
  uint64_t iterations = 1;
  for (uint64_t size : op.getStaticLoopRanges())
    iterations = llvm::SaturatingMultiply(iterations, size);
  generic.body =
      Evaluator::compile(inputs, op.getBody()->getTerminator()->getOperands());
  if (!generic.body || iterations > kMaxFoldedIterations)
    return std::nullopt;
  return generic;
}

ConstantWriter ConstantGeneric::run() {
  auto type = cast<ShapedType>(op.getType(0));
  ConstantWriter result(type);
  OpOperand *init = op.getDpsInitOperand(0);
  bool accumulates = op.payloadUsesValueFromOperand(init);
  if (std::optional<int64_t> word = getUniformWord(init->get()))
    result.fill(*word);
  else if (auto start = ConstantReader::get(init->get()))
    insert(*start, result, type.getShape());

  // Lanes must be different elements of the result, so the longest such loop
  // goes innermost. The others keep their order, and so do float sums.
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  std::optional<size_t> inner;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (output.strides[dim] &&
        (!inner || size >= std::min<int64_t>(sizes[*inner], 32)))
      inner = dim;
  auto moveInnermost = [&](SmallVector<int64_t> &perLoop, int64_t neutral) {
    perLoop.push_back(neutral);
    if (inner)
      std::swap(perLoop[*inner], perLoop.back());
  };
  moveInnermost(sizes, 1);
  moveInnermost(output.strides, 0);
  for (Source &source : sources)
    moveInnermost(source.access.strides, 0);

  for (Cursor cursor(sizes); cursor; cursor.advance()) {
    for (size_t index : llvm::seq(sources.size())) {
      const Source &source = sources[index];
      int64_t *lanes = body->getInputLanes(index);
      cursor.forEach(source.access, [&](int lane, int64_t at) {
        lanes[lane] = source.constant ? (*source.constant)[at] : at;
      });
    }
    int64_t *sums = body->getInputLanes(sources.size());
    if (accumulates)
      cursor.forEach(
          output, [&](int lane, int64_t at) { sums[lane] = result.get(at); });
    body->runLanes(cursor.getRunLength());
    const int64_t *words = body->getResultLanes();
    cursor.forEach(output,
                   [&](int lane, int64_t at) { result.set(at, words[lane]); });
  }
  return result;
}

static LogicalResult foldGeneric(linalg::GenericOp op,
                                 PatternRewriter &rewriter) {
  if (op.getNumResults() == 1 && getFillValue(op.getResult(0)) &&
      op.getNumLoops())
    return rewriter.notifyMatchFailure(op, "a fill is never stored");
  std::optional<ConstantGeneric> generic = ConstantGeneric::match(op);
  if (!generic)
    return rewriter.notifyMatchFailure(op, "not constant, or too large");
  return replaceByConstant(rewriter, op, generic->run());
}

static LogicalResult inlineUniformInputs(linalg::GenericOp op,
                                         PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    BlockArgument argument = op.getMatchingBlockArgument(input);
    // A contraction is recognised by its two tensors.
    if (argument.use_empty() ||
        (op.getNumReductionLoops() && op.getRank(input) > 0))
      continue;
    Value scalar =
        op.isScalar(input) ? input->get() : getFillValue(input->get());
    if (std::optional<int64_t> word = getUniformWord(input->get()))
      scalar = arith::ConstantOp::create(
          rewriter, op.getLoc(), getWordAttr(argument.getType(), *word));
    if (!scalar)
      continue;
    rewriter.replaceAllUsesWith(argument, scalar);
    changed = true;
  }
  if (changed)
    rewriter.modifyOpInPlace(op, [] {});
  return success(changed);
}

/// A result starts from a fill, not from a stored splat, and from nothing if
/// the body overwrites all of it.
static LogicalResult simplifyInits(linalg::GenericOp op,
                                   PatternRewriter &rewriter) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    auto type = cast<RankedTensorType>(init.get().getType());
    std::optional<ConstantReader> constant = ConstantReader::get(init.get());
    Value start;
    if (!op.payloadUsesValueFromOperand(&init)) {
      if (!init.get().getDefiningOp<tensor::EmptyOp>() &&
          op.getMatchingIndexingMap(&init).isPermutation())
        start = tensor::EmptyOp::create(rewriter, op.getLoc(), type.getShape(),
                                        type.getElementType());
    } else if (constant && constant->isSplat() && type.getRank() > 0) {
      Value scalar = arith::ConstantOp::create(
          rewriter, op.getLoc(),
          getWordAttr(type.getElementType(), (*constant)[0]));
      start = createElementwise(rewriter, op.getLoc(), type, {},
                                [&](OpBuilder &, ValueRange) { return scalar; })
                  .getResult(0);
    }
    if (start) {
      rewriter.modifyOpInPlace(op, [&] { init.set(start); });
      return success();
    }
  }
  return failure();
}

/// A reshape or slice of a fill is a smaller or equal fill.
template <typename View>
static LogicalResult foldViewOfFill(View op, PatternRewriter &rewriter) {
  Value scalar = getFillValue(op->getOperand(0));
  if (!scalar)
    return rewriter.notifyMatchFailure(op, "not of a fill");
  rewriter.replaceOp(
      op, createElementwise(rewriter, op->getOperand(0).getLoc(),
                            op.getResultType(), {},
                            [&](OpBuilder &, ValueRange) { return scalar; }));
  return success();
}

static LogicalResult foldRequantize(RequantizeOp op,
                                    PatternRewriter &rewriter) {
  // The rounding terms alone never reach a unit.
  if (getConstantWord(op.getValue()) == 0) {
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, getWordAttr(op.getType(), 0));
    return success();
  }
  if (!llvm::all_of(op.getOperands(), [](Value operand) {
        return getConstantWord(operand).has_value();
      }))
    return rewriter.notifyMatchFailure(op, "an operand is not constant");
  int64_t word = Evaluator::compile({}, op.getResult())->run({});
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, getWordAttr(op.getType(), word));
  return success();
}

/// Upstream leaves this one to LLVM, which cannot fold the ops of P after it.
static LogicalResult foldShiftOfZero(arith::ShLIOp op,
                                     PatternRewriter &rewriter) {
  if (getConstantWord(op.getLhs()) != 0)
    return rewriter.notifyMatchFailure(op, "not of zero");
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

/// A contraction whose epilogue ignores the sum is a fill.
static LogicalResult foldUnusedSums(ConvOp op, PatternRewriter &rewriter) {
  Value yielded = op.getEpilogue().front().getTerminator()->getOperand(0);
  std::optional<int64_t> word = getConstantWord(yielded);
  if (!word || op->getNumResults() != 1 ||
      !op.getOutput().getDefiningOp<tensor::EmptyOp>())
    return rewriter.notifyMatchFailure(op, "its results differ");
  Value scalar = arith::ConstantOp::create(
      rewriter, op.getLoc(), getWordAttr(yielded.getType(), *word));
  rewriter.replaceOp(
      op, createElementwise(rewriter, op.getLoc(),
                            cast<RankedTensorType>(op->getResultTypes()[0]), {},
                            [&](OpBuilder &, ValueRange) { return scalar; }));
  return success();
}

namespace {
struct FoldConstants : rvp::impl::FoldConstantsBase<FoldConstants> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(foldGeneric).add(foldExtractSlice).add(foldPad);
    patterns.add(foldRequantize).add(foldShiftOfZero).add(foldUnusedSums);
    patterns.add(foldConcat).add(inlineUniformInputs).add(simplifyInits);
    patterns.add(foldViewOfFill<tensor::CollapseShapeOp>)
        .add(foldViewOfFill<tensor::ExpandShapeOp>)
        .add(foldViewOfFill<tensor::ExtractSliceOp>);
    linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
