//===- InputStage.h - From any input to layers of linalg --------*- C++ -*-===//

#ifndef RVP_LIB_PIPELINE_INPUTSTAGE_H
#define RVP_LIB_PIPELINE_INPUTSTAGE_H

#include "rvp/Pipeline/Pipeline.h"

namespace rvp {

/// Adds the passes that tidy a function after a rewrite.
void addCleanUp(mlir::OpPassManager &function);

/// Adds the passes of `Stage::Legalize`.
void buildLegalize(mlir::OpPassManager &pm, const PipelineOptions &options);

} // namespace rvp

#endif // RVP_LIB_PIPELINE_INPUTSTAGE_H
