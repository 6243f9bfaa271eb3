//===- RVPToArith.cpp - Scalar twins of register ops ----------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace rvp {
#define GEN_PASS_DEF_RVPTOARITH
#include "rvp/Conversion/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool usesVectors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
}

static Lanes split(OpBuilder &builder, Location loc, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return {value};
  if (auto joined = value.getDefiningOp<vector::FromElementsOp>())
    return joined.getElements();
  Lanes lanes;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    lanes.push_back(builder.createOrFold<vector::ExtractOp>(
        loc, value, delinearize(i, computeStrides(type.getShape()))));
  return lanes;
}

static SmallVector<Lanes> splitOperands(OpBuilder &builder, Operation *op) {
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return split(builder, op->getLoc(), operand);
  });
}

static void replaceByLanes(RewriterBase &rewriter, Operation *op,
                           const Lanes &lanes) {
  if (auto type = dyn_cast<VectorType>(op->getResult(0).getType()))
    rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, type, lanes);
  else
    rewriter.replaceOp(op, lanes.front());
}

/// Computes the lanes of an upstream op on vectors; or nothing.
static Lanes computeLanes(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  int64_t count = type ? type.getNumElements() : 1;
  SmallVector<Lanes> in = splitOperands(builder, op);
  auto locate = [](auto access, VectorType whole) {
    SmallVector<int64_t> position(access.getStaticPosition());
    bool isKnown = llvm::all_of(position, [](int64_t i) { return i >= 0; });
    position.resize(whole.getRank());
    return isKnown ? linearize(position, computeStrides(whole.getShape())) : -1;
  };
  return TypeSwitch<Operation *, Lanes>(op)
      .Case([&](vector::ShapeCastOp) { return in[0]; })
      .Case([&](vector::BroadcastOp) {
        return in[0].size() == 1 ? Lanes(count, in[0][0]) : Lanes();
      })
      .Case([&](vector::BitCastOp) {
        return bitcastLanes(builder, loc, in[0], element);
      })
      .Case([&](vector::ExtractOp extract) {
        int64_t first = locate(extract, extract.getSourceVectorType());
        return first < 0 ? Lanes() : Lanes(ArrayRef(in[0]).slice(first, count));
      })
      .Case([&](vector::InsertOp insert) {
        int64_t first = locate(insert, type);
        if (first < 0)
          return Lanes();
        llvm::copy(in[0], in[1].begin() + first);
        return in[1];
      })
      .Case([&](vector::ShuffleOp shuffle) {
        in[0].append(in[1]);
        Lanes lanes;
        int64_t row = count / type.getDimSize(0);
        for (int64_t i : shuffle.getMask())
          llvm::append_range(
              lanes, ArrayRef(in[0]).slice(std::max<int64_t>(i, 0) * row, row));
        return lanes;
      })
      .Case([&](vector::ReductionOp reduction) {
        Value sum = reduction.getAcc();
        for (Value lane : in[0])
          sum = sum ? vector::makeArithReduction(builder, loc,
                                                 reduction.getKind(), sum, lane)
                    : lane;
        return Lanes{sum};
      })
      .Default([&](Operation *) {
        Lanes lanes;
        for (int64_t i = 0; i < count && op->hasTrait<OpTrait::Elementwise>();
             ++i) {
          Operation *lane = builder.clone(*op);
          for (auto [index, all] : llvm::enumerate(in))
            lane->setOperand(index, all[i % all.size()]);
          lane->getResult(0).setType(element);
          lanes.push_back(lane->getResult(0));
        }
        return lanes;
      });
}

/// Whether `op` on vectors has a lowering that keeps them in registers.
static bool staysInRegisters(Operation *op, const CodegenOptions &options) {
  auto fits = [&](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return !vector ||
           (isRegisterVector(vector) && vector.getElementTypeBitWidth() >= 8 &&
            vector.getNumElements() * vector.getElementTypeBitWidth() <=
                options.target.xlen);
  };
  if (!options.packed || !llvm::all_of(op->getOperandTypes(), fits) ||
      !llvm::all_of(op->getResultTypes(), fits))
    return false;
  if (isRegisterOp(op))
    return isNative(op, options);
  return TypeSwitch<Operation *, bool>(op)
      .Case<arith::ConstantOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
            vector::BitCastOp, vector::ShapeCastOp>([](auto) { return true; })
      .Case<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MinUIOp,
            arith::MaxSIOp, arith::MaxUIOp>([](auto lanes) {
        return cast<VectorType>(lanes.getType()).getElementTypeBitWidth() <= 16;
      })
      .Case([](vector::BroadcastOp broadcast) {
        return broadcast.getSourceType().isInteger();
      })
      .Case([](vector::ExtractOp extract) {
        return !extract.hasDynamicPosition() && extract.getNumIndices() == 1 &&
               extract.getType().isInteger();
      })
      .Default(false);
}

namespace {
/// %s = rvp.add_sat %a, %b : vector<4xi8>
///   =>
/// %s = vector.from_elements of a clamped arith.addi for each lane
struct ExpandRegisterOp : RewritePattern {
  explicit ExpandRegisterOp(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isRegisterOp(op))
      return failure();
    replaceByLanes(rewriter, op,
                   buildTwin(rewriter, op, splitOperands(rewriter, op)));
    return success();
  }
};

struct RVPToArith : rvp::impl::RVPToArithBase<RVPToArith> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    SmallVector<Operation *> ops;
    // Vectors in a block stay together or not at all.
    DenseSet<Block *> scalarBlocks;
    getOperation().walk([&](Operation *op) {
      if (isa<func::ReturnOp>(op))
        return;
      if (usesVectors(op) && !staysInRegisters(op, options))
        scalarBlocks.insert(op->getBlock());
      if (usesVectors(op) || isRegisterOp(op))
        ops.push_back(op);
    });
    llvm::erase_if(ops, [&](Operation *op) {
      return usesVectors(op) ? !scalarBlocks.contains(op->getBlock()) ||
                                   isa<arith::ConstantOp>(op)
                             : isNative(op, options);
    });

    IRRewriter rewriter(&getContext());
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      if (isa<vector::FromElementsOp>(op))
        continue;
      if (isa<vector::ToElementsOp>(op)) {
        rewriter.replaceOp(op, splitOperands(rewriter, op).front());
        continue;
      }
      Lanes lanes;
      if (isRegisterOp(op))
        lanes = buildTwin(rewriter, op, splitOperands(rewriter, op));
      else if (op->getNumResults() == 1 && op->getNumRegions() == 0)
        lanes = computeLanes(rewriter, op);
      if (lanes.empty()) {
        emitError(op->getLoc())
            << "this form of " << op->getName()
            << " is not supported in the body of an op; use vector.extract "
               "and vector.insert at fixed positions";
        return signalPassFailure();
      }
      replaceByLanes(rewriter, op, lanes);
    }
  }
};
} // namespace

void rvp::populateRVPToArithPatterns(RewritePatternSet &patterns) {
  patterns.add<ExpandRegisterOp>(patterns.getContext());
}
