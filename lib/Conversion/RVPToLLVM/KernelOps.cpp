//===- KernelOps.cpp - Instructions that only tiles use -------------------===//

#include "KernelOps.h"
#include "InstructionBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Target/InlineAsm.h"

using namespace mlir;
using namespace rvp;

namespace {
template <typename OpTy>
struct KernelLowering : OpConversionPattern<OpTy> {
  KernelLowering(const TypeConverter &converter, MLIRContext *context,
                 const Target &target)
      : OpConversionPattern<OpTy>(converter, context), target(target) {}
  const Target &target;
};

struct LowerCopyPair : KernelLowering<CopyPairOp> {
  using KernelLowering::KernelLowering;
  LogicalResult
  matchAndRewrite(CopyPairOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    std::optional<std::string> text =
        target.xlen == 32
            ? getInlineAsm(target, target.generation == PGeneration::P0p9
                                       ? "add64"
                                       : "addd")
            : std::nullopt;
    if (!text)
      return op.emitOpError()
             << "needs RV32 with pairs, not " << target.getISAString();
    // LLVM gives a 64-bit operand an even register and the next.
    Location loc = op.getLoc();
    Type word = rewriter.getI32Type(), pair = rewriter.getI64Type();
    Value half = LLVM::ConstantOp::create(rewriter, loc, pair, 32);
    Value low = LLVM::ZExtOp::create(rewriter, loc, pair, adaptor.getFirst());
    Value high = LLVM::ShlOp::create(
        rewriter, loc,
        LLVM::ZExtOp::create(rewriter, loc, pair, adaptor.getSecond()), half);
    Value both = LLVM::OrOp::create(rewriter, loc, low, high);
    Value copy = buildInlineAsm(rewriter, loc, pair,
                                text->replace(text->find("$2"), 2, "zero"),
                                "=R,R", both, /*ordered=*/true);
    Value first = LLVM::TruncOp::create(rewriter, loc, word, copy);
    Value second = LLVM::TruncOp::create(
        rewriter, loc, word, LLVM::LShrOp::create(rewriter, loc, copy, half));
    rewriter.replaceOp(op, {first, second});
    return success();
  }
};

struct LowerClipHalves : KernelLowering<ClipHalvesOp> {
  using KernelLowering::KernelLowering;
  LogicalResult
  matchAndRewrite(ClipHalvesOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    bool isOld = target.generation == PGeneration::P0p9;
    std::optional<std::string> add = getInlineAsm(target,
                                                  isOld ? "add16" : "padd.h"),
                               clip = getInlineAsm(
                                   target, isOld ? "uclip16" : "pusati.h", 8);
    if (!add || !clip)
      return op.emitOpError()
             << "needs P, which " << target.getISAString() << " lacks";
    Value sums =
        buildInlineAsm(rewriter, op.getLoc(), op.getType(), *add, "=r,r,r",
                       adaptor.getOperands(), /*ordered=*/true);
    rewriter.replaceOp(op,
                       buildInlineAsm(rewriter, op.getLoc(), op.getType(),
                                      *clip, "=r,r", sums, /*ordered=*/true));
    return success();
  }
};
} // namespace

void rvp::populateKernelOpPatterns(RewritePatternSet &patterns,
                                   const TypeConverter &converter,
                                   const Target &target) {
  patterns.add<LowerCopyPair, LowerClipHalves>(converter, patterns.getContext(),
                                               target);
}
