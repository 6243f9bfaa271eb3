//===- FactorRewrites.cpp - Narrow factors for a sum ----------------------===//

#include "FactorRewrites.h"

#include "ContractionMatcher.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;
using linalg::GenericOp;

constexpr unsigned kMaxWideningOps = 8;
/// A shorter sum loses more to its conversions than lanes gain.
constexpr int64_t kLeastWidenedTerms = 16;

static unsigned getBits(Value value) {
  return getWordWidth(getElementTypeOrSelf(value));
}

static int64_t countElements(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements();
}

/// Returns the inputs of `op` that `value` in its body is computed from.
static SmallVector<OpOperand *> getSources(GenericOp op, Value value) {
  SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i)
    if (Operation *def = needed[i].getDefiningOp();
        def && def->getBlock() == op.getBody())
      needed.insert_range(def->getOperands());
  return llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *in) {
    return needed.contains(op.getMatchingBlockArgument(in));
  });
}

/// Computes `value` of the body of `op` from `elements` of its `sources`.
static Value recompute(OpBuilder &builder, GenericOp op, Value value,
                       ArrayRef<OpOperand *> sources, ValueRange elements) {
  IRMapping mapping;
  for (auto [source, element] : llvm::zip(sources, elements))
    mapping.map(op.getMatchingBlockArgument(source), element);
  for (Operation &inner : op.getBody()->without_terminator())
    if (llvm::all_of(inner.getOperands(), [&](Value operand) {
          return operand.getParentBlock() != op.getBody() ||
                 mapping.contains(operand);
        }))
      builder.clone(inner, mapping);
  return mapping.lookupOrDefault(value);
}

/// Erases what the body of `op` no longer needs, and the inputs for that.
static GenericOp prune(RewriterBase &rewriter, GenericOp op) {
  eraseDeadOps(*op.getBody());
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto type = dyn_cast<RankedTensorType>(input->get().getType());
    rewriter.setInsertionPoint(op);
    if (type && !op.payloadUsesValueFromOperand(input))
      input->set(
          tensor::EmptyOp::create(rewriter, op.getLoc(), type, ValueRange()));
  }
  return op;
}

