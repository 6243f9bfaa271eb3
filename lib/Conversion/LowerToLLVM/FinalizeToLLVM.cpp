//===- FinalizeToLLVM.cpp - Upstream dialects to LLVM ---------------------===//

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {
#define GEN_PASS_DEF_FINALIZETOLLVM
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
struct FinalizeToLLVM : rvp::impl::FinalizeToLLVMBase<FinalizeToLLVM> {
  void runOnOperation() override;
};
} // namespace

/// Does what `expand-strided-metadata` does, without visiting every op of every
/// kernel.
static LogicalResult expandViews(ModuleOp module) {
  SmallVector<Operation *> views;
  module.walk([&](Operation *op) {
    if (isa<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp>(
            op))
      views.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  return applyOpPatternsGreedily(views, std::move(patterns), config);
}

void FinalizeToLLVM::runOnOperation() {
  ModuleOp module = getOperation();
  MLIRContext *context = &getContext();
  Target isa = getCodegenOptions(module).target;

  if (failed(expandViews(module)))
    return signalPassFailure();
  // Bare metal has nowhere to report an assertion to.
  module.walk([](cf::AssertOp op) { op.erase(); });
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPrivate() && !function.isExternal())
      function->setAttr("llvm.linkage", LLVM::LinkageAttr::get(
                                            context, LLVM::Linkage::Internal));

  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(isa.xlen);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter converter(context, options);
  SymbolTableCollection symbols;
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns, &symbols);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return signalPassFailure();

  auto alignNaturally = [&](auto access, Type type) {
    if (!access.getAlignment())
      access.setAlignment(getElementBytes(type, isa.xlen));
  };
  module.walk([&](Operation *op) {
    if (auto load = dyn_cast<LLVM::LoadOp>(op))
      alignNaturally(load, load.getType());
    else if (auto store = dyn_cast<LLVM::StoreOp>(op))
      alignNaturally(store, store.getValue().getType());
  });
  // LLVM's code generator would extend such a value again.
  module.walk([](LLVM::SExtOp wide) {
    auto narrow = wide.getArg().getDefiningOp<LLVM::TruncOp>();
    if (!narrow || !narrow.hasNoSignedWrap() ||
        narrow.getArg().getType() != wide.getType())
      return;
    wide.replaceAllUsesWith(narrow.getArg());
    wide.erase();
  });
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  StringAttr::get(context, isa.getLLVMDataLayout()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  StringAttr::get(context, isa.getLLVMTriple()));
}
