//===- AddSideInputs.cpp - Work that a contraction does on the side -------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_ADDSIDEINPUTS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static Value addSide(ConvOp op, Value side, AffineMap map) {
  op.getOthersMutable().append(side);
  op.setSideMap(map);
  return op.getBody()->addArgument(getElementTypeOrSelf(side), op.getLoc());
}

//===----------------------------------------------------------------------===//
// A filter's zero point
//===----------------------------------------------------------------------===//

/// With fewer channels, a second dot for each of them costs less.
constexpr int64_t kLeastChannels = 8;

/// Weights that need nine bits are bytes plus a shift. The shift's share is one
/// sum of the inputs for each pixel, whatever the channel.
static void sumInputsOnce(ConvOp op) {
  ArrayRef<int64_t> sizes = op.getSizes();
  if (!op.getOthers().empty() || sizes[kGroup] != 1 ||
      sizes[kChannel] < kLeastChannels ||
      !op.getInput().getType().getElementType().isInteger(8) ||
      !op.getBias().getElementType().isInteger(32))
    return;
  Interval range = getFilterRange(op);
  int64_t shift = range.max > 127 ? range.max - 127 : range.min + 128;
  if (range.fits(8) || !(range - shift).fits(8))
    return;

  ScalarBuilder b(op);
  Type word = b.getI32Type();
  SmallVector<int64_t> shape, own(sizes);
  SmallVector<AffineExpr> pixel;
  for (unsigned axis : {kBatch, kRow, kColumn}) {
    if (sizes[axis] == 1)
      continue;
    shape.push_back(sizes[axis]);
    pixel.push_back(b.getAffineDimExpr(axis));
  }
  own[kChannel] = 1;
  auto type = RankedTensorType::get(shape, word);
  Value empty = tensor::EmptyOp::create(b, type, ValueRange());
  auto sums = cast<ConvOp>(b.cloneWithoutRegions(*op.getOperation()));
  sums->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  sums.getOutputMutable().assign(empty);
  sums.getResult().setType(type);
  sums.setSizes(own);
  sums.setOutputMap(AffineMap::get(5, 0, pixel, op.getContext()));
  sums.setWeightsAttr(DenseIntElementsAttr::get(
      RankedTensorType::get(ArrayRef(own).drop_front(3), b.getI8Type()),
      int8_t(1)));
  sums.setFilterZeroPoint(0);
  sums.setBiasAttr(getChannelAttr(word, {0}));
  sums.setParametersAttr(b.getArrayAttr(getChannelAttr(word, {shift})));
  Block *body = b.createBlock(&sums.getEpilogue(), {}, {word, word},
                              {op.getLoc(), op.getLoc()});
  YieldOp::create(
      b, b.apply<arith::MulIOp>(body->getArgument(0), body->getArgument(1)));

  op.setFilterZeroPoint(op.getFilterZeroPoint() + shift);
  Value share = addSide(op, sums.getResult(), sums.getOutputMap()),
        sum = op.getBody()->getArgument(0);
  b.setInsertionPointToStart(op.getBody());
  auto whole = arith::AddIOp::create(b, sum, share);
  sum.replaceAllUsesExcept(whole, whole);
}

//===----------------------------------------------------------------------===//
// Residual adds
//===----------------------------------------------------------------------===//

/// A longer body is not worth repeating for every output of a tile.
constexpr size_t kMaxOps = 12;

/// Returns the word that `op` cuts to the byte that it yields, if extending the
/// byte as `reader` does gives that word again.
static Value getUncut(ConvOp op, Operation *reader) {
  auto cut = op.getBody()
                 ->getTerminator()
                 ->getOperand(0)
                 .getDefiningOp<arith::TruncIOp>();
  Value word = cut ? cut.getIn() : nullptr, clipped = word;
  while (clipped && clipped.getDefiningOp<MinOp>())
    clipped = clipped.getDefiningOp()->getOperand(0);
  auto clip = clipped ? clipped.getDefiningOp<ClipOp>() : nullptr;
  if (!clip || !isa<arith::ExtSIOp, arith::ExtUIOp>(reader) ||
      reader->getResult(0).getType() != word.getType())
    return nullptr;
  bool isUnsigned = isa<arith::ExtUIOp>(reader);
  return (isUnsigned ? clip.getIsUnsigned() && clip.getBits() <= 8
                     : clip.getBits() <= 7)
             ? word
             : nullptr;
}