Reductions rvp::fuseProduct(RewriterBase &rewriter, GenericOp op) {
  if (!getTerm(op))
    return {};
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto producer = input->get().getDefiningOp<GenericOp>();
    if (!isElementwise(producer) || !producer->hasOneUse() ||
        producer->getBlock() != op->getBlock() ||
        !op.getMatchingIndexingMap(input).isPermutation())
      continue;
    Block &body = *producer.getBody();
    bool isProduct =
        getBits(input->get()) >= 16 && producer.getNumDpsInputs() == 2 &&
        llvm::hasSingleElement(body.getOps<arith::MulIOp>()) &&
        llvm::all_of(
            body.without_terminator(),
            llvm::IsaPred<arith::ExtSIOp, arith::ExtUIOp, arith::MulIOp,
                          arith::AddIOp, arith::SubIOp>);
    bool spreads = llvm::any_of(producer.getInputs(), [&](Value part) {
      return isa<TensorType>(part.getType()) &&
             countElements(part) < countElements(input->get());
    });
    bool isBroadcast =
        spreads && producer.getNumDpsInputs() == 1 &&
        producer.getIndexingMapsArray().front().isProjectedPermutation(true) &&
        llvm::all_of(body.without_terminator(),
                     llvm::IsaPred<arith::ExtSIOp, arith::ExtUIOp>);
    Value element = op.getMatchingBlockArgument(input);
    bool isFactorOnly = !op.getBody()->getOps<arith::MulIOp>().empty();
    bool widensBroadcast =
        producer.getNumDpsInputs() == 1 &&
        isGather(producer.getInputs()[0].getDefiningOp<GenericOp>()) &&
        llvm::all_of(body.without_terminator(),
                     llvm::IsaPred<arith::ExtSIOp, arith::ExtUIOp>);
    if (element.use_empty() ||
        !((isProduct && !isFactorOnly) || isBroadcast || widensBroadcast) ||
        !linalg::areElementwiseOpsFusable(input))
      continue;
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::ElementwiseOpFusionResult> fused =
        linalg::fuseElementwiseOps(rewriter, input);
    if (failed(fused))
      continue;
    recordFusion(producer, op);
    rewriter.replaceOp(op, fused->fusedOp->getResults().back());
    rewriter.eraseOp(producer);
    return {cast<GenericOp>(fused->fusedOp)};
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Operands that were widened first
//===----------------------------------------------------------------------===//

namespace {
/// A tensor as `extend(narrow) - zeroPoint`.
struct Widened {
  unsigned bits = 0;
  bool isUnsigned = false;
  int64_t zeroPoint = 0;
  /// Builds the narrow tensor.
  std::function<Value(OpBuilder &)> build;

  int64_t read(int64_t word) const {
    return (isUnsigned ? word & int64_t(llvm::maxUIntN(bits)) : word) -
           zeroPoint;
  }
};
} // namespace

static std::optional<Widened> trace(Value tensor, unsigned depth = 0);

static std::optional<Widened> traceConstant(Value tensor) {
  std::optional<ConstantReader> reader = ConstantReader::get(tensor);
  if (!reader)
    return std::nullopt;
  Interval range;
  for (int64_t i = 0; i < countElements(tensor); ++i)
    range = {std::min(range.min, (*reader)[i]),
             std::max(range.max, (*reader)[i])};
  bool isUnsigned = !range.fits(8) && range.fitsUnsigned(8);
  unsigned bits = range.fits(8) || isUnsigned ? 8 : 16;
  if (!range.fits(16))
    return std::nullopt;
  return Widened{
      bits, isUnsigned, 0, [=](OpBuilder &b) -> Value {
        ConstantWriter writer(reader->getType().clone(b.getIntegerType(bits)));
        for (int64_t i = 0; i < countElements(tensor); ++i)
          writer.set(i, (*reader)[i]);
        return arith::ConstantOp::create(b, tensor.getLoc(), writer.finish());
      }};
}

/// Tries the body of `op` on every value of the narrow tensor behind it.
static std::optional<Widened> traceGeneric(GenericOp op, unsigned depth) {
  if (!isElementwise(op) || op.getNumDpsInputs() != 1 ||
      op.isScalar(op.getDpsInputOperand(0)))
    return std::nullopt;
  std::optional<Evaluator> body = Evaluator::compile(
      op.getRegionInputArgs(), op.getBody()->getTerminator()->getOperands());
  std::optional<Widened> inner =
      body ? trace(op.getInputs().front(), depth + 1) : std::nullopt;
  if (!inner)
    return std::nullopt;
  AffineMap map = op.getIndexingMapsArray().front().compose(
      inversePermutation(op.getIndexingMapsArray().back()));
  Widened outer = *inner;
  outer.zeroPoint = -body->run(inner->read(0));
  outer.build = [=](OpBuilder &b) {
    recordFusion(op, &*b.getInsertionPoint());
    return createGather(b, op->getLoc(), {inner->build(b), map},
                        getShapeOf(op->getResult(0)));
  };
  Interval words = Interval::ofWidth(inner->bits);
  for (bool isUnsigned : {false, true}) {
    outer.isUnsigned = isUnsigned;
    if (llvm::isInt<18>(outer.zeroPoint) &&
        llvm::all_of(llvm::seq_inclusive(words.min, words.max), [&](int64_t x) {
          return body->run(inner->read(x)) == outer.read(x);
        }))
      return outer;
  }
  return std::nullopt;
}

/// Looks through a reshape, a slice or a pad.
static std::optional<Widened> traceView(Operation *op, unsigned depth) {
  std::optional<Widened> inner = trace(op->getOperand(0), depth + 1);
  if (!inner)
    return std::nullopt;
  int64_t word = 0;
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (pad) {
    Value padding = pad.getConstantPaddingValue();
    std::optional<int64_t> value =
        padding ? getConstantWord(padding) : std::nullopt;
    if (!value || !llvm::isInt<32>(*value))
      return std::nullopt;
    word = llvm::SignExtend64(*value + inner->zeroPoint, inner->bits);
    if (inner->read(word) != *value)
      return std::nullopt;
  }
  Widened outer = *inner;
  outer.build = [=](OpBuilder &b) mutable -> Value {
    Type element = b.getIntegerType(inner->bits);
    Type type = cast<ShapedType>(op->getResult(0).getType()).clone(element);
    SmallVector<Value> operands(op->getOperands());
    operands.front() = inner->build(b);
    if (!pad)
      return clone(b, op, type, operands)->getResult(0);
    recordFusion(op, &*b.getInsertionPoint());
    return tensor::PadOp::create(
        b, op->getLoc(), type, operands.front(), pad.getMixedLowPad(),
        pad.getMixedHighPad(),
        ScalarBuilder(op->getLoc(), b).constant(element, word));
  };
  return outer;
}

static std::optional<Widened> trace(Value tensor, unsigned depth) {
  if (!isa<TensorType>(tensor.getType()) ||
      !getElementTypeOrSelf(tensor).isInteger())
    return std::nullopt;
  unsigned bits = getBits(tensor);
  Operation *op = tensor.getDefiningOp();
  std::optional<Widened> found;
  if (op && bits > 8 && depth < kMaxWideningOps) {
    if (auto generic = dyn_cast<GenericOp>(op))
      found = traceGeneric(generic, depth);
    else if (isReshape(op) || isa<tensor::PadOp, tensor::ExtractSliceOp>(op))
      found = traceView(op, depth);
    else
      found = traceConstant(tensor);
  }
  if (found && found->bits < bits)
    return found;
  if (bits != 8 && bits != 16)
    return std::nullopt;
  return Widened{bits, false, 0, [=](OpBuilder &) { return tensor; }};
}

Reductions rvp::narrowOperands(RewriterBase &rewriter, GenericOp op) {
  Value term = getTerm(op);
  SmallVector<OpOperand *> sources;
  if (term)
    sources = getSources(op, term);
  SmallVector<Widened> traced;
  for (OpOperand *source : sources) {
    std::optional<Widened> found = trace(source->get());
    if (!found)
      return {};
    traced.push_back(*found);
  }
  // Beside true halfwords, bytes are of most use as halfwords.
  bool hasHalfwords =
      llvm::any_of(traced, [](const Widened &w) { return w.bits == 16; });
  bool changed = false;
  for (auto [source, widened] : llvm::zip_equal(sources, traced)) {
    unsigned bits = getBits(source->get());
    if (bits == widened.bits || (bits == 16 && hasHalfwords))
      continue;
    rewriter.setInsertionPoint(op);
    source->set(widened.build(rewriter));
    BlockArgument element = op.getMatchingBlockArgument(source);
    Type wide = element.getType();
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(element.getUses()));
    element.setType(rewriter.getIntegerType(widened.bits));
    ScalarBuilder b(&op.getBody()->front());
    Value value = b.apply<arith::SubIOp>(
        b.convert(element, wide, widened.isUnsigned), widened.zeroPoint);
    for (OpOperand *use : uses)
      use->set(value);
    changed = true;
  }
  return changed ? Reductions{op} : Reductions();
}

