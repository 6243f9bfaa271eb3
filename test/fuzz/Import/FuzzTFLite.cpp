//===- FuzzTFLite.cpp - Fuzzes the TFLite importer ------------------------===//
//
// A model must give valid IR or an error of the importer's own, never both.
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/Diagnostics.h"
#include "rvp/Import/TFLite.h"

using namespace mlir;

/// A context is slow to make, but keeps every constant that it has seen.
static MLIRContext &getContext() {
  constexpr unsigned kUses = 200;
  static std::unique_ptr<MLIRContext> context;
  static unsigned numUses = 0;
  if (numUses++ % kUses == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  return *context;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext &context = getContext();
  unsigned numErrors = 0;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) {
    if (error.getSeverity() == DiagnosticSeverity::Warning)
      return;
    // Only the verifier's errors are about an operation and not the file.
    if (!isa<FileLineColLoc>(error.getLocation()))
      llvm::reportFatalInternalError(Twine(error.str()));
    ++numErrors;
  });
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  OwningOpRef<ModuleOp> module = rvp::importTFLite({bytes, "model"}, &context);
  if (numErrors != (module ? 0 : 1))
    llvm::reportFatalInternalError("a refusal must come with one error");
  return 0;
}
