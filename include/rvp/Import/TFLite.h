//===- TFLite.h - TFLite flatbuffer to TOSA and linalg ----------*- C++ -*-===//

#ifndef RVP_IMPORT_TFLITE_H
#define RVP_IMPORT_TFLITE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Translates one signature of a TFLite model into a module of upstream
/// dialects, which it loads. The one function is `@main`, or has the name of
/// the signature if that is given. On failure it returns null, after one
/// diagnostic that names the file and lists every offending layer.
mlir::OwningOpRef<mlir::ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext *context,
                                               llvm::StringRef signature = "");

/// Prints the operators that `importTFLite` takes, as a Markdown page.
void printTFLiteOperators(llvm::raw_ostream &os);

} // namespace rvp

#endif // RVP_IMPORT_TFLITE_H