//===----------------------------------------------------------------------===//
// Factors that the body computes
//===----------------------------------------------------------------------===//

/// Returns the factors of `term`, which is its own if it is no product.
static SmallVector<Value, 2> getFactors(Value term) {
  auto widening = term.getDefiningOp<arith::ExtSIOp>();
  if (auto product =
          (widening ? widening.getIn() : term).getDefiningOp<arith::MulIOp>())
    return product.getOperands();
  return {term};
}

/// Returns the map from the dimensions of `main` to those of `other`, or null.
static AffineMap getRelativeMap(AffineMap main, AffineMap other) {
  SmallVector<AffineExpr> results;
  for (AffineExpr expr : other.getResults()) {
    const AffineExpr *found = llvm::find(main.getResults(), expr);
    if (found == main.getResults().end() && !isa<AffineConstantExpr>(expr))
      return {};
    results.push_back(isa<AffineConstantExpr>(expr)
                          ? expr
                          : getAffineDimExpr(found - main.getResults().begin(),
                                             main.getContext()));
  }
  return AffineMap::get(main.getNumResults(), 0, results, main.getContext());
}

/// Stores `core` of the body of `op` in a tensor of its own, if that pays.
static bool outline(RewriterBase &rewriter, GenericOp op, Value core) {
  Interval range = IntegerRanges().get(core);
  bool isUnsigned = !range.fits(8) && range.fitsUnsigned(8);
  SmallVector<OpOperand *> sources = getSources(op, core);
  if (!range.fits(16) || getBits(core) < 8 || sources.empty() ||
      llvm::any_of(sources, [&](OpOperand *in) { return op.isScalar(in); }))
    return false;
  OpOperand *main = *llvm::max_element(sources, [](auto *a, auto *b) {
    return countElements(a->get()) < countElements(b->get());
  });
  Value origin = main->get();
  while (isReshape(origin.getDefiningOp()))
    origin = origin.getDefiningOp()->getOperand(0);
  bool followsSum = origin.getDefiningOp<ConvOp>() && getBits(origin) >= 32;
  if (!followsSum &&
      (!getTerm(op) || 2 * countElements(main->get()) >
                           computeProduct(op.getStaticLoopRanges())))
    return false;

  AffineMap mainMap = op.getMatchingIndexingMap(main);
  SmallVector<Indexed> inputs;
  for (OpOperand *source : sources) {
    AffineMap map =
        source == main
            ? rewriter.getMultiDimIdentityMap(mainMap.getNumResults())
            : getRelativeMap(mainMap, op.getMatchingIndexingMap(source));
    if (!map || !llvm::all_of(llvm::enumerate(map.getResults()), [&](auto it) {
          auto dim = dyn_cast<AffineDimExpr>(it.value());
          return !dim || op.getShape(main)[dim.getPosition()] ==
                             op.getShape(source)[it.index()];
        }))
      return false;
    inputs.push_back({source->get(), map});
  }
  // It belongs to the layer of the last op that it needs.
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(op.getRegion(), needed);
  for (const Indexed &input : inputs)
    needed.insert(input.value);
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  for (Operation *at = op->getPrevNode(); at && followsSum;
       at = at->getPrevNode())
    if (llvm::any_of(at->getResults(),
                     [&](Value v) { return needed.contains(v); })) {
      rewriter.setInsertionPointAfter(at);
      loc = at->getLoc();
      break;
    }
  Type narrow = rewriter.getIntegerType(range.fits(8) || isUnsigned ? 8 : 16);
  Value empty =
      tensor::EmptyOp::create(rewriter, loc, op.getShape(main), narrow);
  Value stored = createGeneric(
      rewriter, loc, inputs,
      {empty, rewriter.getMultiDimIdentityMap(mainMap.getNumResults())},
      [&](OpBuilder &b, ValueRange elements) {
        return ScalarBuilder(loc, b).convert(
            recompute(b, op, core, sources, elements), narrow);
      });
  eraseDeadOps(*stored.getDefiningOp<GenericOp>().getBody());

  unsigned position = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position, mainMap);
  op.getInputsMutable().append(stored);
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  Value element = op.getBody()->insertArgument(position, narrow, loc);
  core.replaceAllUsesWith(ScalarBuilder(&op.getBody()->front())
                              .convert(element, core.getType(), isUnsigned));
  return true;
}

