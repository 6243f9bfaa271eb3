//===- ISAString.cpp - Splitting an ISA string ----------------------------===//

#include "ISAString.h"

#include "rvp/Support/Error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/RISCVISAInfo.h"

using namespace llvm;
using namespace rvp;

/// Drops "2", "2p1" or "0p9p11" from the front of `text`, and returns it.
static StringRef consumeVersion(StringRef &text, int maxParts) {
  StringRef start = text;
  text = text.drop_while(isDigit);
  for (int part = 1; part < maxParts && text.size() < start.size() &&
                     text.size() > 1 && text[0] == 'p' && isDigit(text[1]);
       ++part)
    text = text.drop_front().drop_while(isDigit);
  return start.drop_back(text.size());
}

static bool isKnown(StringRef name) {
  // The subsets of the old P and B drafts, which LLVM does not know.
  static constexpr StringLiteral drafts[] = {
      "zpn", "zpsfoperand", "zpsf", "zp64", "zprv", "zprvsfextra", "zbpbo",
      "zbe", "zbf",         "zbm",  "zbp",  "zbr",  "zbt",         "zp052b"};
  return is_contained(drafts, name) || RISCVISAInfo::isSupportedExtension(name);
}

static Error addLongName(StringRef text, ISAString &isa) {
  // A name may end in digits itself, so try the longest first.
  for (size_t length = text.size(); length > 1; --length) {
    StringRef rest = text.drop_front(length);
    StringRef version = consumeVersion(rest, 2);
    if (rest.empty() && isKnown(text.take_front(length))) {
      isa.versions[text.take_front(length)] = version;
      return Error::success();
    }
  }
  if (text.size() < 2 || text[0] != 'x')
    return makeError("unknown extension '{0}'", text);
  isa.versions[text];
  return Error::success();
}

bool ISAString::hasPrefix(StringRef prefix) const {
  return any_of(versions.keys(),
                [&](StringRef name) { return name.starts_with(prefix); });
}

Expected<ISAString> ISAString::parse(StringRef text) {
  constexpr size_t kMaxLength = 4096;
  if (text.size() > kMaxLength)
    return makeError("it is longer than the limit of {0} characters",
                     kMaxLength);
  std::string lower = text.trim().lower();
  StringRef rest = lower;
  ISAString isa;
  if (rest.consume_front("rv32"))
    isa.xlen = 32;
  else if (rest.consume_front("rv64"))
    isa.xlen = 64;
  else
    return makeError("an ISA starts with rv32 or rv64, as rv32imc_p0p9 does");
  if (rest.starts_with("e"))
    return makeError("RV{0}E is not supported: the code needs 32 registers",
                     isa.xlen);
  if (!rest.starts_with("i") && !rest.starts_with("g"))
    return makeError("'i' or 'g' must follow rv{0}", isa.xlen);
  if (!all_of(rest, [](char c) { return isAlnum(c) || c == '_' || c == '-'; }))
    return makeError("an ISA has only letters, digits and underscores");

  for (StringRef part : split(rest, '_')) {
    while (!part.empty() && !StringRef("sxz").contains(part[0])) {
      StringRef letter = part.take_front();
      if (!StringRef("igmafdqcbkhvnp").contains(letter))
        return makeError("unknown extension '{0}'", letter);
      part = part.drop_front();
      std::string version = consumeVersion(part, letter == "p" ? 3 : 2).str();
      std::string &known = isa.versions[letter];
      if (letter == "p" && !known.empty() && !version.empty() &&
          known != version)
        return makeError("it names both p{0} and p{1}", known, version);
      if (!version.empty())
        known = version;
    }
    if (!part.empty())
      if (Error error = addLongName(part, isa))
        return error;
  }
  return isa;
}
