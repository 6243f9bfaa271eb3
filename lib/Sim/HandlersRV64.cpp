//===- HandlersRV64.cpp - The instructions of RV64 ------------------------===//

#include "Handlers.h"

llvm::ArrayRef<rvp::sim::Handler> rvp::sim::getRV64Handlers() {
  using namespace flags;
  using SX = S64;
  using UX = U64;
  static constexpr Handler handlers[] = {
#include "HandlerList.def"
  };
  return handlers;
}
