//===- ContractionRewrites.cpp - Brings more sums into the one form -------===//

#include "ContractionRewrites.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Shorter sums spend more on their two 64-bit results than the dots save.
constexpr int64_t kLeastSplitTaps = 8;
/// How often each element must be read for a copy of it to pay.
constexpr int64_t kLeastReuse = 4;

Value rvp::addShifted(RewriterBase &rewriter, Value high, unsigned shift,
                      Value low) {
  Location loc = high.getLoc();
  auto body = [&](OpBuilder &b, ValueRange args) -> Value {
    Value amount =
        arith::ConstantIntOp::create(b, loc, args[0].getType(), shift);
    return arith::AddIOp::create(
        b, loc, b.createOrFold<arith::ShLIOp>(loc, args[0], amount), args[1]);
  };
  return createElementwise(rewriter, loc,
                           cast<RankedTensorType>(high.getType()), {high, low},
                           body)
      .getResult(0);
}

linalg::GenericOp rvp::mergeBatches(RewriterBase &rewriter,
                                    linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return nullptr;
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  for (unsigned loop : parallel) {
    SmallVector<ReassociationIndices> pair{{loop, loop + 1}};
    if (!llvm::is_contained(parallel, loop + 1) ||
        !linalg::areDimSequencesPreserved(maps, pair))
      continue;
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::CollapseResult> merged =
        linalg::collapseOpIterationDims(op, pair, rewriter);
    if (failed(merged))
      continue;
    rewriter.replaceOp(op, merged->results);
    return cast<linalg::GenericOp>(merged->collapsedOp.getOperation());
  }
  return nullptr;
}

namespace {
enum Group : uint8_t { Batch, Rows, Columns, Depth, NumGroups };

/// The loops of a product, by the operands that they index.
struct Groups {
  static std::optional<Groups> get(linalg::GenericOp op);
  int64_t getSize(Group group) const {
    int64_t size = 1;
    for (unsigned loop : loops[group])
      size *= extents[loop];
    return size;
  }

  SmallVector<OpOperand *, 2> factors;
  SmallVector<int64_t> extents;
  std::array<SmallVector<unsigned>, NumGroups> loops;
};
} // namespace

std::optional<Groups> Groups::get(linalg::GenericOp op) {
  Groups groups;
  groups.extents = op.getStaticLoopRanges();
  for (OpOperand *input : op.getDpsInputOperands())
    if (op.payloadUsesValueFromOperand(input))
      groups.factors.push_back(input);
  if (groups.factors.size() != 2)
    return std::nullopt;
  AffineMap lhs = op.getMatchingIndexingMap(groups.factors[0]),
            rhs = op.getMatchingIndexingMap(groups.factors[1]),
            output = op.getIndexingMapsArray().back();
  if (!lhs.isProjectedPermutation() || !rhs.isProjectedPermutation() ||
      !output.isProjectedPermutation())
    return std::nullopt;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    bool inLhs = lhs.isFunctionOfDim(loop), inRhs = rhs.isFunctionOfDim(loop),
         inOutput = output.isFunctionOfDim(loop);
    if (inLhs + inRhs + inOutput < 2)
      return std::nullopt;
    Group side = inLhs ? Rows : Columns;
    groups.loops[!inOutput ? Depth : (inLhs && inRhs ? Batch : side)].push_back(
        loop);
  }
  return groups;
}

bool rvp::canRegroup(linalg::GenericOp op) {
  std::optional<Groups> groups = Groups::get(op);
  return groups &&
         llvm::any_of(groups->loops,
                      [](auto &all) { return all.size() > 1; }) &&
         std::max(groups->getSize(Rows), groups->getSize(Columns)) >=
             kLeastReuse &&
         groups->getSize(Depth) >= kLeastReuse;
}

