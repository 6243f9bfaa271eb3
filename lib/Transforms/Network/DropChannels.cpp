//===- DropChannels.cpp - Remove dead and constant channels ---------------===//

#include "ChannelUse.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_DROPCHANNELS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static RankedTensorType withChannels(Type type, size_t count) {
  auto tensor = cast<RankedTensorType>(type);
  SmallVector<int64_t> shape(tensor.getShape());
  shape.back() = int64_t(count);
  return tensor.clone(shape);
}

/// Returns the `kept` channels of a constant or an empty tensor, or else null.
static Value remake(OpBuilder &builder, Value tensor, ArrayRef<int64_t> kept) {
  RankedTensorType type = withChannels(tensor.getType(), kept.size());
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(builder, tensor.getLoc(), type,
                                   ValueRange());
  std::optional<ConstantReader> reader = ConstantReader::get(tensor);
  if (!reader)
    return nullptr;
  ConstantWriter writer(type);
  auto count = int64_t(kept.size());
  for (int64_t i : llvm::seq(type.getNumElements()))
    writer.set(i, (*reader)[i / count * reader->getType().getShape().back() +
                            kept[i % count]]);
  return arith::ConstantOp::create(builder, tensor.getLoc(), writer.finish());
}

namespace {
/// What is left of an op. All are found before any type changes.
struct Remainder {
  Operation *op;
  SmallVector<int64_t> outputs;
  /// For a contraction: its input channels, and its bias with the dropped ones.
  SmallVector<int64_t> inputs{}, biases{};
};

struct DropChannels : rvp::impl::DropChannelsBase<DropChannels> {
  void runOnOperation() override;
};
} // namespace

static void findInputs(Remainder &rest, ConvOp op, const ChannelUse &use) {
  ShapedType type = op.getInput().getType();
  int64_t depth = op.getSizes()[7];
  rest.inputs = use.getKept(op.getInput());
  if (!ChannelUse::mixesChannels(op) || type.getRank() == 0 ||
      int64_t(rest.inputs.size()) == type.getShape().back())
    rest.inputs = llvm::to_vector(llvm::seq(depth));
  rest.biases = getChannelValues(op.getBias());
  ConvWeights weights(op);
  for (int64_t c : llvm::seq(depth)) {
    std::optional<int64_t> value = llvm::binary_search(rest.inputs, c)
                                       ? std::nullopt
                                       : use.getConstant(op.getInput(), c);
    if (!value)
      continue;
    if (op.getInputUnsigned())
      *value &= Interval::of(type.getElementType(), true).max;
    for (auto [channel, bias] : llvm::enumerate(rest.biases))
      for (int64_t tap = c; tap < weights.getNumTaps(); tap += depth)
        bias = int64_t(uint64_t(bias) +
                       uint64_t((*value - op.getInputZeroPoint()) *
                                weights.get(int64_t(channel), tap)));
  }
}

static void shrink(ConvOp op, ArrayRef<int64_t> outputs,
                   const Remainder &rest) {
  SmallVector<int64_t> sizes(op.getSizes());
  int64_t depth = std::exchange(sizes[7], int64_t(rest.inputs.size()));
  sizes[ChannelUse::mixesChannels(op) ? kChannel : kGroup] =
      int64_t(outputs.size());
  ConvWeights weights(*op.getWeights(), 0);
  ConstantWriter writer(
      op.getWeights()->getShapedType().clone(ArrayRef(sizes).drop_front(3)));
  int64_t next = 0;
  for (int64_t channel : outputs)
    for (int64_t tap = 0; tap < weights.getNumTaps(); tap += depth)
      for (int64_t c : rest.inputs)
        writer.set(next++, weights.get(channel, tap + c));
  auto select = [&](Attribute attr, ArrayRef<int64_t> values) {
    return getChannelAttr(cast<ElementsAttr>(attr).getElementType(),
                          llvm::map_to_vector(outputs, [&](int64_t channel) {
                            return values[channel];
                          }));
  };
  op.setSizes(sizes);
  op.setWeightsAttr(cast<DenseIntElementsAttr>(writer.finish()));
  op.setBiasAttr(select(op.getBias(), rest.biases));
  op.setParametersAttr(ArrayAttr::get(
      op.getContext(),
      llvm::map_to_vector(op.getParameters(), [&](Attribute attr) -> Attribute {
        return select(attr, getChannelValues(attr));
      })));
}

static void shrink(const Remainder &rest) {
  Operation *op = rest.op;
  Value result = op->getResult(0);
  ArrayRef<int64_t> shape = cast<ShapedType>(result.getType()).getShape();
  int64_t dropped =
      shape.empty() ? 0 : shape.back() - int64_t(rest.outputs.size());
  auto conv = dyn_cast<ConvOp>(op);
  if (conv &&
      (dropped != 0 || int64_t(rest.inputs.size()) != conv.getSizes()[7]))
    shrink(conv,
           dropped ? rest.outputs
                   : llvm::to_vector(llvm::seq(conv.getNumChannels())),
           rest);
  if (dropped == 0)
    return;

  IRRewriter rewriter(op);
  RankedTensorType type = withChannels(result.getType(), rest.outputs.size());
  if (isReshape(op))
    return rewriter.replaceOp(op, createReshape(rewriter, op->getLoc(),
                                                op->getOperand(0),
                                                type.getShape()));
  result.setType(type);
  if (conv)
    conv.getOutputMutable().assign(
        tensor::EmptyOp::create(rewriter, op->getLoc(), type, ValueRange()));
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    SmallVector<int64_t> sizes(slice.getStaticSizes());
    sizes.back() = type.getShape().back();
    slice.setStaticSizes(sizes);
  }
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (Value part = ChannelUse::isAlongChannels(generic, operand)
                           ? remake(rewriter, operand.get(), rest.outputs)
                           : nullptr)
        operand.set(part);
  if (LayerOp layer = findLayer(op)) {
    layer.setPartial(true);
    layer.setDropped(dropped);
  }
}

void DropChannels::runOnOperation() {
  func::FuncOp function = getOperation();
  if (getCodegenOptions(function).keepChannels ||
      collect<ConvOp>(function).empty())
    return;
  ChannelUse use(function);
  std::vector<Remainder> remainders;
  for (Operation *op : use.ops) {
    remainders.push_back({op, use.getKept(op->getResult(0))});
    if (auto conv = dyn_cast<ConvOp>(op))
      findInputs(remainders.back(), conv, use);
  }
  for (const Remainder &rest : remainders)
    shrink(rest);
  IRRewriter rewriter(&getContext());
  (void)runRegionDCE(rewriter, function.getBody());
}
