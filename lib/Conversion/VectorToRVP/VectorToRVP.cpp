//===- VectorToRVP.cpp - Select P operations ------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Target/MachineModel.h"

namespace rvp {
#define GEN_PASS_DEF_VECTORTORVP
#include "rvp/Conversion/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Replaces `op`, and erases the producers that only it used.
static void replaceWithProducers(PatternRewriter &rewriter, Operation *op,
                                 Value replacement,
                                 ArrayRef<Operation *> producers) {
  rewriter.replaceOp(op, replacement);
  for (Operation *producer :
       llvm::SmallSetVector<Operation *, 2>(producers.begin(), producers.end()))
    if (producer->use_empty())
      rewriter.eraseOp(producer);
}

namespace {

/// %a = arith.extsi %w : vector<2x4xi8> to vector<2x4xi32>
/// %b = arith.extui %x : vector<2x4xi8> to vector<2x4xi32>
/// vector.contract {(i, k), (i, k) -> (i)} %a, %b, %acc
///   =>
/// rvp.dot %acc, %w, %x {rhsUnsigned}
struct SelectDot : OpRewritePattern<vector::ContractionOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(vector::ContractionOp op,
                                PatternRewriter &rewriter) const override {
    AffineMap both = rewriter.getMultiDimIdentityMap(2);
    if (op.getKind() != vector::CombiningKind::ADD ||
        op.getIndexingMapsArray() !=
            SmallVector<AffineMap>{both, both, both.getMajorSubMap(1)})
      return rewriter.notifyMatchFailure(op, "not a sum along each row");
    auto wide = op.getLhsType();
    if (!wide.getElementType().isInteger(32) || wide != op.getRhsType() ||
        !isRegisterVector(op.getType()) ||
        (wide.getDimSize(1) != 2 && wide.getDimSize(1) != 4))
      return rewriter.notifyMatchFailure(op, "a row is not one word");
    auto lanes = cast<VectorType>(
        wide.clone(rewriter.getIntegerType(32 / wide.getDimSize(1))));
    if (!isWidened(op.getLhs(), lanes) || !isWidened(op.getRhs(), lanes))
      return rewriter.notifyMatchFailure(op, "operands are not widened lanes");

    Operation *lhs = op.getLhs().getDefiningOp();
    Operation *rhs = op.getRhs().getDefiningOp();
    auto narrow = [&](Operation *def) -> Value {
      if (def->getNumOperands() == 1)
        return def->getOperand(0);
      return rewriter.createOrFold<arith::TruncIOp>(op.getLoc(), lanes,
                                                    def->getResult(0));
    };
    Value lhsLanes = narrow(lhs), rhsLanes = narrow(rhs);
    Value dot =
        DotOp::create(rewriter, op.getLoc(), op.getType(), op.getAcc(),
                      lhsLanes, rhsLanes, isa<arith::ExtUIOp>(lhs),
                      isa<arith::ExtUIOp>(rhs), hasFlag(op, Flag::Bounded));
    replaceWithProducers(rewriter, op, dot, {lhs, rhs});
    return success();
  }

  /// Whether `value` extends `lanes` as a dot can, or is a constant that fits.
  static bool isWidened(Value value, VectorType lanes) {
    unsigned bits = lanes.getElementTypeBitWidth();
    APInt splat;
    if (matchPattern(value, m_ConstantInt(&splat)))
      return splat.isSignedIntN(bits);
    Operation *def = value.getDefiningOp();
    return (isa_and_present<arith::ExtSIOp>(def) ||
            (isa_and_present<arith::ExtUIOp>(def) && bits == 8)) &&
           def->getOperand(0).getType() == lanes;
  }
};

/// arith.addi %a, %b : vector<4xi8>  =>  rvp.add %a, %b
template <typename ArithOp, typename RegisterOp>
struct SelectLanes : OpRewritePattern<ArithOp> {
  using OpRewritePattern<ArithOp>::OpRewritePattern;

  LogicalResult matchAndRewrite(ArithOp op,
                                PatternRewriter &rewriter) const override {
    if (!isRegisterVector(op.getType()))
      return rewriter.notifyMatchFailure(op, "not one register wide");
    if constexpr (llvm::is_one_of<RegisterOp, MinOp, MaxOp>::value) {
      if (getElementTypeOrSelf(op.getType()).getIntOrFloatBitWidth() > 16)
        return rewriter.notifyMatchFailure(op, "lanes are too wide");
      rewriter.replaceOpWithNewOp<RegisterOp>(
          op, op.getLhs(), op.getRhs(),
          isa<arith::MinUIOp, arith::MaxUIOp>(op));
    } else {
      rewriter.replaceOpWithNewOp<RegisterOp>(op, op.getLhs(), op.getRhs());
    }
    return success();
  }
};

/// arith.shrsi %a, dense<3> : vector<2xi16>  =>  rvp.shift_right %a, 3
template <typename ArithOp, LaneOp Kind>
struct SelectShift : OpRewritePattern<ArithOp> {
  using OpRewritePattern<ArithOp>::OpRewritePattern;