linalg::GenericOp rvp::regroup(RewriterBase &rewriter, linalg::GenericOp op) {
  Groups groups = *Groups::get(op);
  MLIRContext *context = op.getContext();
  Location loc = op.getLoc();
  rewriter.setInsertionPoint(op);
  SmallVector<AffineExpr> digits(op.getNumLoops());
  for (auto [group, loops] : llvm::enumerate(groups.loops)) {
    AffineExpr rest = rewriter.getAffineDimExpr(group);
    for (unsigned loop : llvm::reverse(loops)) {
      digits[loop] = loop == loops.front() ? rest : rest % groups.extents[loop];
      rest = rest.floorDiv(groups.extents[loop]);
    }
  }
  // The loops of `wanted` in their order, and the sizes of those and of each.
  auto arrange = [&](ArrayRef<Group> wanted) {
    SmallVector<unsigned> order;
    SmallVector<int64_t> merged;
    for (Group group : wanted) {
      order.append(groups.loops[group]);
      merged.push_back(groups.getSize(group));
    }
    AffineMap map =
        AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), order, context);
    return std::tuple(map, map.compose(groups.extents), merged);
  };
  auto copy = [&](OpOperand *operand, ArrayRef<Group> wanted) -> Indexed {
    AffineMap own = op.getMatchingIndexingMap(operand);
    // Weights are packed in any order at no cost.
    if (op.isDpsInput(operand) && ConstantReader::get(operand->get()) &&
        !ConstantReader::get(
            groups.factors[operand == groups.factors[0]]->get()))
      return {operand->get(),
              own.replaceDimsAndSymbols(digits, {}, NumGroups, 0)};
    auto [order, shape, merged] = arrange(wanted);
    Value sorted = createGather(
        rewriter, loc,
        {operand->get(),
         own.compose(inverseAndBroadcastProjectedPermutation(order))},
        shape);
    return {createReshape(rewriter, loc, sorted, merged),
            AffineMap::getMultiDimMapWithTargets(
                NumGroups, SmallVector<unsigned>(wanted.begin(), wanted.end()),
                context)};
  };
  Indexed lhs = copy(groups.factors[0], {Batch, Rows, Depth});
  Indexed rhs = copy(groups.factors[1], {Batch, Columns, Depth});

  // The products start from zeros, unless the old start is the same all over.
  auto [order, shape, merged] = arrange({Batch, Rows, Columns});
  Value init = op.getDpsInits().front();
  Type element = getElementTypeOrSelf(init);
  auto fill = init.getDefiningOp<linalg::GenericOp>();
  TypedAttr start = rewriter.getZeroAttr(element);
  bool isUniform = isElementwise(fill) &&
                   matchPattern(fill.getBody()->getTerminator()->getOperand(0),
                                m_Constant(&start));
  Value first = arith::ConstantOp::create(
      rewriter, loc,
      DenseElementsAttr::get(RankedTensorType::get(merged, element), start));
  Value sums = createGeneric(
      rewriter, loc, {lhs, rhs},
      {first, rewriter.getMultiDimIdentityMap(NumGroups).dropResult(Depth)},
      [&](OpBuilder &b, ValueRange in) {
        SmallVector<Value> elements(op.getBody()->getNumArguments(), in.back());
        for (auto [factor, value] : llvm::zip(groups.factors, in))
          elements[factor->getOperandNumber()] = value;
        return cloneBody(b, op, elements);
      });
  Value result =
      createGather(rewriter, loc,
                   {createReshape(rewriter, loc, sums, shape),
                    order.compose(inverseAndBroadcastProjectedPermutation(
                        op.getIndexingMapsArray().back()))},
                   getShapeOf(init));
  rewriter.replaceOp(op, isUniform ? result
                                   : addShifted(rewriter, result, 0, init));
  return sums.getDefiningOp<linalg::GenericOp>();
}

