//===- FlipActivations.cpp - Keep inner activations unsigned --------------===//

#include "Requantization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Transforms/Network/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_FLIPACTIVATIONS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isByteTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getElementType().isInteger(8);
}

/// Whether `op` only moves or compares bytes, so that flipping what goes in
/// flips what comes out.
static bool isTransparent(Operation *op) {
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    Value padding = pad.getConstantPaddingValue();
    return padding && getConstantWord(padding);
  }
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ConcatOp,
               tensor::ExtractSliceOp, tensor::InsertSliceOp>(op);
  return llvm::all_of(op->getOperands(), isByteTensor) &&
         llvm::all_of(*generic.getBody(), [&](Operation &inner) {
           return isa<arith::MinSIOp, arith::MaxSIOp, linalg::YieldOp>(inner) &&
                  llvm::all_of(inner.getOperands(), [&](Value operand) {
                    return operand.getParentBlock() == generic.getBody() ||
                           getConstantWord(operand);
                  });
         });
}

/// Whether `use` only gives the shape of a result.
static bool isUnread(OpOperand &use) {
  if (auto conv = dyn_cast<ConvOp>(use.getOwner()))
    return conv.isDpsInit(&use);
  auto generic = dyn_cast<linalg::GenericOp>(use.getOwner());
  return generic && generic.isDpsInit(&use) &&
         !generic.payloadUsesValueFromOperand(&use) &&
         generic.getMatchingIndexingMap(&use).isPermutation();
}

static Value flip(OpBuilder &builder, Location loc, Value byte) {
  Value top = arith::ConstantIntOp::create(builder, loc, -128, 8);
  return builder.createOrFold<arith::XOrIOp>(loc, byte, top);
}

static void flipOperand(OpOperand &use) {
  OpBuilder builder(use.getOwner());
  use.set(flip(builder, use.getOwner()->getLoc(), use.get()));
}

namespace {
/// The tensors that must be flipped together, and the ops round them.
class Web {
public:
  /// Collects the web of `start`, and adds its tensors to `visited`.
  Web(Value start, DenseSet<Value> &visited);

  bool isWorthFlipping(bool packed) const;
  void flipAll();

private:
  SetVector<Value> tensors;
  SetVector<Operation *> inner;
  SmallVector<OpResult> sources;
  SmallVector<OpOperand *> sinks;
  bool isClosed = true;
};
} // namespace

Web::Web(Value start, DenseSet<Value> &visited) {
  auto enter = [&](Operation *op) {
    if (!inner.insert(op))
      return;
    tensors.insert_range(op->getResults());
    for (OpOperand &operand : op->getOpOperands())
      if (isByteTensor(operand.get()) && !isUnread(operand))
        tensors.insert(operand.get());
  };
  tensors.insert(start);
  for (size_t i = 0; i < tensors.size(); ++i) {
    Value tensor = tensors[i];
    visited.insert(tensor);
    Operation *def = tensor.getDefiningOp();
    auto generic = dyn_cast_if_present<linalg::GenericOp>(def);
    if (def && isTransparent(def))
      enter(def);
    else if (isa_and_present<ConvOp>(def) ||
             (generic && isUnread(*generic.getDpsInitOperand(
                             cast<OpResult>(tensor).getResultNumber()))))
      sources.push_back(cast<OpResult>(tensor));
    else
      isClosed = false;

    for (OpOperand &use : tensor.getUses()) {
      if (isUnread(use))
        continue;
      auto conv = dyn_cast<ConvOp>(use.getOwner());
      auto reader = dyn_cast<linalg::GenericOp>(use.getOwner());
      if (isTransparent(use.getOwner()))
        enter(use.getOwner());
      else if ((reader && reader.isDpsInput(&use)) ||
               (conv &&
                !(&use == &conv.getInputMutable() ? conv.getInputUnsigned()
                                                  : conv.getFilterUnsigned())))
        sinks.push_back(&use);
      else
        isClosed = false;
    }
  }
}

bool Web::isWorthFlipping(bool packed) const {
  int64_t votes = 0;
  // A clamp from 0 is a shorter epilogue.
  for (OpResult source : sources) {
    auto conv = dyn_cast<ConvOp>(source.getOwner());
    std::optional<Requantization> rule =
        conv ? matchRequantization(conv) : std::nullopt;
    if (rule && rule->clamp.min < 0)
      votes += !packed || rule->isRelu();
  }
  // With a zero point of 0, dropping taps at an edge leaves the bias alone.
  // With any other, the flip would give a product of two activations a term
  // more.
  for (OpOperand *sink : sinks) {
    auto conv = dyn_cast<ConvOp>(sink->getOwner());
    if (conv && sink != &conv.getInputMutable())
      votes += conv.getFilterZeroPoint() == -128 ? 2
               : conv.getFilterZeroPoint() == 0  ? -2
                                                 : 0;
    else if (conv)
      votes += conv.getInputZeroPoint() == -128 &&
               (conv.getPadding()[0] > 0 || conv.getPadding()[1] > 0);
  }
  return isClosed && votes > 0;
}

void Web::flipAll() {
  for (OpResult source : sources) {
    Operation *yield = source.getOwner()->getRegion(0).front().getTerminator();
    flipOperand(yield->getOpOperand(source.getResultNumber()));
    setFlag(source.getOwner(), Flag::Flipped);
  }
  for (OpOperand *sink : sinks) {
    if (auto generic = dyn_cast<linalg::GenericOp>(sink->getOwner())) {
      for (OpOperand *use : llvm::to_vector(llvm::make_pointer_range(
               generic.getMatchingBlockArgument(sink).getUses())))
        flipOperand(*use);
      continue;
    }
    auto conv = cast<ConvOp>(sink->getOwner());
    if (sink == &conv.getInputMutable()) {
      conv.setInputUnsigned(true);
      conv.setInputZeroPoint(conv.getInputZeroPoint() + 128);
    } else {
      conv.setFilterUnsigned(true);
      conv.setFilterZeroPoint(conv.getFilterZeroPoint() + 128);
    }
  }

  IRRewriter rewriter(tensors.front().getContext());
  for (Operation *op : inner) {
    setFlag(op, Flag::Flipped);
    if (op->getNumRegions() == 0)
      continue;
    for (Operation &scalar :
         llvm::make_early_inc_range(op->getRegion(0).front())) {
      for (OpOperand &operand : scalar.getOpOperands())
        if (getConstantWord(operand.get()))
          flipOperand(operand);
      rewriter.setInsertionPoint(&scalar);
      if (isa<arith::MinSIOp>(scalar))
        rewriter.replaceOpWithNewOp<arith::MinUIOp>(&scalar,
                                                    scalar.getOperands());
      else if (isa<arith::MaxSIOp>(scalar))
        rewriter.replaceOpWithNewOp<arith::MaxUIOp>(&scalar,
                                                    scalar.getOperands());
    }
  }
}

namespace {
struct FlipActivations : rvp::impl::FlipActivationsBase<FlipActivations> {
  void runOnOperation() override {
    bool packed = getCodegenOptions(getOperation()).packed;
    DenseSet<Value> visited;
    // Flips change the bodies that tell webs apart, so find them all first.
    SmallVector<Web, 0> webs;
    getOperation().walk([&](ConvOp op) {
      for (Value tensor : {Value(op.getInput()), Value(op.getResult())}) {
        if (!tensor || !isByteTensor(tensor) || visited.contains(tensor))
          continue;
        if (Web web(tensor, visited); web.isWorthFlipping(packed))
          webs.push_back(std::move(web));
      }
    });
    for (Web &web : webs)
      web.flipAll();
  }
};
} // namespace
