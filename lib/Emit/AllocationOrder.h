//===- AllocationOrder.h - The order of register allocation -----*- C++ -*-===//

#ifndef RVP_LIB_EMIT_ALLOCATIONORDER_H
#define RVP_LIB_EMIT_ALLOCATIONORDER_H

namespace llvm {
class Pass;
} // namespace llvm

namespace rvp {

/// Returns the analysis that tells LLVM's register allocator which value to
/// take next. It must be added before the back end's own passes.
llvm::Pass *createAllocationOrder();

} // namespace rvp

#endif // RVP_LIB_EMIT_ALLOCATIONORDER_H
