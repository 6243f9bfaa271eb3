//===- Emit.h - From the LLVM dialect to files ------------------*- C++ -*-===//

#ifndef RVP_EMIT_EMIT_H
#define RVP_EMIT_EMIT_H

#include "rvp/Support/ProgramInfo.h"
#include "rvp/Target/Target.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlir {
class DialectRegistry;
class ModuleOp;
} // namespace mlir

namespace rvp {

/// How a profile tells one region from the next.
enum class Markers : uint8_t { Labels, Counters, None };

struct EmitOptions {
  /// The prefix of the C symbols and macros.
  std::string name = "model";
  Markers markers = Markers::Labels;
  /// The bytes of each input and output of one sample; either may be empty.
  std::vector<std::string> sampleInputs;
  std::vector<std::string> sampleOutputs;
  /// Whether the object has `<name>_self_test`, which runs that sample.
  bool selfTest = false;
  /// Whether each layer's code and constants have sections of their own.
  bool layerSections = false;
};

/// The machine code of a model and its exact sizes.
struct CompiledModel {
  int64_t getFlashBytes() const { return textBytes + rodataBytes; }
  int64_t getRamBytes() const { return program.getBankBytes() + stackBytes; }

  Target target;
  EmitOptions options;
  /// With the functions' final names, and the counters in the arena.
  ProgramInfo program;
  /// Where in the arena `Markers::Counters` keeps its readings.
  int64_t countersOffset = 0;
  /// The most instructions of `<name>_step`, or 0 if there is none.
  int64_t slice = 0;
  /// Where in the arena a suspended inference lies.
  int64_t sliceOffset = 0;

  std::string assembly;
  /// The relocatable ELF that `assembly` gives.
  std::string object;

  int64_t textBytes = 0;
  int64_t rodataBytes = 0;
  /// The deepest that any of the public functions goes.
  int64_t stackBytes = 0;
  /// Whether it calls the runtime for basic arithmetic on `f32`.
  bool hasSoftFloat = false;
  /// For each region. Shared code counts for the first region that calls it.
  std::vector<int64_t> regionCodeBytes;
};

/// Registers what `compileModule` and `emitLLVMIR` need of the context.
void registerTranslations(mlir::DialectRegistry &registry);

/// Fails unless `name` can be the prefix of C symbols.
llvm::Error checkSymbolPrefix(llvm::StringRef name);

/// Generates the code for a module that `rvp-pipeline` has lowered.
llvm::Expected<CompiledModel> compileModule(mlir::ModuleOp module,
                                            const EmitOptions &options);

/// Returns the LLVM IR that `compileModule` hands to the code generator.
llvm::Expected<std::string> emitLLVMIR(mlir::ModuleOp module,
                                       const EmitOptions &options);

/// Returns the C header that goes with the model's object.
std::string emitHeader(const CompiledModel &model);

/// Fails if a file at `path` holds anything but a header of `emitHeader`.
llvm::Error checkHeaderPath(llvm::StringRef path);

/// Returns assembly for people and for GNU as, with P's mnemonics in comments.
llvm::Expected<std::string> emitListing(const CompiledModel &model);

/// Links the model with start-up code into an ELF for a simulator.
llvm::Expected<std::string> emitExecutable(const CompiledModel &model);

} // namespace rvp

#endif // RVP_EMIT_EMIT_H
