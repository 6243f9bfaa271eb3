//===- Constants.h - Constants in a model or beside it ----------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_CONSTANTS_H
#define RVP_LIB_IMPORT_ONNX_CONSTANTS_H

#include "ONNX/Schema.pb.h"
#include "Types.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

namespace rvp::onnx {

class ConstantDecoder {
public:
  /// External data must lie in the folder of `modelPath`, or below it.
  ConstantDecoder(mlir::MLIRContext *context, llvm::StringRef modelPath)
      : context(context), modelPath(modelPath) {}

  llvm::Expected<mlir::DenseElementsAttr>
  decode(const schema::Constant &constant);

private:
  llvm::Expected<std::string> locate(llvm::StringRef name) const;
  llvm::Expected<std::string> readExternal(const schema::Constant &constant,
                                           uint64_t size) const;

  mlir::MLIRContext *context;
  llvm::StringRef modelPath;
  int64_t totalBytes = 0;
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_CONSTANTS_H
