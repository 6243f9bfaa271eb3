//===- ContractionSums.cpp - One sum from partial ones --------------------===//

#include "ContractionSums.h"

#include "ContractionMatcher.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace rvp;
using linalg::GenericOp;

static bool isZero(Value tensor) {
  auto fill = tensor.getDefiningOp<GenericOp>();
  Value scalar = isElementwise(fill) ? getYieldedScalar(fill) : Value();
  return matchPattern(scalar ? scalar : tensor, m_Zero());
}

/// Whether a step of `outer` is `extent` steps of `inner` in all of `inputs`.
static bool continues(ArrayRef<Indexed> inputs, unsigned outer, unsigned inner,
                      int64_t extent) {
  return llvm::all_of(inputs, [&](const Indexed &input) {
    return llvm::all_of(input.map.getResults(), [&](AffineExpr expr) {
      std::optional<LinearForm> form =
          getLinearForm(expr, input.map.getNumDims());
      return form && form->strides[outer] == form->strides[inner] * extent;
    });
  });
}

/// Makes one loop of reductions that run on from each other.
static void joinLoops(MutableArrayRef<Indexed> inputs, AffineMap &output,
                      SmallVector<int64_t> &extents) {
  for (unsigned outer : llvm::seq(output.getNumDims())) {
    for (unsigned inner : llvm::seq(output.getNumDims())) {
      if (outer == inner || output.isFunctionOfDim(outer) ||
          output.isFunctionOfDim(inner) ||
          !continues(inputs, outer, inner, extents[inner]))
        continue;
      llvm::SmallBitVector dropped(extents.size());
      dropped.set(outer);
      for (Indexed &input : inputs)
        input.map = compressDims(input.map, dropped);
      output = compressDims(output, dropped);
      extents[inner] *= extents[outer];
      extents.erase(extents.begin() + outer);
      return joinLoops(inputs, output, extents);
    }
  }
}

void rvp::mergePartialSums(RewriterBase &rewriter, GenericOp total) {
  auto element = dyn_cast_if_present<BlockArgument>(getTerm(total));
  if (!element || element.getOwner() != total.getBody() ||
      total.getNumReductionLoops() == 0)
    return;
  OpOperand *partials = total.getMatchingOpOperand(element);
  AffineMap read = total.getMatchingIndexingMap(partials);
  auto parts = partials->get().getDefiningOp<GenericOp>();
  if (!parts || !getTerm(parts) || !parts->hasOneUse() ||
      parts->getBlock() != total->getBlock() || !read.isPermutation() ||
      !parts.getIndexingMapsArray().back().isProjectedPermutation() ||
      !isZero(parts.getDpsInits().front()))
    return;

  AffineMap output = total.getIndexingMapsArray()
                         .back()
                         .compose(inversePermutation(read))
                         .compose(parts.getIndexingMapsArray().back());
  SmallVector<OpOperand *> sources =
      llvm::filter_to_vector(parts.getDpsInputOperands(), [&](OpOperand *in) {
        return parts.payloadUsesValueFromOperand(in);
      });
  SmallVector<Indexed> inputs;
  for (OpOperand *source : sources)
    inputs.push_back({source->get(), parts.getMatchingIndexingMap(source)});
  SmallVector<int64_t> extents = parts.getStaticLoopRanges();
  joinLoops(inputs, output, extents);

  rewriter.setInsertionPoint(total);
  auto body = [&](OpBuilder &builder, ValueRange in) {
    SmallVector<Value> elements(parts.getBody()->getArguments());
    for (auto [source, value] : llvm::zip(sources, in))
      elements[source->getOperandNumber()] = value;
    elements.back() = in.back();
    return cloneBody(builder, parts, elements);
  };
  auto whole =
      createGeneric(rewriter, parts.getLoc(), inputs,
                    {total.getDpsInits().front(), output}, body, extents)
          .getDefiningOp<GenericOp>();
  if (std::string reason; !matchContraction(whole, reason))
    return rewriter.eraseOp(whole);
  recordFusion(parts, total);
  rewriter.replaceOp(total, whole);
  rewriter.eraseOp(parts);
}
