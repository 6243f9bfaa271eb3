//===- Compile.h - From a model to code within budgets ----------*- C++ -*-===//

#ifndef RVP_DRIVER_COMPILE_H
#define RVP_DRIVER_COMPILE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "rvp/Dialect/RVP/RVPAttrs.h"
#include "rvp/Emit/Emit.h"

#include <functional>

namespace mlir {
class PassManager;
} // namespace mlir

namespace rvp {

/// Bytes of flash and of RAM. As a budget, 0 is no limit.
struct Footprint {
  int64_t flash = 0;
  int64_t ram = 0;
  /// The memories that the arena is split over, if it is.
  std::vector<int64_t> banks{};
};

/// The files of one sample: none, or one for each input and each output.
struct SampleFiles {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// The strings are the rvp-compile flags of their names, and may be empty.
struct CompileOptions {
  std::string march;
  std::string mcpu;
  std::string mabi;
  std::string chip;
  std::string simd;
  std::string entry;
  Optimize optimize = Optimize::Speed;
  bool preserveInputs = false;
  bool keepChannels = false;
  bool quantizedIO = false;
  std::vector<std::string> external;
  int64_t slice = 0;
  /// Whether to verify the IR after each pass, which is slow, or only the last.
  bool verifyEach = false;
  Footprint budget;
  SampleFiles sample;
  EmitOptions emit;
  /// Called on each pass manager before it runs, to instrument it.
  std::function<void(mlir::PassManager &)> configurePasses;
};

/// Resolves the flags that name the target.
llvm::Expected<Target> getTarget(const CompileOptions &options);

struct Compilation {
  /// The module in the LLVM dialect; null if the build stopped early.
  mlir::OwningOpRef<mlir::ModuleOp> lowered;
  CompiledModel model;
};

/// Compiles a module of TOSA or linalg to the fastest code that is found to fit
/// the budget. A module from one of the stages goes on from there, with the
/// options that it records. An error without a message went to the context's
/// diagnostics.
llvm::Expected<Compilation> compile(mlir::ModuleOp source,
                                    const CompileOptions &options);

/// Returns the module from which `compile` goes on after the stage `last`.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
compileUntil(mlir::ModuleOp source, const CompileOptions &options, Stage last);

/// Reads `files` into `options`, as the tensors of the lowered `module`.
llvm::Error readSample(mlir::ModuleOp module, const SampleFiles &files,
                       EmitOptions &options);

} // namespace rvp

#endif // RVP_DRIVER_COMPILE_H
