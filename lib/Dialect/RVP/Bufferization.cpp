//===- Bufferization.cpp - Bufferization of rvp.conv ----------------------===//

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace rvp;

namespace {
struct ConvModel : DstBufferizableOpInterfaceExternalModel<ConvModel, ConvOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<ConvOp>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> buffers;
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    auto conv = ConvOp::create(rewriter, op->getLoc(), TypeRange(), buffers,
                               op->getAttrs());
    rewriter.inlineRegionBefore(op->getRegion(0), conv.getEpilogue(),
                                conv.getEpilogue().end());
    replaceOpWithBufferizedValues(rewriter, op, buffers.back());
    return success();
  }
};
} // namespace

void rvp::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, RVPDialect *) {
    ConvOp::attachInterface<ConvModel>(*context);
  });
}
