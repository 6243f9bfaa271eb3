//===- QuantizeEdges.cpp - Give the caller the integers -------------------===//

#include "Edges.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/Interval.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Network/Passes.h"
#include "llvm/ADT/bit.h"

#include <cmath>

namespace rvp {
#define GEN_PASS_DEF_QUANTIZEEDGES
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
struct Quantization {
  float scale = 0;
  int64_t zeroPoint = 0;
  bool isUnsigned = false;
};
} // namespace

static bool isByteOrHalfword(Type type) {
  return type.isInteger(8) || type.isInteger(16);
}

/// Returns the quantization that the op applies, if it does only that.
static std::optional<Quantization> matchQuantize(EdgeOp &edge) {
  Type type = edge.getResultType();
  if (!edge.getSourceType().isF32() || !isByteOrHalfword(type))
    return std::nullopt;
  Quantization found;
  APFloat constant(0.0);
  for (Operation &op : *edge.op.getBody())
    if (found.scale == 0 && isa<arith::DivFOp, arith::MulFOp>(op) &&
        matchPattern(op.getOperand(1), m_ConstantFloat(&constant)))
      found.scale =
          float(isa<arith::DivFOp>(op) ? constant.convertToDouble()
                                       : 1 / constant.convertToDouble());
  Evaluator code = *Evaluator::compile(*edge.op.getBody());
  auto at = [&](float x) { return code.run({llvm::bit_cast<int32_t>(x), 0}); };
  found.isUnsigned = at(-INFINITY) == 0;
  Interval all = Interval::of(type, found.isUnsigned);
  auto read = [&](float x) {
    return found.isUnsigned ? at(x) & all.max : at(x);
  };
  found.zeroPoint = read(0);
  bool isRight = llvm::all_of(llvm::seq(all.min, all.max + 1), [&](int64_t q) {
    return read(float(q - found.zeroPoint) * found.scale) == q;
  });
  return isRight ? std::optional(found) : std::nullopt;
}

static std::optional<Quantization> matchDequantize(EdgeOp &edge) {
  Type type = edge.getSourceType();
  if (!edge.getResultType().isF32() || !isByteOrHalfword(type))
    return std::nullopt;
  Evaluator code = *Evaluator::compile(*edge.op.getBody());
  auto at = [&](int64_t q) {
    return llvm::bit_cast<float>(int32_t(
        code.run({llvm::SignExtend64(q, type.getIntOrFloatBitWidth()), 0})));
  };
  Quantization found;
  found.isUnsigned = at(-1) > at(0);
  Interval all = Interval::of(type, found.isUnsigned);
  auto values = llvm::seq(all.min, all.max + 1);
  auto zero = llvm::find_if(values, [&](int64_t q) { return at(q) == 0; });
  if (zero == values.end())
    return std::nullopt;
  found.zeroPoint = *zero;
  found.scale = *zero == all.max ? -at(*zero - 1) : at(*zero + 1);
  bool isRight = found.scale > 0 && llvm::all_of(values, [&](int64_t q) {
                   return std::abs(at(q) / found.scale -
                                   float(q - found.zeroPoint)) < 0.05F;
                 });
  return isRight ? std::optional(found) : std::nullopt;
}

static DictionaryAttr describe(DictionaryAttr given,
                               const Quantization &quantization,
                               Builder builder) {
  NamedAttrList attributes(given);
  attributes.set(kScaleAttr, builder.getF32FloatAttr(quantization.scale));
  attributes.set(kZeroPointAttr,
                 builder.getI32IntegerAttr(int32_t(quantization.zeroPoint)));
  if (quantization.isUnsigned)
    attributes.set(kUnsignedAttr, builder.getUnitAttr());
  return attributes.getDictionary(builder.getContext());
}

namespace {
struct QuantizeEdges : rvp::impl::QuantizeEdgesBase<QuantizeEdges> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.isPublic() || function.isExternal() ||
        !getCodegenOptions(function).quantizedIO)
      return;
    Builder builder(&getContext());
    for (BlockArgument argument : function.getArguments()) {
      std::optional<EdgeOp> edge = EdgeOp::after(argument);
      if (std::optional<Quantization> found =
              edge ? matchQuantize(*edge) : std::nullopt) {
        unsigned index = argument.getArgNumber();
        function.setArgAttrs(
            index, describe(function.getArgAttrDict(index), *found, builder));
        edge->bypass(edge->getResultType());
      }
    }
    Operation *end = function.front().getTerminator();
    for (OpOperand &result : end->getOpOperands()) {
      std::optional<EdgeOp> edge = EdgeOp::before(result.get());
      if (std::optional<Quantization> found =
              edge ? matchDequantize(*edge) : std::nullopt) {
        unsigned index = result.getOperandNumber();
        function.setResultAttrs(
            index,
            describe(function.getResultAttrDict(index), *found, builder));
        edge->bypass(edge->getSourceType());
      }
    }
    function.setType(builder.getFunctionType(
        function.front().getArgumentTypes(), end->getOperandTypes()));
  }
};
} // namespace
