//===- EpilogueFusion.cpp - Takes the ops round a contraction into it -----===//

#include "EpilogueFusion.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Each parameter takes a register while a tile is stored.
constexpr size_t kMaxParameters = 6;

/// Returns the row-major index of the element that `map` selects.
static AffineExpr linearize(AffineMap map, ArrayRef<int64_t> shape) {
  AffineExpr index = getAffineConstantExpr(0, map.getContext());
  for (auto [expr, size] : llvm::zip_equal(map.getResults(), shape))
    index = index * size + expr;
  return index;
}

std::optional<SmallVector<int64_t>>
rvp::getValuesByChannel(ConvOp op, Value tensor, AffineMap map) {
  int64_t groups = op.getSizes()[kGroup], channels = op.getSizes()[kChannel];
  if (!isa<ShapedType>(tensor.getType())) {
    std::optional<int64_t> word = getConstantWord(tensor);
    if (!word)
      return std::nullopt;
    return SmallVector<int64_t>(groups * channels, *word);
  }

  SmallVector<int64_t> values;
  if (std::optional<ConstantReader> reader = ConstantReader::get(tensor)) {
    std::optional<LinearForm> form =
        getLinearForm(linearize(map, reader->getType().getShape()), 5);
    if (!form ||
        (!reader->isSplat() && (form->strides[kBatch] || form->strides[kRow] ||
                                form->strides[kColumn])))
      return std::nullopt;
    for (int64_t g = 0; g < groups; ++g)
      for (int64_t o = 0; o < channels; ++o)
        values.push_back((*reader)[form->offset + g * form->strides[kGroup] +
                                   o * form->strides[kChannel]]);
    return values;
  }

  // A fill or a broadcast.
  auto generic = tensor.getDefiningOp<linalg::GenericOp>();
  if (!isElementwise(generic) || generic.hasIndexSemantics())
    return std::nullopt;
  AffineMap loops =
      inversePermutation(generic.getIndexingMapsArray().back()).compose(map);
  SmallVector<SmallVector<int64_t>> inputs;
  for (OpOperand *input : generic.getDpsInputOperands()) {
    std::optional<SmallVector<int64_t>> known = getValuesByChannel(
        op, input->get(), generic.getMatchingIndexingMap(input).compose(loops));
    if (!known)
      return std::nullopt;
    inputs.push_back(std::move(*known));
  }
  std::optional<Evaluator> body =
      Evaluator::compile(generic.getRegionInputArgs(),
                         generic.getBody()->getTerminator()->getOperands());
  if (!body)
    return std::nullopt;
  for (int64_t i = 0; i < groups * channels; ++i)
    values.push_back(body->run(llvm::map_to_vector(
        inputs, [&](const SmallVector<int64_t> &input) { return input[i]; })));
  return values;
}

/// Makes `op` compute the result of `user`, at the indices that `map` gives.
static void takeResult(RewriterBase &rewriter, ConvOp op, Operation *user,
                       AffineMap map) {
  auto type = cast<RankedTensorType>(user->getResult(0).getType());
  Operation *oldInit = op.getOutput().getDefiningOp();
  rewriter.setInsertionPoint(op);

  op.getOutputMutable().assign(tensor::EmptyOp::create(
      rewriter, op.getLoc(), type.getShape(), type.getElementType()));
  op.setOutputMap(map);
  op.getResult().setType(type);
  rewriter.replaceOp(user, op);
  rewriter.eraseOp(oldInit);
}

/// Fuses a reshape that leaves the rows and columns dimensions of their own.
static bool fuseReshape(RewriterBase &rewriter, ConvOp op, Operation *user) {
  ArrayRef<int64_t> from = op.getOutput().getType().getShape();
  ArrayRef<int64_t> to =
      cast<ShapedType>(user->getResult(0).getType()).getShape();
  AffineMap map = op.getOutputMap();
  SmallVector<AffineExpr> results;
  size_t next = 0;
  for (int64_t size : to) {
    size_t first = next;
    int64_t product = 1;
    while (product < size && next < from.size())
      product *= from[next++];
    if (product != size)
      return false;
    results.push_back(linearize(map.getSliceMap(first, next - first),
                                from.slice(first, next - first)));
  }
  // Merging pixels would tie the layout, which is worth it only on the way to
  // an op that narrows the sums.
  bool mergesPixels = llvm::any_of(results, [](AffineExpr expr) {
    return isa<AffineBinaryOpExpr>(expr) &&
           (expr.isFunctionOfDim(kRow) || expr.isFunctionOfDim(kColumn));
  });
  if (mergesPixels && op.getOutput().getType().getElementTypeBitWidth() <= 16)
    return false;
  takeResult(rewriter, op, user,
             AffineMap::get(5, 0, results, op.getContext()));
  return true;
}