  LogicalResult matchAndRewrite(ArithOp op,
                                PatternRewriter &rewriter) const override {
    APInt amount;
    if (!isRegisterVector(op.getType()) ||
        !matchPattern(op.getRhs(), m_ConstantInt(&amount)))
      return rewriter.notifyMatchFailure(op, "not a register by a constant");
    unsigned bits = amount.getBitWidth();
    if ((bits != 8 && bits != 16) || amount.isZero() || amount.uge(bits))
      return rewriter.notifyMatchFailure(op, "no such shift of such lanes");
    rewriter.replaceOp(op, createLaneOp(rewriter, op.getLoc(), Kind,
                                        op.getLhs(), amount.getZExtValue()));
    return success();
  }
};

/// minsi(maxsi(%x, -128), 127)  =>  rvp.clip %x, 7
template <typename OuterOp, typename InnerOp>
struct SelectClip : OpRewritePattern<OuterOp> {
  using OpRewritePattern<OuterOp>::OpRewritePattern;

  /// Returns the operand of `op` that is compared with the constant `bound`.
  static Value getBounded(Operation *op, APInt &bound) {
    for (unsigned i : {1, 0})
      if (matchPattern(op->getOperand(i), m_ConstantInt(&bound)))
        return op->getOperand(1 - i);
    return nullptr;
  }

  LogicalResult matchAndRewrite(OuterOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(32))
      return rewriter.notifyMatchFailure(op, "not a word");
    APInt low, high;
    Value half = getBounded(op, high);
    Operation *inner = half ? half.getDefiningOp<InnerOp>() : nullptr;
    Value input = inner ? getBounded(inner, low) : nullptr;
    if (!input)
      return rewriter.notifyMatchFailure(op, "not a clamp to constants");
    if (isa<arith::MaxSIOp>(op))
      std::swap(low, high);
    if (high.isNegative() || !high.isMask() || (!low.isZero() && low != ~high))
      return rewriter.notifyMatchFailure(op, "bounds are no power of two");

    Value clip = ClipOp::create(rewriter, op.getLoc(), input, high.countr_one(),
                                low.isZero());
    replaceWithProducers(rewriter, op, clip, {inner});
    return success();
  }
};

/// addi(%acc, muli(%a, %b))  =>  rvp.mul_add %acc, %a, %b
struct SelectMulAdd : OpRewritePattern<arith::AddIOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(arith::AddIOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getType().isInteger(32))
      return rewriter.notifyMatchFailure(op, "not a word");
    auto function = op->getParentOfType<func::FuncOp>();
    bool isInKernel = function && hasFlag(function, Flag::Kernel);
    if (isInKernel &&
        MachineModel::get(getCodegenOptions(op).target).dotBusy > 1 &&
        llvm::any_of(*op->getBlock(),
                     llvm::IsaPred<vector::ContractionOp, DotOp>))
      return rewriter.notifyMatchFailure(op, "the dots keep the DSP unit busy");
    for (unsigned i : {1, 0}) {
      auto product = op->getOperand(i).getDefiningOp<arith::MulIOp>();
      Value acc = op->getOperand(1 - i);
      // The instruction overwrites the addend. With a copy of that it gains
      // nothing but a tile's spare register, and hides the sum from LLVM.
      bool needsCopy =
          !acc.hasOneUse() || acc.getParentBlock() != op->getBlock();
      if (!product || !product->hasOneUse() ||
          product->getBlock() != op->getBlock() ||
          matchPattern(acc, m_Constant()) || (needsCopy && !isInKernel))
        continue;
      Value sum = MulAddOp::create(rewriter, op.getLoc(), acc, product.getLhs(),
                                   product.getRhs());
      replaceWithProducers(rewriter, op, sum, {product});
      return success();
    }
    return rewriter.notifyMatchFailure(op, "adds no product of its own");
  }
};

struct VectorToRVP : rvp::impl::VectorToRVPBase<VectorToRVP> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    if (!options.packed)
      return;
    RewritePatternSet patterns(&getContext());
    populateVectorToRVPPatterns(patterns);
    // As two instructions it would gain nothing, and the add would wait.
    if (options.target.generation == PGeneration::P0p9)
      patterns.add<SelectMulAdd>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

} // namespace

void rvp::populateVectorToRVPPatterns(RewritePatternSet &patterns) {
  patterns.add<
      SelectDot, SelectClip<arith::MinSIOp, arith::MaxSIOp>,
      SelectClip<arith::MaxSIOp, arith::MinSIOp>,
      SelectLanes<arith::AddIOp, AddOp>, SelectLanes<arith::SubIOp, SubOp>,
      SelectLanes<arith::MinSIOp, MinOp>, SelectLanes<arith::MinUIOp, MinOp>,
      SelectLanes<arith::MaxSIOp, MaxOp>, SelectLanes<arith::MaxUIOp, MaxOp>,
      SelectShift<arith::ShLIOp, LaneOp::ShiftLeft>,
      SelectShift<arith::ShRSIOp, LaneOp::ShiftRight>,
      SelectShift<arith::ShRUIOp, LaneOp::ShiftRightU>>(patterns.getContext());
}
