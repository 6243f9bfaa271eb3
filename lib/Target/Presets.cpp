//===- Presets.cpp - The cores that --mcpu names --------------------------===//

#include "Presets.h"
#include "rvp/Support/Error.h"
#include "rvp/Target/Target.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace rvp;

/// docs/targets.md says what each rests on.
static constexpr Preset presets[] = {
    {"xuantie", "e906", "rv32imac", "XuanTie E906, no P"},
    {"xuantie", "e906f", "rv32imafc", "  with F"},
    {"xuantie", "e906fd", "rv32imafdc", "  with F and D"},
    {"xuantie", "e906p", "rv32imac_p0p9_zpsfoperand", "  with P"},
    {"xuantie", "e906fp", "rv32imafc_p0p9_zpsfoperand", "  with F and P"},
    {"xuantie", "e906fdp", "rv32imafdc_p0p9_zpsfoperand", "  with F, D and P"},
    {"xuantie", "e907", "rv32imac", "XuanTie E907, no P"},
    {"xuantie", "e907f", "rv32imafc", "  with F"},
    {"xuantie", "e907fd", "rv32imafdc", "  with F and D"},
    {"xuantie", "e907p", "rv32imac_p0p9_zpsfoperand", "  with P"},
    {"xuantie", "e907fp", "rv32imafc_p0p9_zpsfoperand", "  with F and P"},
    {"xuantie", "e907fdp", "rv32imafdc_p0p9_zpsfoperand", "  with F, D and P"},
    {"andes", "d25", "rv32imc_p0p5_zpsfoperand", "Andes D25"},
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

Expected<const Preset *> rvp::findPreset(StringRef cpu) {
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