static bool isStorable(Type type) {
  return type.isInteger(8) || type.isInteger(16) || type.isInteger(32) ||
         type.isInteger(64);
}

/// Whether the body of `user` is worth repeating for every output of a tile.
static bool isFusable(ConvOp op, linalg::GenericOp user, OpOperand &use) {
  Block *body = user.getBody();
  Value result = body->getTerminator()->getOperand(0);
  Type input = op.getOutput().getType().getElementType();
  if (!result.getType().isInteger() ||
      result.getType().getIntOrFloatBitWidth() > 64)
    return false;
  // Any function from bytes to bytes is one table.
  if (input.isInteger(8))
    return result.getType().isInteger(8) &&
           Evaluator::compile({user.getMatchingBlockArgument(&use)}, {result});
  if (input.isInteger(16))
    return result.getType() == input &&
           llvm::all_of(body->without_terminator(), [](Operation &inner) {
             return isa<arith::MinSIOp, arith::MaxSIOp>(inner);
           });
  return llvm::all_of(body->without_terminator(), [](Operation &inner) {
    return (isa<arith::ArithDialect>(inner.getDialect()) ||
            isa<RequantizeOp>(inner)) &&
           llvm::all_of(inner.getResultTypes(), llvm::IsaPred<IntegerType>);
  });
}

static bool fuseElementwise(RewriterBase &rewriter, ConvOp op,
                            linalg::GenericOp user, OpOperand &use) {
  if (!user.isDpsInput(&use) || !isElementwise(user) ||
      user.hasIndexSemantics() ||
      !user.getMatchingIndexingMap(&use).isPermutation() ||
      !isFusable(op, user, use))
    return false;
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(user.getRegion(), captured);
  if (!llvm::all_of(captured, [](Value value) {
        return value.getDefiningOp<arith::ConstantOp>();
      }))
    return false;

  AffineMap loops = inversePermutation(user.getMatchingIndexingMap(&use))
                        .compose(op.getOutputMap());
  SmallVector<std::pair<Value, DenseIntElementsAttr>> operands;
  for (OpOperand *input : user.getDpsInputOperands()) {
    if (input == &use || !user.payloadUsesValueFromOperand(input))
      continue;
    Value argument = user.getMatchingBlockArgument(input);
    std::optional<SmallVector<int64_t>> values = getValuesByChannel(
        op, input->get(), user.getMatchingIndexingMap(input).compose(loops));
    if (!values || !isStorable(argument.getType()) ||
        (op.getFilter() && !llvm::all_equal(*values)))
      return false;
    operands.push_back({argument, getChannelAttr(argument.getType(), *values)});
  }
  SmallVector<Attribute> parameters(op.getParameters().getValue());
  if (parameters.size() + operands.size() > kMaxParameters)
    return false;

  Operation *yield = op.getBody()->getTerminator();
  IRMapping mapping;
  mapping.map(user.getMatchingBlockArgument(&use), yield->getOperand(0));
  rewriter.setInsertionPoint(yield);
  for (auto [argument, values] : operands) {
    parameters.push_back(values);
    mapping.map(argument,
                op.getBody()->addArgument(argument.getType(), user.getLoc()));
  }
  for (Value constant : captured)
    rewriter.clone(*constant.getDefiningOp(), mapping);
  for (Operation &inner : user.getBody()->without_terminator())
    rewriter.clone(inner, mapping);
  yield->setOperand(
      0, mapping.lookup(user.getBody()->getTerminator()->getOperand(0)));
  op.setParametersAttr(rewriter.getArrayAttr(parameters));
  // A reshape does no work and may belong to the next layer, but this op does.
  op->setLoc(rewriter.getFusedLoc({op.getLoc(), user.getLoc()}));
  recordFusion(op, user);
  rewriter.moveOpBefore(op, user);
  takeResult(rewriter, op, user,
             user.getIndexingMapsArray().back().compose(loops));
  return true;
}

bool rvp::fuseUser(RewriterBase &rewriter, ConvOp op) {
  if (!op.getResult().hasOneUse())
    return false;
  OpOperand &use = *op.getResult().use_begin();
  Operation *user = use.getOwner();
  if (user->getBlock() != op->getBlock())
    return false;
  if (isReshape(user))
    return fuseReshape(rewriter, op, user);
  auto generic = dyn_cast<linalg::GenericOp>(user);
  return generic && fuseElementwise(rewriter, op, generic, use);
}
