//===- FormContractions.cpp - Every integer contraction as one op ---------===//

#include "ContractionMatcher.h"
#include "ContractionRewrites.h"
#include "ContractionSums.h"
#include "EpilogueFusion.h"
#include "FactorRewrites.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_FORMCONTRACTIONS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Gives `op` the constant weights of `match` in [G, O, KY, KX, C] order, as
/// signed values.
static void setWeights(ConvOp op, const ContractionMatch &match) {
  ArrayRef<int64_t> shape = op.getSizes().drop_front(3);
  if (!match.filter) {
    auto type =
        RankedTensorType::get(shape, IntegerType::get(op.getContext(), 16));
    op.setWeightsAttr(DenseIntElementsAttr::get(type, int16_t(match.weight)));
    return;
  }
  ConstantReader reader = *ConstantReader::get(match.filter->operand->get());
  Type element = reader.getType().getElementType();
  // A weight's position is a sum of one term for each coordinate.
  SmallVector<int64_t> strides = computeStrides(reader.getType().getShape());
  auto locate = [&](size_t coordinate, int64_t index) {
    std::array<int64_t, 5> point{};
    point[coordinate] = index;
    return linearize(match.filterMap.compose(point), strides);
  };
  int64_t origin = locate(0, 0);
  std::array<SmallVector<int64_t>, 5> terms;
  for (auto [coordinate, size] : llvm::enumerate(shape))
    for (int64_t index = 0; index < size; ++index)
      terms[coordinate].push_back(locate(coordinate, index) - origin);
  int64_t flip =
      match.filter->isUnsigned ? -Interval::of(element, false).min : 0;

  ConstantWriter writer(RankedTensorType::get(shape, element));
  int64_t next = 0;
  for (int64_t g : terms[0])
    for (int64_t o : terms[1])
      for (int64_t y : terms[2])
        for (int64_t x : terms[3])
          for (int64_t c : terms[4])
            writer.set(next++, reader[origin + g + o + y + x + c] ^ flip);
  op.setWeightsAttr(cast<DenseIntElementsAttr>(writer.finish()));
  op.setFilterZeroPoint(match.filter->zeroPoint - flip);
}

/// Creates the op but for its bias and its epilogue.
static ConvOp createConv(RewriterBase &rewriter, linalg::GenericOp generic,
                         const ContractionMatch &match) {
  SmallVector<Location> locs;
  for (Operation *pad : match.pads)
    locs.push_back(pad->getLoc());
  locs.push_back(generic.getLoc());
  Location loc = rewriter.getFusedLoc(locs);
  auto type = cast<RankedTensorType>(generic.getResult(0).getType());

  bool isDynamic =
      match.filter && !ConstantReader::get(match.filter->operand->get());
  SmallVector<Value> operands{
      createReshape(rewriter, loc, match.source, match.sourceShape)};
  AffineMap filterMap = match.filterMap;
  if (isDynamic) {
    Value filter = match.filter->operand->get();
    if (!getLinearForm(filterMap, computeStrides(getShapeOf(filter)))) {
      filter = createGather(rewriter, loc, {filter, filterMap},
                            ArrayRef(match.sizes).take_back(5));
      filterMap = rewriter.getMultiDimIdentityMap(5);
    }
    operands.push_back(filter);
  }
  operands.push_back(tensor::EmptyOp::create(rewriter, loc, type.getShape(),
                                             type.getElementType()));
  auto op = ConvOp::create(rewriter, loc, TypeRange{type}, operands,
                           ArrayRef<NamedAttribute>());
  auto [rows, columns] = match.windows;
  op.setSizes(match.sizes);
  op.setInputSize({rows.inputs, columns.inputs});
  op.setStrides({rows.stride, columns.stride});
  op.setDilations({rows.dilation, columns.dilation});
  op.setPadding({rows.padding, columns.padding});
  op.setInputMap(match.inputMap);
  op.setOutputMap(match.outputMap);
  op.setInputUnsigned(match.input.isUnsigned);
  op.setInputZeroPoint(match.input.zeroPoint);
  op.setParametersAttr(rewriter.getArrayAttr({}));
  if (!isDynamic) {
    setWeights(op, match);
    return op;
  }
  op.setFilterMap(filterMap);
  op.setFilterUnsigned(match.filter->isUnsigned);
  op.setFilterZeroPoint(match.filter->zeroPoint);
  return op;
}

/// Makes `value` the zero point of `op`, so that padding with it adds nothing,
/// and moves the difference into `bias`.
static void moveZeroPoint(ConvOp op, int64_t value,
                          MutableArrayRef<int64_t> bias) {
  int64_t difference = value - op.getInputZeroPoint();
  op.setInputZeroPoint(value);
  ConvWeights weights(op);
  for (auto [channel, sum] : llvm::enumerate(bias))
    for (int64_t tap = 0; difference && tap < weights.getNumTaps(); ++tap)
      sum = int64_t(uint64_t(sum) +
                    uint64_t(difference * weights.get(int64_t(channel), tap)));
}

