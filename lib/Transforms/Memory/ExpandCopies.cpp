//===- ExpandCopies.cpp - Copies as linalg --------------------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_EXPANDCOPIES
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;

namespace {
struct ExpandCopies : rvp::impl::ExpandCopiesBase<ExpandCopies> {
  void runOnOperation() override {
    getOperation().walk([](memref::CopyOp copy) {
      OpBuilder builder(copy);
      rvp::createCopy(builder, copy.getLoc(), copy.getSource(),
                      copy.getTarget());
      copy.erase();
    });
  }
};
} // namespace