Reductions rvp::outlineFactor(RewriterBase &rewriter, GenericOp op) {
  Value term = getTerm(op, /*allowsExtremum=*/true);
  if (!term)
    return {};
  for (Value core : getFactors(term)) {
    // The matcher takes extensions and zero points as they are.
    for (Operation *def = core.getDefiningOp();
         isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(def) ||
         (isa_and_present<arith::AddIOp, arith::SubIOp>(def) &&
          getConstantWord(def->getOperand(1)));
         def = core.getDefiningOp())
      core = def->getOperand(0);
    if (core.getDefiningOp() && core.getParentBlock() == op.getBody() &&
        outline(rewriter, op, core))
      return {prune(rewriter, op)};
  }
  return {};
}

Reductions rvp::widenSum(RewriterBase &rewriter, GenericOp op) {
  Value term = getTerm(op);
  if (!term || getBits(term) != 16 ||
      computeProduct(op.getStaticLoopRanges()) <
          kLeastWidenedTerms * countElements(op.getResult(0)) ||
      !llvm::all_of(getSources(op, term),
                    [](OpOperand *in) { return getBits(in->get()) == 8; }))
    return {};
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Type word = rewriter.getI32Type();
  auto convert = [&](Value tensor, Type element) {
    return createElementwise(
               rewriter, loc,
               cast<RankedTensorType>(tensor.getType()).clone(element), tensor,
               [&](OpBuilder &b, ValueRange in) {
                 return ScalarBuilder(loc, b).convert(in[0], element);
               })
        .getResult(0);
  };
  SmallVector<OpOperand *> sources = getSources(op, term);
  SmallVector<Indexed> inputs;
  for (OpOperand *source : sources)
    inputs.push_back({source->get(), op.getMatchingIndexingMap(source)});
  Value sums = createGeneric(
      rewriter, loc, inputs,
      {convert(op.getDpsInits().front(), word),
       op.getIndexingMapsArray().back()},
      [&](OpBuilder &nested, ValueRange in) {
        ScalarBuilder b(loc, nested);
        return b.apply<arith::AddIOp>(
            in.back(), b.convert(recompute(b, op, term, sources, in), word));
      },
      op.getStaticLoopRanges());
  rewriter.replaceOp(op, convert(sums, term.getType()));
  return {sums.getDefiningOp<GenericOp>()};
}

