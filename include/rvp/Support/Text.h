//===- Text.h - Names that come from files ----------------------*- C++ -*-===//

#ifndef RVP_SUPPORT_TEXT_H
#define RVP_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace rvp {

/// Returns `bytes` as JSON can hold them, with what is not UTF-8 replaced.
std::string toValidUTF8(llvm::StringRef bytes);

/// Returns `bytes` with all that a terminal would obey, or could not show,
/// escaped as `\x1b`.
std::string makePrintable(llvm::StringRef bytes);

} // namespace rvp

#endif // RVP_SUPPORT_TEXT_H
