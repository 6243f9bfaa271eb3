//===- Text.cpp - Names that come from files ------------------------------===//

#include "rvp/Support/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

std::string rvp::toValidUTF8(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

std::string rvp::makePrintable(StringRef bytes) {
  std::string text;
  while (!bytes.empty()) {
    StringRef character = bytes.take_front(getNumBytesForUTF8(bytes.front()));
    bool isShown = sys::unicode::columnWidthUTF8(character) >= 0;
    if (isShown)
      text += character;
    else
      text += formatv("\\x{0:x-2}", unsigned(uint8_t(bytes.front())));
    bytes = bytes.drop_front(isShown ? character.size() : 1);
  }
  return text;
}