/// Gives `op` its bias, in 32 bits unless `type` is wider and the sums need it.
/// Fails if a single loop trip could already need more.
static LogicalResult setBias(RewriterBase &rewriter, ConvOp op,
                             ArrayRef<int64_t> bias, Type type) {
  op.setBiasAttr(getChannelAttr(rewriter.getI64Type(), bias));
  if (type.getIntOrFloatBitWidth() <= 32 || hasBoundedSums(op)) {
    op.setBiasAttr(getChannelAttr(rewriter.getI32Type(), bias));
  } else if (getFilterRange(op).getMagnitude() > 255 || op.getInputUnsigned()) {
    return failure();
  }

  OpBuilder::InsertionGuard guard(rewriter);
  Location loc = op.getLoc();
  Value sum = rewriter
                  .createBlock(&op.getEpilogue(), {},
                               op.getBias().getElementType(), loc)
                  ->getArgument(0);
  YieldOp::create(rewriter, loc,
                  convertScalarToDtype(rewriter, loc, sum, type, false));
  return success();
}

/// Whether `match` is a dot product of whole words that reads each element
/// once, so that plain loops are done before a filter could be packed.
static bool isPlainDot(linalg::GenericOp op, const ContractionMatch &match) {
  if (!match.filter || ConstantReader::get(match.filter->operand->get()))
    return false;
  const Factor &lhs = match.input, &rhs = *match.filter;
  auto type = cast<ShapedType>(lhs.operand->get().getType());
  bool hasWholeRows =
      op.getNumParallelLoops() == 0 ||
      (op.getIteratorTypesArray().back() == utils::IteratorType::reduction &&
       type.getShape().back() * type.getElementTypeBitWidth() % 64 == 0);
  return type == rhs.operand->get().getType() && !lhs.zeroPoint &&
         !rhs.zeroPoint && hasWholeRows && op.getNumReductionLoops() > 0 &&
         getElementTypeOrSelf(op.getType(0)).isInteger(32) &&
         (type.getElementTypeBitWidth() == 8 ||
          !(lhs.isUnsigned || rhs.isUnsigned)) &&
         op.getMatchingIndexingMap(lhs.operand).isIdentity() &&
         op.getMatchingIndexingMap(rhs.operand).isIdentity();
}

/// Whether `op` is left for `rvp-fold-constants`.
static bool isConstant(linalg::GenericOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  if (!llvm::all_of(captured, [](Value value) {
        return matchPattern(value, m_Constant());
      }))
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    return !op.payloadUsesValueFromOperand(&operand) ||
           ConstantReader::get(operand.get());
  });
}

/// Replaces `generic`, or records on its layer why not.
static void formContraction(RewriterBase &rewriter, linalg::GenericOp generic) {
  auto decline = [&](StringRef reason) {
    if (LayerOp layer = findLayer(generic); layer && !reason.empty())
      layer.setReason(reason);
  };
  auto retry = [&](const Reductions &rewritten) {
    for (linalg::GenericOp each : rewritten)
      if (each && !isConstant(each))
        formContraction(rewriter, each);
    return !rewritten.empty() && rewritten.front();
  };
  bool reduces = generic.getNumReductionLoops() > 0;
  if (reduces && (retry(fuseProduct(rewriter, generic)) ||
                  retry(narrowOperands(rewriter, generic))))
    return;
  std::string reason;
  std::optional<ContractionMatch> match = matchContraction(generic, reason);
  if (!match && reason == kOtherLoopsReason) {
    if (!retry({mergeBatches(rewriter, generic)}) &&
        !retry({unfoldWindow(rewriter, generic)}) &&
        !(canRegroup(generic) && retry({regroup(rewriter, generic)})))
      decline(reason);
    return;
  }
  if (!match) {
    if (reduces && !retry(splitZeroPoint(rewriter, generic)) &&
        !retry(outlineFactor(rewriter, generic)) &&
        !retry(widenSum(rewriter, generic)))
      decline(reason);
    return;
  }
  if (isPlainDot(generic, *match))
    return;

  rewriter.setInsertionPoint(generic);
  ConvOp op = createConv(rewriter, generic, *match);
  Value init = generic.getDpsInits().front();
  std::optional<SmallVector<int64_t>> start =
      getValuesByChannel(op, init, op.getOutputMap());
  if (start && op.getFilter() && !llvm::all_equal(*start))
    start.reset();
  SmallVector<int64_t> bias =
      start.value_or(SmallVector<int64_t>(op.getNumChannels()));
  if (!match->pads.empty())
    moveZeroPoint(op, match->padValue, bias);
  if (failed(setBias(rewriter, op, bias, getElementTypeOrSelf(init)))) {
    rewriter.eraseOp(op);
    SmallVector<linalg::GenericOp> halves =
        splitFilterBytes(rewriter, generic, *match);
    if (halves.empty())
      return decline("its sums need 64 bits after a few products");
    for (linalg::GenericOp half : halves)
      formContraction(rewriter, half);
    return;
  }
  for (Operation *absorbed :
       llvm::concat<Operation *>(match->pads, match->gathers))
    recordFusion(absorbed, op);
  rewriter.replaceOp(generic,
                     start ? Value(op.getResult())
                           : addShifted(rewriter, op.getResult(), 0, init));
}

namespace {
struct FormContractions : rvp::impl::FormContractionsBase<FormContractions> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      // A rewrite erases no op that comes later.
      for (auto generic : collect<linalg::GenericOp>(function))
        mergePartialSums(rewriter, generic);
      for (auto generic : collect<linalg::GenericOp>(function))
        formContraction(rewriter, generic);
      // Pads and broadcasts that are now dead must not count as users.
      (void)runRegionDCE(rewriter, function.getBody());
      for (auto op : collect<ConvOp>(function))
        while (fuseUser(rewriter, op)) {
        }
      (void)runRegionDCE(rewriter, function.getBody());
    }
  }
};
} // namespace