/// Returns the sum of `factor` over the reductions of `op`, and where each
/// result of `op` finds its own.
static Indexed buildSum(RewriterBase &rewriter, GenericOp op, Value factor) {
  SmallVector<OpOperand *> sources = getSources(op, factor);
  AffineMap output = op.getIndexingMapsArray().back();
  SmallVector<int64_t> all = op.getStaticLoopRanges(), extents, shape;
  llvm::SmallBitVector unused(all.size());
  SmallVector<AffineExpr> kept;
  for (auto [loop, extent] : llvm::enumerate(all)) {
    bool isParallel = output.isFunctionOfDim(loop);
    unused[loop] =
        isParallel && llvm::none_of(sources, [&, loop = loop](auto *in) {
          return op.getMatchingIndexingMap(in).isFunctionOfDim(loop);
        });
    if (unused[loop])
      continue;
    extents.push_back(extent);
    if (isParallel) {
      kept.push_back(rewriter.getAffineDimExpr(loop));
      shape.push_back(extent);
    }
  }
  SmallVector<Indexed> inputs;
  for (OpOperand *source : sources)
    inputs.push_back({source->get(),
                      compressDims(op.getMatchingIndexingMap(source), unused)});
  AffineMap map = AffineMap::get(all.size(), 0, kept, op.getContext());
  Value zeros = arith::ConstantOp::create(
      rewriter, op.getLoc(),
      rewriter.getZeroAttr(RankedTensorType::get(shape, factor.getType())));
  Value sum = createGeneric(
      rewriter, op.getLoc(), inputs, {zeros, compressDims(map, unused)},
      [&](OpBuilder &b, ValueRange in) {
        return arith::AddIOp::create(b, op.getLoc(), in.back(),
                                     recompute(b, op, factor, sources, in));
      },
      extents);
  eraseDeadOps(*sum.getDefiningOp<GenericOp>().getBody());
  return {sum, map};
}