/// Makes `op` do the work of `add`, which reads its result as `use`.
static bool fuseResidual(ConvOp op, linalg::GenericOp add, OpOperand &use) {
  BlockArgument byte = add.getMatchingBlockArgument(&use);
  // Scalar code leaves apart what packed code would.
  if (!op.getOthers().empty() || !getFilterRange(op).fits(8) ||
      !op->hasOneUse() || op->getBlock() != add->getBlock() ||
      !byte.hasOneUse())
    return false;
  Operation *extension = *byte.user_begin();
  Value word = getUncut(op, extension);
  // Scalar code fuses too, so that both paths have the same regions.
  if (!word && !op.getBody()->getOps<LookupOp>().empty())
    return false;

  OpOperand *other = add.getDpsInputOperand(1 - use.getOperandNumber());
  AffineMap loops = inversePermutation(add.getMatchingIndexingMap(&use))
                        .compose(op.getOutputMap());
  Operation *yield = op.getBody()->getTerminator();
  ScalarBuilder b(yield);
  IRMapping mapping;
  if (word)
    mapping.map(extension->getResult(0), word);
  else
    mapping.map(byte, yield->getOperand(0));
  // A constant in a tile would be made anew for every output.
  SmallVector<Attribute> parameters(op.getParameters().getValue());
  for (Operation &inner : add.getBody()->without_terminator()) {
    for (Value operand : inner.getOperands()) {
      std::optional<int64_t> constant = getConstantWord(operand);
      if (!constant || mapping.contains(operand))
        continue;
      if (isa<arith::MulIOp>(inner) || !llvm::isInt<12>(*constant)) {
        parameters.push_back(getChannelAttr(
            operand.getType(),
            SmallVector<int64_t>(op.getNumChannels(), *constant)));
        mapping.map(operand,
                    op.getBody()->addArgument(operand.getType(), add.getLoc()));
      } else {
        mapping.map(operand, b.constant(operand.getType(), *constant));
      }
    }
  }
  op.setParametersAttr(b.getArrayAttr(parameters));
  mapping.map(add.getMatchingBlockArgument(other),
              addSide(op, other->get(),
                      add.getMatchingIndexingMap(other).compose(loops)));
  for (Operation &inner : add.getBody()->without_terminator())
    if ((&inner != extension || !word) && !isa<arith::ConstantOp>(inner))
      b.clone(inner, mapping);
  yield->setOperand(
      0, mapping.lookup(add.getBody()->getTerminator()->getOperand(0)));
  eraseDeadOps(*op.getBody());

  recordFusion(op, add);
  op->moveBefore(add);
  op->setLoc(b.getFusedLoc({op.getLoc(), add.getLoc()}));
  op->setDiscardableAttrs(add->getDiscardableAttrDictionary());
  op.getOutputMutable().assign(add.getDpsInits().front());
  op.setOutputMap(add.getIndexingMapsArray().back().compose(loops));
  op.getResult().setType(cast<RankedTensorType>(add.getResult(0).getType()));
  add->replaceAllUsesWith(op);
  add.erase();
  return true;
}

static void fuseResidual(linalg::GenericOp add) {
  auto isBytes = [](Value value) {
    return isa<TensorType>(value.getType()) &&
           getElementTypeOrSelf(value).isInteger(8);
  };
  auto isPlain = [&](Operation &inner) {
    return isa<arith::ArithDialect>(inner.getDialect()) &&
           inner.getNumResults() == 1 &&
           (inner.getResultTypes()[0].isInteger(32) ||
            isa<arith::TruncIOp>(inner)) &&
           llvm::all_of(inner.getOperands(), [&](Value operand) {
             return operand.getParentBlock() == add.getBody() ||
                    getConstantWord(operand);
           });
  };
  if (!isElementwise(add) || add.getNumDpsInputs() != 2 ||
      !llvm::all_of(add->getOperands(), isBytes) ||
      add.getBody()->getOperations().size() > kMaxOps ||
      !llvm::all_of(add.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isPermutation(); }) ||
      !llvm::all_of(add.getBody()->without_terminator(), isPlain) ||
      !add.getBody()
           ->getTerminator()
           ->getOperand(0)
           .getDefiningOp<arith::TruncIOp>())
    return;
  // The later one, so that no tensor lives longer than it did.
  OpOperand *last = nullptr;
  for (OpOperand *input : add.getDpsInputOperands())
    if (Operation *producer = input->get().getDefiningOp();
        producer && producer->getBlock() == add->getBlock())
      if (!last || last->get().getDefiningOp()->isBeforeInBlock(producer))
        last = input;
  if (auto op = last ? last->get().getDefiningOp<ConvOp>() : nullptr)
    fuseResidual(op, add, *last);
}

namespace {
struct AddSideInputs : rvp::impl::AddSideInputsBase<AddSideInputs> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    if (options.optimize == Optimize::Size)
      return;
    // A contraction has one side input, and the sums save more than an add.
    // They take four bytes a pixel.
    if (options.packed && options.getArenaGoal() == 0)
      llvm::for_each(collect<ConvOp>(getOperation()), sumInputsOnce);
    for (auto add : collect<linalg::GenericOp>(getOperation()))
      fuseResidual(add);
  }
};
} // namespace
