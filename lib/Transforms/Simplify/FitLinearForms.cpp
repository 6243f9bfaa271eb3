//===- FitLinearForms.cpp - Replace a quantized add by one sum ------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Simplify/ScaledSum.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "llvm/ADT/SetVector.h"

namespace rvp {
#define GEN_PASS_DEF_FITLINEARFORMS
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Two multiplies, two adds, a shift and both sides of a clamp.
constexpr unsigned kFormCost = 7;

static bool isByte(Value value) { return value.getType().isInteger(8); }

/// Whether `op` flips or clamps a byte, which a form does at no cost.
static bool isByteAdjustment(Operation *op) {
  return isa<arith::XOrIOp, arith::MaxSIOp, arith::MinSIOp>(op) &&
         isByte(op->getResult(0)) && getConstantWord(op->getOperand(1));
}

/// Returns the nearest bytes that `op` is computed from, looking through flips.
/// Stops after three.
static SmallVector<Value> findSourceBytes(Operation *op) {
  llvm::SetVector<Value> seen(op->operand_begin(), op->operand_end());
  SmallVector<Value> bytes;
  for (size_t next = 0; next < seen.size() && bytes.size() < 3; ++next) {
    Value value = seen[next];
    Operation *source = value.getDefiningOp();
    if (matchPattern(value, m_Constant()))
      continue;
    bool isFlip = isa_and_present<arith::XOrIOp>(source) &&
                  getConstantWord(source->getOperand(1)) == -128;
    if (isByte(value) && !isFlip)
      bytes.push_back(value);
    else if (source && source->getBlock() == op->getBlock())
      seen.insert_range(source->getOperands());
  }
  return bytes;
}

static SmallVector<uint8_t> evaluateAllPairs(Evaluator &code) {
  static_assert(Evaluator::kLanes == 256);
  SmallVector<uint8_t> results;
  for (int b : llvm::seq(256))
    code.getInputLanes(1)[b] = static_cast<int8_t>(b);
  for (int a : llvm::seq(256)) {
    std::fill_n(code.getInputLanes(0), 256, static_cast<int8_t>(a));
    code.runLanes();
    results.append(code.getResultLanes(), code.getResultLanes() + 256);
  }
  return results;
}

static Value buildForm(ScalarBuilder &b, const ScaledSum &form, Value lhs,
                       Value rhs) {
  Type word = b.getI32Type();
  auto term = [&](Value byte, bool isUnsigned, int64_t factor) {
    return b.apply<arith::MulIOp>(b.convert(byte, word, isUnsigned), factor);
  };
  Value sum = term(lhs, form.lhsUnsigned, form.lhsFactor);
  Value addend = term(rhs, form.rhsUnsigned, form.rhsFactor);
  // The offset goes with the second operand, which is the one that models
  // broadcast, so that both leave the loop together.
  sum =
      b.apply<arith::AddIOp>(sum, b.apply<arith::AddIOp>(addend, form.offset));
  Value scaled = b.apply<arith::ShRSIOp>(sum, form.shift);

  Interval reached{INT64_MAX, INT64_MIN};
  for (uint8_t x : {0, 127, 128, 255})
    for (uint8_t y : {0, 127, 128, 255})
      reached = {std::min(reached.min, form.getScaled(x, y)),
                 std::max(reached.max, form.getScaled(x, y))};
  if (!Interval{form.min, form.max}.contains(reached)) {
    // A bound that nothing passes is free, and a whole byte is one clip.
    Interval byte = form.max > 127 ? Interval{0, 255} : Interval::ofWidth(8);
    scaled = b.clamp(scaled, reached.min < form.min ? form.min : byte.min,
                     reached.max > form.max ? form.max : byte.max);
  }
  return b.convert(scaled, b.getI8Type());
}

static void fitLinearForm(Operation *op) {
  SmallVector<Value> bytes = findSourceBytes(op);
  if (bytes.size() != 2)
    return;
  // Arguments keep their order; the search found them from the result back.
  auto position = [](Value byte) {
    auto argument = dyn_cast<BlockArgument>(byte);
    return argument ? argument.getArgNumber() + 1 : 0;
  };
  if (position(bytes[0]) > position(bytes[1]))
    std::swap(bytes[0], bytes[1]);
  Value result = op->getResult(0);
  if (estimateExclusiveCost(result, bytes, getCodegenOptions(op)) <= kFormCost)
    return;
  while (result.hasOneUse() && isByteAdjustment(*result.user_begin()))
    result = result.user_begin()->getResult(0);

  std::optional<Evaluator> code = Evaluator::compile(bytes, result);
  if (!code)
    return;
  if (std::optional<ScaledSum> form = findScaledSum(evaluateAllPairs(*code))) {
    ScalarBuilder b(op);
    result.replaceAllUsesWith(buildForm(b, *form, bytes[0], bytes[1]));
  }
}

namespace {
struct FitLinearForms : rvp::impl::FitLinearFormsBase<FitLinearForms> {
  void runOnOperation() override {
    getOperation().walk([](linalg::GenericOp generic) {
      for (Operation &op : *generic.getBody())
        if (op.getNumResults() == 1 && isByte(op.getResult(0)) &&
            !op.use_empty())
          fitLinearForm(&op);
      eraseDeadOps(*generic.getBody());
    });
  }
};
} // namespace
