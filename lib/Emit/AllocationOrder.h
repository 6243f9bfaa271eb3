//===- AllocationOrder.h - The order of register allocation -----*- C++ -*-===//

#ifndef RVP_LIB_EMIT_ALLOCATIONORDER_H
#define RVP_LIB_EMIT_ALLOCATIONORDER_H

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"

namespace rvp {

/// Adds the analyses that tell LLVM's register allocator which value to take
/// next, and which to evict. They must come before the back end's own passes.
void addAllocationOrder(llvm::legacy::PassManagerBase &passes,
                        llvm::LLVMContext &context);

} // namespace rvp

#endif // RVP_LIB_EMIT_ALLOCATIONORDER_H
