//===- FlattenConstants.cpp - Constants as arrays of bytes ----------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {
#define GEN_PASS_DEF_FLATTENCONSTANTS
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Returns the bytes of `global` as the target holds them, or null.
static DenseElementsAttr getBytes(memref::GlobalOp global, unsigned xlen) {
  int64_t size = getBufferBytes(global.getType(), xlen);
  auto flat =
      RankedTensorType::get({size}, IntegerType::get(global.getContext(), 8));
  Attribute value = global.getConstantInitValue();
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value)) {
    ArrayRef<char> data = resource.getData();
    if (static_cast<int64_t>(data.size()) != size)
      return {};
    return DenseElementsAttr::getFromRawBuffer(flat, data);
  }
  auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(value);
  if (!dense || !dense.getElementType().isIntOrIndexOrFloat())
    return {};
  Type element = dense.getElementType();
  int64_t bytes = getElementBytes(element, xlen);
  if (!dense.isSplat() && element.isIntOrFloat() &&
      element.getIntOrFloatBitWidth() == 8 * bytes)
    return DenseElementsAttr::getFromRawBuffer(flat, dense.getRawData());

  if (isa<FloatType>(element))
    dense = cast<DenseIntOrFPElementsAttr>(dense.bitcast(IntegerType::get(
        global.getContext(), element.getIntOrFloatBitWidth())));
  SmallVector<char> data;
  data.reserve(size);
  for (const APInt &number : dense.getValues<APInt>()) {
    APInt bits = number.zextOrTrunc(8 * bytes);
    for (int64_t i = 0; i < bytes; ++i)
      data.push_back(static_cast<char>(bits.extractBitsAsZExtValue(8, 8 * i)));
  }
  return DenseElementsAttr::getFromRawBuffer(flat, data);
}

namespace {
struct FlattenConstants : rvp::impl::FlattenConstantsBase<FlattenConstants> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Target target = getCodegenOptions(module).target;
    DenseMap<StringAttr, SmallVector<memref::GetGlobalOp>> uses;
    module.walk([&](memref::GetGlobalOp use) {
      uses[use.getNameAttr().getAttr()].push_back(use);
    });

    DenseMap<Attribute, memref::GlobalOp> globalOf;
    for (auto global :
         llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
      auto found = uses.find(global.getSymNameAttr());
      if (found == uses.end()) {
        global.erase();
        continue;
      }
      DenseElementsAttr bytes = getBytes(global, target.xlen);
      if (!bytes) {
        emitError(global.getLoc(), "expected a constant with the data of a ")
            << global.getType();
        return signalPassFailure();
      }

      // Loops read a register at a time, but never more than there is.
      int64_t alignment = std::max<int64_t>(
          getElementBytes(global.getType().getElementType(), target.xlen),
          std::min<int64_t>(llvm::PowerOf2Ceil(bytes.size()),
                            target.getRegisterBytes()));
      auto [entry, isNew] = globalOf.try_emplace(bytes, global);
      memref::GlobalOp kept = entry->second;
      if (isNew) {
        kept.setType(MemRefType::get({bytes.size()}, bytes.getElementType()));
        kept.setInitialValueAttr(bytes);
        kept.setPrivate();
        kept.setAlignment(alignment);
      } else {
        kept.setAlignment(std::max<uint64_t>(alignment, *kept.getAlignment()));
        global.erase();
      }

      for (memref::GetGlobalOp use : found->second) {
        ImplicitLocOpBuilder b(use.getLoc(), use);
        Value view =
            memref::GetGlobalOp::create(b, kept.getType(), kept.getName());
        if (view.getType() != use.getType())
          view = memref::ViewOp::create(b, use.getType(), view,
                                        arith::ConstantIndexOp::create(b, 0),
                                        ValueRange());
        use.replaceAllUsesWith(view);
        use.erase();
      }
    }
  }
};
} // namespace
