//===- LinearForm.cpp - Affine maps as offsets and strides ----------------===//

#include "rvp/Analysis/LinearForm.h"

#include "mlir/IR/AffineExprVisitor.h"

using namespace mlir;
using namespace rvp;

std::optional<LinearForm> rvp::getLinearForm(AffineExpr expr,
                                             unsigned numLoops) {
  if (!expr.isPureAffine())
    return std::nullopt;
  SimpleAffineExprFlattener flattener(numLoops, /*numSymbols=*/0);
  if (failed(flattener.walkPostOrder(expr)) || flattener.numLocals != 0)
    return std::nullopt;
  ArrayRef<int64_t> flat = flattener.operandExprStack.back();
  return LinearForm{flat.back(), llvm::to_vector(flat.drop_back())};
}

std::optional<LinearForm> rvp::getLinearForm(AffineMap map,
                                             ArrayRef<int64_t> strides) {
  LinearForm form{0, SmallVector<int64_t>(map.getNumDims())};
  for (auto [expr, stride] : llvm::zip_equal(map.getResults(), strides)) {
    std::optional<LinearForm> index = getLinearForm(expr, map.getNumDims());
    if (!index)
      return std::nullopt;
    form.offset += index->offset * stride;
    for (auto [total, part] : llvm::zip_equal(form.strides, index->strides))
      total += part * stride;
  }
  return form;
}
