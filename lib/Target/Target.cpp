//===- Target.cpp - The RISC-V core that code is for ----------------------===//

#include "rvp/Target/Target.h"

#include "ISAString.h"
#include "Presets.h"
#include "rvp/Support/Error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace rvp;

static void setBase(const ISAString &isa, Target &target) {
  bool g = isa.has("g"), b = isa.has("b");
  target.xlen = isa.xlen;
  target.hasM = g || isa.has("m");
  target.hasZmmul = target.hasM || isa.has("zmmul");
  target.hasA = g || isa.has("a") || (isa.has("zaamo") && isa.has("zalrsc"));
  target.hasD = g || isa.has("d") || isa.has("q");
  target.hasF = target.hasD || isa.has("f");
  // Zca is all of C only with the compressed float loads that C would bring.
  bool hasFloatLoads =
      (!target.hasD || isa.has("zcd")) &&
      (!target.hasF || isa.xlen == 64 || isa.has("zcf") || isa.has("zce"));
  target.hasC = isa.has("c") || (isa.hasPrefix("zc") && hasFloatLoads);
  target.hasZba = b || isa.has("zba");
  target.hasZbb = b || isa.has("zbb");
  target.hasZbs = b || isa.has("zbs");
  target.hasZbc = isa.has("zbc");
}

/// Works out which P the string means. `core` may be null.
static Error setP(const ISAString &isa, const Preset *core, Target &target) {
  std::string written = isa.versions.lookup("p");
  auto isVersion = [&](StringRef version) {
    return written == version ||
           StringRef(written).starts_with((version + "p").str());
  };
  bool hasSubset = isa.hasPrefix("zp") || isa.has("zbpbo");
  bool hasAndesDSP = isa.has("zp052b") || isa.has("xandesdsp");
  bool hasVendorDSP =
      hasAndesDSP || isa.hasPrefix("xxldsp") || isa.hasPrefix("xdsp");
  bool isAndes = isa.hasPrefix("xandes") || isa.hasPrefix("xv5");

  // Clang knows the same encodings as 0.21.
  if (isVersion("0p20") || isVersion("0p21")) {
    if (core)
      return makeError("it has p0p20, but the CPU has p0p9");
    if (hasSubset || hasVendorDSP)
      return makeError("it has p0p20 beside an extension of p0p9");
    target.generation = PGeneration::P0p20;
    target.hasZmmul = target.hasZba = target.hasZbb = true;
    target.hasPairs = isa.xlen == 32;
    return Error::success();
  }
  if (!written.empty() && !isVersion("0p9") && !isVersion("0p5"))
    return makeError("unknown version p{0} of P; write p0p9 for the cores on "
                     "sale or p0p20 for the new draft",
                     written);
  if (written.empty() && !hasSubset && !hasVendorDSP) {
    if (!isa.has("p") && !(core && core->hasOptions()))
      return Error::success();
    if (!isa.has("p"))
      target.assumptions.emplace_back("P");
    if (!core && !isAndes && !isa.hasPrefix("xthead"))
      return makeError(
          "'p' is ambiguous, since P has two generations; write "
          "_p0p9 for the cores on sale or _p0p20 for the new draft");
  }

  target.generation = PGeneration::P0p9;
  target.hasZmmul = true;
  target.hasPairs = isa.xlen == 32 && (isa.hasPrefix("zpsf") ||
                                       isa.has("zp64") || hasAndesDSP || core);
  if (isVersion("0p5") || hasVendorDSP || isAndes)
    target.pOpcode = 0x7f;
  if (core && core->getOpcode() != target.pOpcode) {
    if (target.pOpcode == 0x7f || isa.hasPrefix("xthead"))
      return makeError("its P has major opcode {0:x}, but the CPU's has {1:x}",
                       target.pOpcode, core->getOpcode());
    target.pOpcode = core->getOpcode();
  }
  return Error::success();
}

static Expected<Target> parseISA(StringRef march, const Preset *core) {
  Expected<ISAString> isa = ISAString::parse(march);
  if (!isa)
    return isa.takeError();
  if (core && isa->xlen != 32)
    return makeError("it is RV{0}, but the CPU is RV32", isa->xlen);
  Target target;
  setBase(*isa, target);
  if (Error error = setP(*isa, core, target))
    return error;
  return target;
}