linalg::GenericOp rvp::unfoldWindow(RewriterBase &rewriter,
                                    linalg::GenericOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto findLoop = [&](AffineExpr expr, bool isParallel) {
    return llvm::filter_to_vector(llvm::seq(op.getNumLoops()), [&](unsigned i) {
      return expr.isFunctionOfDim(i) &&
             maps.back().isFunctionOfDim(i) == isParallel;
    });
  };
  auto isWindow = [&](AffineExpr expr) {
    return findLoop(expr, true).size() == 1 &&
           findLoop(expr, false).size() == 1 &&
           getLinearForm(expr, op.getNumLoops());
  };
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap &map = maps[input->getOperandNumber()];
    ArrayRef<AffineExpr> dims = map.getResults();
    // A plain sum would gain nothing from reading a copy.
    if (llvm::count_if(dims, isWindow) != 3 ||
        op.getBody()->getOps<arith::MulIOp>().empty() ||
        llvm::count_if(op.getRegionInputArgs(),
                       [](Value in) { return !in.use_empty(); }) != 2)
      continue;
    size_t outer = llvm::find_if(dims, isWindow) - dims.begin();
    SmallVector<AffineExpr> results, from(dims.size());
    SmallVector<AffineExpr> loops(op.getNumLoops(),
                                  rewriter.getAffineConstantExpr(0));
    SmallVector<int64_t> shape;
    for (bool isParallel : {true, false}) {
      unsigned loop = findLoop(dims[outer], isParallel).front();
      loops[loop] = rewriter.getAffineDimExpr(shape.size());
      results.push_back(rewriter.getAffineDimExpr(loop));
      shape.push_back(extents[loop]);
      for (auto [dim, expr] : llvm::enumerate(dims)) {
        if (dim == outer || findLoop(expr, true).empty() == isParallel)
          continue;
        from[dim] = rewriter.getAffineDimExpr(shape.size());
        results.push_back(expr);
        shape.push_back(op.getShape(input)[dim]);
      }
    }
    from[outer] = dims[outer].replaceDims(loops);
    rewriter.setInsertionPoint(op);
    input->set(createGather(
        rewriter, op.getLoc(),
        {input->get(), AffineMap::get(shape.size(), 0, from, op.getContext())},
        shape));
    map = AffineMap::get(op.getNumLoops(), 0, results, op.getContext());
    op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));

    return op;
  }
  return nullptr;
}

SmallVector<linalg::GenericOp>
rvp::splitFilterBytes(RewriterBase &rewriter, linalg::GenericOp op,
                      const ContractionMatch &match) {
  if (!match.filter || match.filter->isUnsigned || match.filter->zeroPoint ||
      match.input.isUnsigned || match.input.operand == match.filter->operand ||
      llvm::product_of(ArrayRef(match.sizes).take_back(3)) < kLeastSplitTaps)
    return {};
  Value filter = match.filter->operand->get();
  unsigned position = match.filter->operand->getOperandNumber();
  Type byte = rewriter.getI8Type(), halfword = rewriter.getI16Type();
  if (getElementTypeOrSelf(filter) != halfword)
    return {};

  Location loc = op.getLoc();
  auto sums = cast<ShapedType>(op.getResult(0).getType());
  SmallVector<linalg::GenericOp> halves;
  for (bool isHigh : {true, false}) {
    rewriter.setInsertionPoint(op);
    auto takeByte = [&](OpBuilder &b, ValueRange args) -> Value {
      Value amount =
          arith::ConstantIntOp::create(b, loc, halfword, isHigh ? 8 : 0);
      return arith::TruncIOp::create(
          b, loc, byte, b.createOrFold<arith::ShRSIOp>(loc, args[0], amount));
    };
    Value bytes =
        createElementwise(rewriter, loc,
                          cast<RankedTensorType>(filter.getType()).clone(byte),
                          filter, takeByte)
            .getResult(0);
    Value init = op.getDpsInits().front();
    if (isHigh)
      init =
          arith::ConstantOp::create(rewriter, loc, rewriter.getZeroAttr(sums));
    auto half = cast<linalg::GenericOp>(rewriter.clone(*op));
    half->setOperand(position, bytes);
    half.setDpsInitOperand(0, init);

    BlockArgument weight = half.getBody()->getArgument(position);
    weight.setType(byte);
    rewriter.setInsertionPointToStart(half.getBody());
    Operation *wide =
        isHigh ? arith::ExtSIOp::create(rewriter, loc, halfword, weight)
                     .getOperation()
               : arith::ExtUIOp::create(rewriter, loc, halfword, weight);
    weight.replaceAllUsesExcept(wide->getResult(0), wide);
    halves.push_back(half);
  }
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, addShifted(rewriter, halves[0].getResult(0), 8,
                                    halves[1].getResult(0)));
  return halves;
}
