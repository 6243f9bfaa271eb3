//===- FuzzImporter.h - What every importer must do -------------*- C++ -*-===//
//
// A model must give valid IR or an error of the importer's own, never both.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_TEST_FUZZ_IMPORT_FUZZIMPORTER_H
#define RVP_TEST_FUZZ_IMPORT_FUZZIMPORTER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

template <typename Import>
void fuzzImporter(const uint8_t *data, size_t size, Import import) {
  using namespace mlir;
  // A context is slow to make, but keeps every constant that it has seen.
  constexpr unsigned kUses = 200;
  static std::unique_ptr<MLIRContext> context;
  static unsigned numUses = 0;
  if (numUses++ % kUses == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);

  unsigned numErrors = 0;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &error) {
    if (error.getSeverity() == DiagnosticSeverity::Warning)
      return;
    // Only the verifier's errors are about an operation and not the file.
    if (!isa<FileLineColLoc>(error.getLocation()))
      llvm::reportFatalInternalError(Twine(error.str()));
    ++numErrors;
  });
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  OwningOpRef<ModuleOp> module =
      import(llvm::MemoryBufferRef(bytes, "model"), context.get());
  if (numErrors != (module ? 0 : 1))
    llvm::reportFatalInternalError("a refusal must come with one error");
}

} // namespace rvp

#endif // RVP_TEST_FUZZ_IMPORT_FUZZIMPORTER_H
