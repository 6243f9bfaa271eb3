//===- Listing.cpp - Assembly for people and for GNU as -------------------===//

#include "Assembly.h"

llvm::Expected<std::string> rvp::emitListing(const CompiledModel &model) {
  return model.assembly;
}
