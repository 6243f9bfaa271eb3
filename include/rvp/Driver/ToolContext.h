//===- ToolContext.h - What the compiling tools share -----------*- C++ -*-===//

#ifndef RVP_DRIVER_TOOLCONTEXT_H
#define RVP_DRIVER_TOOLCONTEXT_H

#include "mlir/IR/MLIRContext.h"
#include "rvp/Driver/Compile.h"
#include "llvm/Support/CommandLine.h"

namespace rvp {

/// A context with the project's dialects, whose diagnostics go to standard
/// error and name the file and the layer.
class ToolContext {
public:
  /// `path` is the file to name where a diagnostic's location has none.
  ToolContext(llvm::StringRef tool, llvm::StringRef path);

  mlir::MLIRContext *getContext() { return &context; }

  /// Reads the model at `path`, in any format.
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
  load(llvm::StringRef entry = "");

private:
  void print(mlir::Diagnostic &diagnostic) const;

  std::string tool;
  std::string path;
  mlir::MLIRContext context;
};

/// The flags of rvp-compile and rvp-translate that shape an object or an ELF.
class EmitFlags {
public:
  explicit EmitFlags(llvm::cl::OptionCategory &category);

  EmitOptions getOptions() const;
  SampleFiles getSample() const;

  /// Refuses a bad prefix, and any of `outputs` that cannot be written or
  /// would replace `model` or a sample.
  llvm::Error check(llvm::StringRef model,
                    llvm::ArrayRef<std::string> outputs) const;

private:
  llvm::cl::opt<std::string> name;
  llvm::cl::opt<Markers> markers;
  llvm::cl::opt<bool> layerSections;
  llvm::cl::list<std::string> embedInputs;
  llvm::cl::list<std::string> embedOutputs;
};

} // namespace rvp

#endif // RVP_DRIVER_TOOLCONTEXT_H