/// Returns the number of terms in each sum of `op`, as a tensor of rank 0.
static Indexed countTerms(RewriterBase &rewriter, GenericOp op, Type element) {
  AffineMap output = op.getIndexingMapsArray().back();
  int64_t count = 1;
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
    count *= output.isFunctionOfDim(loop) ? 1 : extent;
  return {arith::ConstantOp::create(
              rewriter, op.getLoc(),
              DenseElementsAttr::get(RankedTensorType::get({}, element),
                                     Attribute(getWordAttr(element, count)))),
          AffineMap::get(op.getNumLoops(), 0, op.getContext())};
}

Reductions rvp::splitZeroPoint(RewriterBase &rewriter, GenericOp op) {
  Value term = getTerm(op);
  AffineMap output = op.getIndexingMapsArray().back();
  if (!term || !term.hasOneUse() || !output.isProjectedPermutation())
    return {};
  auto product = term.getDefiningOp<arith::MulIOp>();
  // A term that is no product is its own one factor.
  auto getFactor = [&](GenericOp of, unsigned side) -> OpOperand & {
    return product ? getTerm(of).getDefiningOp()->getOpOperand(side)
                   : *getTerm(of).use_begin();
  };
  auto isPerOutput = [&](OpOperand *source) {
    return llvm::all_of(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
      return output.isFunctionOfDim(loop) ||
             !op.getMatchingIndexingMap(source).isFunctionOfDim(loop);
    });
  };
  for (unsigned side : llvm::seq(product ? 2U : 1U)) {
    Operation *offset = getFactor(op, side).get().getDefiningOp();
    Value other = product ? product->getOperand(1 - side) : Value();
    if (!isa_and_present<arith::SubIOp, arith::AddIOp>(offset) ||
        other == offset->getResult(0))
      continue;
    Value plain = offset->getOperand(0), zero = offset->getOperand(1);
    SmallVector<OpOperand *> sources = getSources(op, zero);
    if (getConstantWord(zero) || !llvm::all_of(sources, isPerOutput) ||
        !plain.getDefiningOp() ||
        !isa<arith::ExtSIOp, arith::ExtUIOp>(plain.getDefiningOp()))
      continue;

    rewriter.setInsertionPoint(op);
    Location loc = op.getLoc();
    Indexed sum = other ? buildSum(rewriter, op, other)
                        : countTerms(rewriter, op, term.getType());
    auto rest = cast<GenericOp>(rewriter.clone(*op));
    OpOperand &factor = getFactor(rest, side);
    factor.set(factor.get().getDefiningOp()->getOperand(0));

    AffineMap loops = inverseAndBroadcastProjectedPermutation(output);
    AffineMap each = rewriter.getMultiDimIdentityMap(output.getNumResults());
    SmallVector<Indexed> inputs;
    for (OpOperand *source : sources)
      inputs.push_back(
          {source->get(), op.getMatchingIndexingMap(source).compose(loops)});
    inputs.append(
        {{sum.value, sum.map.compose(loops)}, {rest.getResult(0), each}});
    Value empty =
        tensor::EmptyOp::create(rewriter, loc, op.getType(0), ValueRange());
    Value result = createGeneric(
        rewriter, loc, inputs, {empty, each}, [&](OpBuilder &b, ValueRange in) {
          Value part = arith::MulIOp::create(
              b, loc, recompute(b, op, zero, sources, in), in[sources.size()]);
          return b
              .create(loc, offset->getName().getIdentifier(),
                      {in[sources.size() + 1], part}, part.getType())
              ->getResult(0);
        });
    rewriter.replaceOp(op, result);
    return {prune(rewriter, rest), sum.value.getDefiningOp<GenericOp>()};
  }
  return {};
}
