//===- ConvTiling.cpp - A part of the pixels of an rvp.conv ---------------===//

#include "rvp/Dialect/RVP/RVPOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace rvp;

/// N, Y and X.
constexpr unsigned kNumLoops = 3;

std::optional<unsigned> ConvOp::getDim(AffineMap map, unsigned coordinate) {
  if (llvm::count_if(map.getResults(), [&](AffineExpr expr) {
        return expr.isFunctionOfDim(coordinate);
      }) != 1)
    return std::nullopt;
  return map.getResultPosition(getAffineDimExpr(coordinate, map.getContext()));
}

SmallVector<utils::IteratorType> ConvOp::getLoopIteratorTypes() {
  return SmallVector<utils::IteratorType>(kNumLoops,
                                          utils::IteratorType::parallel);
}

SmallVector<Range> ConvOp::getIterationDomain(OpBuilder &builder) {
  return llvm::map_to_vector(
      getSizes().take_front(kNumLoops), [&](int64_t size) {
        return Range{builder.getIndexAttr(0), builder.getIndexAttr(size),
                     builder.getIndexAttr(1)};
      });
}

/// Finds the part of an operand that `map` takes a tile of outputs to.
static LogicalResult getPosition(OpBuilder &builder, ConvOp op, ShapedType type,
                                 AffineMap map, ArrayRef<OpFoldResult> offsets,
                                 ArrayRef<OpFoldResult> sizes,
                                 SmallVector<OpFoldResult> &partOffsets,
                                 SmallVector<OpFoldResult> &partSizes) {
  partSizes = getAsIndexOpFoldResult(op.getContext(), type.getShape());
  partOffsets.assign(partSizes.size(), builder.getIndexAttr(0));
  for (unsigned loop = 0; loop < kNumLoops; ++loop) {
    if (isConstantIntValue(sizes[loop], op.getSizes()[loop]))
      continue;
    std::optional<unsigned> dim = ConvOp::getDim(map, loop);
    if (!dim)
      return failure();
    partOffsets[*dim] = offsets[loop];
    partSizes[*dim] = sizes[loop];
  }
  return success();
}

LogicalResult ConvOp::getResultTilePosition(
    OpBuilder &builder, unsigned, ArrayRef<OpFoldResult> offsets,
    ArrayRef<OpFoldResult> sizes, SmallVector<OpFoldResult> &resultOffsets,
    SmallVector<OpFoldResult> &resultSizes) {
  return getPosition(builder, *this, getOutput().getType(), getOutputMap(),
                     offsets, sizes, resultOffsets, resultSizes);
}

static Operation *createSlice(OpBuilder &builder, Location loc, Value whole,
                              ArrayRef<OpFoldResult> offsets,
                              ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  if (isa<MemRefType>(whole.getType()))
    return memref::SubViewOp::create(builder, loc, whole, offsets, sizes,
                                     strides);
  return tensor::ExtractSliceOp::create(builder, loc, whole, offsets, sizes,
                                        strides);
}

FailureOr<TilingResult>
ConvOp::getTiledImplementation(OpBuilder &builder,
                               ArrayRef<OpFoldResult> offsets,
                               ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> outputOffsets, outputSizes;
  std::optional<SmallVector<int64_t>> counts = getConstantIntValues(sizes);
  if (!counts || failed(getResultTilePosition(builder, 0, offsets, sizes,
                                              outputOffsets, outputSizes)))
    return failure();

  SmallVector<OpFoldResult> inputSizes =
      getAsIndexOpFoldResult(getContext(), getInput().getType().getShape());
  SmallVector<OpFoldResult> inputOffsets(inputSizes.size(),
                                         builder.getIndexAttr(0));
  SmallVector<int64_t> ownSizes(getSizes()), inputSize(getInputSize()),
      padding(getPadding());
  for (auto [loop, count] : llvm::enumerate(*counts)) {
    if (count == ownSizes[loop])
      continue;
    std::optional<unsigned> dim = getDim(getInputMap(), loop);
    if (!dim)
      return failure();
    int64_t stride = 1, first = 0, needed = count;
    if (loop != 0) {
      size_t axis = loop - 1;
      int64_t reach = (ownSizes[5 + axis] - 1) * getDilations()[axis] + 1;
      stride = getStrides()[axis];
      first = -std::exchange(padding[axis], 0);
      if (first < 0 ||
          first + (ownSizes[loop] - 1) * stride + reach > inputSize[axis])
        return failure();
      needed = inputSize[axis] = (count - 1) * stride + reach;
    }
    ownSizes[loop] = count;
    inputSizes[*dim] = builder.getIndexAttr(needed);
    inputOffsets[*dim] = affine::makeComposedFoldedAffineApply(
        builder, getLoc(), builder.getAffineDimExpr(0) * stride + first,
        {offsets[loop]});
  }

  SmallVector<OpFoldResult> sideOffsets, sideSizes;
  if (getSide() &&
      failed(getPosition(builder, *this, getSide().getType(), *getSideMap(),
                         offsets, sizes, sideOffsets, sideSizes)))
    return failure();

  Operation *input =
      createSlice(builder, getLoc(), getInput(), inputOffsets, inputSizes);
  Operation *output =
      createSlice(builder, getLoc(), getOutput(), outputOffsets, outputSizes);
  Operation *side = getSide() ? createSlice(builder, getLoc(), getSide(),
                                            sideOffsets, sideSizes)
                              : nullptr;
  auto part = cast<ConvOp>(builder.clone(**this));
  if (side)
    part->setOperand(getOthers().size(), side->getResult(0));
  part.getInputMutable().assign(input->getResult(0));
  part.getOutputMutable().assign(output->getResult(0));
  part.setSizes(ownSizes);
  part.setInputSize(inputSize);
  part.setPadding(padding);
  for (Value result : part->getResults())
    result.setType(part.getOutput().getType());
  return TilingResult{{part}, part->getResults(), {input, output}};
}
