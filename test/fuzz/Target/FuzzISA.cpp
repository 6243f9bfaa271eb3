//===- FuzzISA.cpp - Fuzzes ISA strings -----------------------------------===//
//
// The input is --march, --mcpu and --mabi, with a space between.
//
//===----------------------------------------------------------------------===//

#include "rvp/Target/Target.h"

using namespace llvm;
using namespace rvp;

static auto getFields(const Target &t) {
  return std::tie(t.xlen, t.hasM, t.hasA, t.hasF, t.hasD, t.hasC, t.hasZba,
                  t.hasZbb, t.hasZmmul, t.hasZbc, t.hasZbs, t.generation,
                  t.hasPairs, t.pOpcode, t.abi, t.cpu);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto [march, rest] =
      StringRef(reinterpret_cast<const char *>(data), size).split(' ');
  auto [mcpu, mabi] = rest.split(' ');
  std::optional<Target> target =
      expectedToOptional(Target::get(march, mcpu, mabi));
  if (!target)
    return 0;
  std::optional<Target> again = expectedToOptional(
      Target::get(target->getISAString(), target->cpu, target->abi));
  if (!again || getFields(*again) != getFields(*target))
    reportFatalInternalError("a target's own ISA string gives another target");
  return 0;
}
