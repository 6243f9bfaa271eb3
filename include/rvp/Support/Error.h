//===- Error.h - Errors with a formatted message ----------------*- C++ -*-===//

#ifndef RVP_SUPPORT_ERROR_H
#define RVP_SUPPORT_ERROR_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace rvp {

/// Makes an error from a `llvm::formatv` pattern.
template <typename... Ts>
llvm::Error makeError(const char *pattern, Ts &&...values) {
  return llvm::createStringError(
      llvm::formatv(pattern, std::forward<Ts>(values)...).str());
}

/// Puts "`context`: " before the message of `error`, if it is one.
inline llvm::Error addContext(const llvm::Twine &context, llvm::Error error) {
  if (!error)
    return error;
  return llvm::createStringError(context + ": " +
                                 llvm::toString(std::move(error)));
}

} // namespace rvp

#endif // RVP_SUPPORT_ERROR_H
