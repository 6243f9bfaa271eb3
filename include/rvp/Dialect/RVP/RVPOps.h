//===- RVPOps.h - The rvp dialect -------------------------------*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_RVPOPS_H
#define RVP_DIALECT_RVP_RVPOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "rvp/Dialect/RVP/RVPAttrs.h"

namespace rvp {

/// What layers and markers act on, so that no clean-up drops or moves them.
struct ProfileResource : mlir::SideEffects::Resource::Base<ProfileResource> {
  llvm::StringRef getName() final { return "profile"; }
};

/// Whether `type` is a vector of integers that fills 32 or 64 bits.
bool isRegisterVector(mlir::Type type);

/// Lets one-shot bufferization handle `rvp.conv`.
void registerBufferizationModels(mlir::DialectRegistry &registry);

} // namespace rvp

#include "rvp/Dialect/RVP/RVPDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "rvp/Dialect/RVP/RVPTypes.h.inc"

#define GET_OP_CLASSES
#include "rvp/Dialect/RVP/RVPOps.h.inc"

#endif // RVP_DIALECT_RVP_RVPOPS_H
