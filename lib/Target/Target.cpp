//===- Target.cpp - The RISC-V core that code is for ----------------------===//

#include "rvp/Target/Target.h"

#include "ISAString.h"
#include "rvp/Support/Error.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace rvp;

namespace {
struct Preset {
  StringLiteral vendor;
  StringLiteral name;
  StringLiteral isa;
  StringLiteral description;
};
} // namespace

/// docs/targets.md says what each rests on.
static constexpr Preset presets[] = {
    {"xuantie", "e906", "rv32imac_p0p9_zpsfoperand", "XuanTie E906 with P"},
    {"xuantie", "e906p", "rv32imac_p0p9_zpsfoperand", "  the same"},
    {"xuantie", "e906fp", "rv32imafc_p0p9_zpsfoperand", "  with F"},
    {"xuantie", "e906fdp", "rv32imafdc_p0p9_zpsfoperand", "  with F and D"},
    {"xuantie", "e907", "rv32imac_p0p9_zpsfoperand", "XuanTie E907 with P"},
    {"xuantie", "e907p", "rv32imac_p0p9_zpsfoperand", "  the same"},
    {"xuantie", "e907fp", "rv32imafc_p0p9_zpsfoperand", "  with F"},
    {"xuantie", "e907fdp", "rv32imafdc_p0p9_zpsfoperand", "  with F and D"},
    {"andes", "d25f", "rv32imfdc_p0p5_zpsfoperand", "Andes D25F"},
    {"andes", "d45", "rv32imc_p0p5_zpsfoperand", "Andes D45"},
    {"nuclei", "n300", "rv32imac_p0p5_zpsfoperand", "Nuclei N300 with DSP"},
    {"nuclei", "n300f", "rv32imafc_p0p5_zpsfoperand", "  with F"},
    {"nuclei", "n300fd", "rv32imafdc_p0p5_zpsfoperand", "  with F and D"},
    {"nuclei", "n307", "rv32imafc_p0p5_zpsfoperand", "Nuclei N307 with DSP"},
};

std::string rvp::describeCPUs() {
  std::string text = "Presets for --mcpu:\n";
  for (const Preset &preset : presets)
    text += formatv("  {0,-8} {1,-28} {2}\n", preset.name, preset.isa,
                    preset.description);
  return text +
         "p0p5 is p0p9 at major opcode 0x7f. No preset has run on silicon.\n";
}

static Expected<const Preset *> findPreset(StringRef cpu) {
  std::string name = cpu.trim().lower();
  SmallVector<StringRef> names;
  for (const Preset &preset : presets) {
    if (name == preset.name ||
        name == (preset.vendor + "-" + preset.name).str())
      return &preset;
    names.push_back(preset.name);
  }
  return makeError("unknown CPU '{0}'; the presets are {1}", cpu,
                   join(names, ", "));
}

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

/// Works out which P the string means. `core` is the preset's target, if any.
static Error setP(const ISAString &isa, const Target *core, Target &target) {
  std::string written = isa.versions.lookup("p");
  auto isVersion = [&](StringRef version) {
    return written == version ||
           StringRef(written).starts_with((version + "p").str());
  };
  bool hasSubset = isa.hasPrefix("zp") || isa.has("zbpbo");
  bool hasVendorDSP = isa.hasPrefix("xxldsp") || isa.hasPrefix("xdsp");
  bool isAndes = isa.hasPrefix("xandes") || isa.hasPrefix("xv5");

  if (isVersion("0p20")) {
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
  if (written.empty() && !hasSubset && !hasVendorDSP && !core) {
    if (!isa.has("p"))
      return Error::success();
    if (!isAndes && !isa.hasPrefix("xthead"))
      return makeError(
          "'p' is ambiguous, since P has two generations; write "
          "_p0p9 for the cores on sale or _p0p20 for the new draft");
  }

  target.generation = PGeneration::P0p9;
  target.hasZmmul = true;
  target.hasPairs =
      isa.xlen == 32 &&
      (isa.hasPrefix("zpsf") || isa.has("zp64") || (core && core->hasPairs));
  if (isVersion("0p5") || hasVendorDSP || isAndes)
    target.pOpcode = 0x7f;
  if (core && core->pOpcode != target.pOpcode) {
    if (target.pOpcode == 0x7f || isa.hasPrefix("xthead"))
      return makeError("its P has major opcode {0:x}, but the CPU's has {1:x}",
                       target.pOpcode, core->pOpcode);
    target.pOpcode = core->pOpcode;
  }
  return Error::success();
}

static Expected<Target> parseISA(StringRef march, const Target *core) {
  Expected<ISAString> isa = ISAString::parse(march);
  if (!isa)
    return isa.takeError();
  if (core && core->xlen != isa->xlen)
    return makeError("it is RV{0}, but the CPU is RV{1}", isa->xlen,
                     core->xlen);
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

Expected<Target> Target::get(StringRef march, StringRef mcpu, StringRef mabi) {
  std::optional<Target> core;
  if (!mcpu.empty()) {
    Expected<const Preset *> preset = findPreset(mcpu);
    if (!preset)
      return preset.takeError();
    core = cantFail(parseISA((*preset)->isa, nullptr));
    core->cpu = (*preset)->name;
    if (march.empty())
      march = (*preset)->isa;
  }
  if (march.empty())
    march = "rv32imc_p0p9";
  Expected<Target> target = parseISA(march, core ? &*core : nullptr);
  if (!target)
    return addContext("ISA '" + march.take_front(200) + "'",
                      target.takeError());
  if (core)
    target->cpu = core->cpu;
  if (Error error = setABI(mabi, *target))
    return error;
  return target;
}

std::string Target::getISAString() const {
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
  return "riscv" + std::to_string(xlen) + "-unknown-elf";
}

std::string Target::getLLVMFeatures() const {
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
