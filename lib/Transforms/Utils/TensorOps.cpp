//===- TensorOps.cpp - Building and matching ops on tensors ---------------===//

#include "rvp/Transforms/Utils/TensorOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

using namespace mlir;
using namespace rvp;

static DenseElementsAttr convertElements(DenseElementsAttr attr, Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  if (attr.getElementType().getIntOrFloatBitWidth() == width)
    return attr.bitcast(element);
  return attr.mapValues(element,
                        [&](const APInt &value) { return value.sext(width); });
}

void rvp::convertElementTypes(func::FuncOp function,
                              function_ref<Type(Type)> convert) {
  auto convertType = [&](Type type) -> Type {
    if (auto tensor = dyn_cast<TensorType>(type))
      return tensor.clone(convert(tensor.getElementType()));
    return convert(type);
  };
  function.walk([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          argument.setType(convertType(argument.getType()));
    for (Value result : op->getResults())
      result.setType(convertType(result.getType()));
    if (!op->hasTrait<OpTrait::ConstantLike>())
      return;
    for (NamedAttribute attr : op->getAttrDictionary()) {
      auto elements = dyn_cast<DenseElementsAttr>(attr.getValue());
      if (!elements)
        continue;
      Type element = convert(elements.getElementType());
      if (element != elements.getElementType())
        op->setAttr(attr.getName(), convertElements(elements, element));
    }
  });
  function.setType(FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), convertType),
      llvm::map_to_vector(function.getResultTypes(), convertType)));
}

/// Groups the dimensions of `fine` into those of `coarse`, if they are nested.
static std::optional<SmallVector<ReassociationIndices>>
groupDimensions(ArrayRef<int64_t> fine, ArrayRef<int64_t> coarse) {
  if (coarse.size() >= fine.size())
    return std::nullopt;
  SmallVector<ReassociationIndices> groups;
  int64_t next = 0, rank = fine.size();
  for (int64_t size : coarse) {
    ReassociationIndices &group = groups.emplace_back();
    int64_t product = 1;
    while (next < rank && (group.empty() || product < size)) {
      product *= fine[next];
      group.push_back(next++);
    }
    if (group.empty() || product != size)
      return std::nullopt;
  }
  while (!groups.empty() && next < rank)
    groups.back().push_back(next++);
  return groups;
}

/// The number of ops that `createReshape` builds.
static unsigned countReshapes(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (from == to)
    return 0;
  return groupDimensions(from, to) || groupDimensions(to, from) ? 1 : 2;
}

Value rvp::createReshape(OpBuilder &builder, Location loc, Value value,
                         ArrayRef<int64_t> shape) {
  auto from = cast<RankedTensorType>(value.getType());
  RankedTensorType to = from.clone(shape);
  if (from == to)
    return value;
  if (from.getNumElements() == 0)
    return tensor::EmptyOp::create(builder, loc, shape, to.getElementType());
  if (auto groups = groupDimensions(from.getShape(), shape))
    return tensor::CollapseShapeOp::create(builder, loc, to, value, *groups);
  if (auto groups = groupDimensions(shape, from.getShape()))
    return tensor::ExpandShapeOp::create(builder, loc, to, value, *groups);
  Value flat = createReshape(builder, loc, value, {from.getNumElements()});
  return createReshape(builder, loc, flat, shape);
}

bool rvp::isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

template <typename Reshape>
static LogicalResult composeReshapes(Reshape op, PatternRewriter &rewriter) {
  Value source = op.getSrc();
  unsigned length = 1;
  for (; isReshape(source.getDefiningOp()); ++length)
    source = source.getDefiningOp()->getOperand(0);
  ArrayRef<int64_t> shape = op.getResultType().getShape();
  if (length <=
      countReshapes(cast<ShapedType>(source.getType()).getShape(), shape))
    return rewriter.notifyMatchFailure(op, "no shorter run exists");
  rewriter.replaceOp(op, createReshape(rewriter, op.getLoc(), source, shape));
  return success();
}

void rvp::populateReshapeCompositionPatterns(RewritePatternSet &patterns) {
  patterns.add(composeReshapes<tensor::CollapseShapeOp>);
  patterns.add(composeReshapes<tensor::ExpandShapeOp>);
  tensor::populateFoldTensorEmptyPatterns(patterns);
}

bool rvp::isElementwise(linalg::GenericOp op) {
  if (!op || op.getNumResults() != 1 || op.getNumReductionLoops())
    return false;
  OpOperand *init = op.getDpsInitOperand(0);
  return op.getMatchingIndexingMap(init).isPermutation() &&
         !op.payloadUsesValueFromOperand(init);
}

linalg::GenericOp
rvp::createElementwise(OpBuilder &builder, Location loc, RankedTensorType type,
                       ValueRange inputs,
                       function_ref<Value(OpBuilder &, ValueRange)> body) {
  Value empty = tensor::EmptyOp::create(builder, loc, type.getShape(),
                                        type.getElementType());
  SmallVector<AffineMap> maps(inputs.size() + 1,
                              builder.getMultiDimIdentityMap(type.getRank()));
  SmallVector<utils::IteratorType> iterators(type.getRank(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(
      builder, loc, type, inputs, empty, maps, iterators,
      [&](OpBuilder &nested, Location, ValueRange arguments) {
        linalg::YieldOp::create(nested, loc,
                                body(nested, arguments.drop_back()));
      });
}

linalg::GenericOp rvp::createCopy(OpBuilder &builder, Location loc,
                                  Value source, Value target) {
  unsigned rank = cast<ShapedType>(target.getType()).getRank();
  AffineMap identity = builder.getMultiDimIdentityMap(rank);
  AffineMap sourceMap =
      isa<ShapedType>(source.getType()) ? identity : identity.getSubMap({});
  return linalg::GenericOp::create(
      builder, loc, source, target, ArrayRef{sourceMap, identity},
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [](OpBuilder &body, Location loc, ValueRange args) {
        linalg::YieldOp::create(body, loc, args.front());
      });
}
