//===- Pipeline.h - The one pipeline that all tools share -------*- C++ -*-===//

#ifndef RVP_PIPELINE_PIPELINE_H
#define RVP_PIPELINE_PIPELINE_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"
#include "rvp/Dialect/RVP/RVPAttrs.h"

namespace rvp {

/// The options of `rvp-pipeline`; each is the rvp-compile flag of its name.
struct PipelineOptions : mlir::PassPipelineOptions<PipelineOptions> {
  Option<std::string> march{*this, "march", llvm::cl::desc("ISA string")};
  Option<std::string> mcpu{*this, "mcpu", llvm::cl::desc("Core preset")};
  Option<std::string> mabi{*this, "mabi", llvm::cl::desc("ABI")};
  Option<std::string> simd{*this, "simd", llvm::cl::desc("packed or scalar")};
  Option<std::string> optimize{*this, "optimize",
                               llvm::cl::desc("speed, size, ram or none")};
  Option<std::string> entry{*this, "entry", llvm::cl::desc("Entry function")};
  Option<int64_t> maxFlash{*this, "max-flash",
                           llvm::cl::desc("Bytes of code and constants"),
                           llvm::cl::init(0)};
  Option<int64_t> maxRam{*this, "max-ram",
                         llvm::cl::desc("Bytes of arena and stack"),
                         llvm::cl::init(0)};
  ListOption<int64_t> banks{
      *this, "banks", llvm::cl::desc("Bytes of each memory for the arena")};
  Option<int64_t> squeeze{*this, "squeeze",
                          llvm::cl::desc("Steps towards shorter loops"),
                          llvm::cl::init(0)};
  Option<std::string> chip{*this, "chip",
                           llvm::cl::desc("A chip's name or file")};
  Option<bool> keepChannels{
      *this, "keep-channels",
      llvm::cl::desc("Compute dead and constant channels too"),
      llvm::cl::init(false)};
  Option<bool> quantizedIO{
      *this, "quantized-io",
      llvm::cl::desc(
          "Take and give the integers behind float inputs and outputs"),
      llvm::cl::init(false)};
  ListOption<std::string> external{
      *this, "external",
      llvm::cl::desc("Of inputs, outputs and state, those outside the arena")};
  Option<int64_t> slice{*this, "slice",
                        llvm::cl::desc("Instructions of one step"),
                        llvm::cl::init(0)};
  Option<bool> preserveInputs{*this, "preserve-inputs",
                              llvm::cl::desc("Keep inputs intact across a run"),
                              llvm::cl::init(false)};
};

struct StageInfo {
  Stage stage;
  /// What it leaves.
  llvm::StringLiteral summary;
  void (*build)(mlir::OpPassManager &, const PipelineOptions &);
};

/// In order. The first takes TOSA or linalg on tensors and records the options;
/// the others read only `optimize` again.
llvm::ArrayRef<StageInfo> getStages();

/// Adds the passes of the stages from `first` to `last`.
void buildPipeline(mlir::OpPassManager &pm, const PipelineOptions &options,
                   Stage first = Stage::Legalize, Stage last = Stage::LLVM);

/// Registers the rvp dialect, the dialects that models may use, and the
/// interfaces that the pipeline needs of them.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers the project's passes, `rvp-pipeline` and a pipeline for each
/// stage.
void registerPasses();

} // namespace rvp

#endif // RVP_PIPELINE_PIPELINE_H