static Error setABI(StringRef mabi, Target &target) {
  std::string base = target.xlen == 32 ? "ilp32" : "lp64";
  SmallVector<std::string> allowed = {base};
  if (target.hasF)
    allowed.push_back(base + "f");
  if (target.hasD)
    allowed.push_back(base + "d");
  target.abi = mabi.empty() ? allowed.back() : mabi.trim().lower();
  if (!is_contained(allowed, target.abi))
    return makeError("ABI '{0}' does not suit {1}, which allows {2}", mabi,
                     target.getISAString(), join(allowed, ", "));
  return Error::success();
}

/// Settles what the name of a core leaves open. An ABI tells what the FPU has
/// at least, and no more is taken for granted.
static void assumeOptions(const Preset &core, StringRef mabi, Target &target) {
  target.assumptions.emplace_back("P");
  if (core.vendor != "andes")
    return;
  std::string abi = mabi.trim().lower();
  if (!abi.empty()) {
    target.hasD = abi == "ilp32d";
    target.hasF |= target.hasD || abi == "ilp32f";
  }
  target.assumptions.emplace_back(target.hasD   ? "a double-precision FPU"
                                  : target.hasF ? "a single-precision FPU"
                                                : "no FPU");
}

Expected<Target> Target::get(StringRef march, StringRef mcpu, StringRef mabi) {
  // The firmware's other flags may stay on the command line.
  if (march == "host") {
    Target host;
    host.xlen = 8 * sizeof(void *);
    host.isHost = host.hasM = host.hasZmmul = host.hasF = host.hasD = true;
    host.abi = "host";
    return host;
  }
  const Preset *core = nullptr;
  if (!mcpu.empty())
    if (Error error = findPreset(mcpu).moveInto(core))
      return error;
  StringRef isa = march;
  if (isa.empty())
    isa = core ? StringRef(core->isa) : "rv32imc_p0p9";

  Expected<Target> target = parseISA(isa, core);
  if (!target)
    return addContext("ISA '" + isa.take_front(200) + "'", target.takeError());
  if (core)
    target->cpu = core->name;
  if (core && core->hasOptions() && march.empty())
    assumeOptions(*core, mabi, *target);
  if (Error error = setABI(mabi, *target))
    return error;
  return target;
}

std::string Target::getISAString() const {
  if (isHost)
    return "host";
  bool isOld = generation == PGeneration::P0p9;
  bool isNew = generation == PGeneration::P0p20;
  std::string text = "rv" + std::to_string(xlen) + "i";
  for (auto [present, name] : {std::pair{hasM, "m"},
                               {hasA, "a"},
                               {hasF, "f"},
                               {hasD, "d"},
                               {hasC, "c"},
                               {isOld, pOpcode == 0x7f ? "_p0p5" : "_p0p9"},
                               {isNew, "_p0p20"},
                               {hasZmmul && !hasM && !hasP(), "_zmmul"},
                               {hasZba && !isNew, "_zba"},
                               {hasZbb && !isNew, "_zbb"},
                               {hasZbc, "_zbc"},
                               {hasZbs, "_zbs"},
                               {hasPairs && isOld, "_zpsfoperand"}})
    if (present)
      text += name;
  return text;
}

std::string Target::getLLVMTriple() const {
  if (isHost)
    return sys::getProcessTriple();
  return "riscv" + std::to_string(xlen) + "-unknown-elf";
}

std::string Target::getLLVMFeatures() const {
  if (isHost)
    return "";
  SmallVector<StringRef> features;
  for (auto [present, name] : {std::pair{hasM, "+m"},
                               {hasZmmul && !hasM, "+zmmul"},
                               {hasA, "+a"},
                               {hasF, "+f"},
                               {hasD, "+d"},
                               {hasC, "+c"},
                               {hasZba, "+zba"},
                               {hasZbb, "+zbb"}})
    if (present)
      features.push_back(name);
  return join(features, ",");
}

std::string Target::getLLVMDataLayout() const {
  return xlen == 32 ? "e-m:e-p:32:32-i64:64-n32-S128"
                    : "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128";
}
