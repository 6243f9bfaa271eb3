//===- HandlersRV32.cpp - The instructions of RV32 ------------------------===//

#include "Handlers.h"

llvm::ArrayRef<rvp::sim::Handler> rvp::sim::getRV32Handlers() {
  using namespace flags;
  using SX = S32;
  using UX = U32;
  static constexpr Handler handlers[] = {
#include "HandlerList.def"
  };
  return handlers;
}
