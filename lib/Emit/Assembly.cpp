//===- Assembly.cpp - The text of a model's object ------------------------===//
//
// The object is not relaxed by the linker, so that its sizes are exact and old
// linkers take it. Calls within its section are shortened here instead.
//
//===----------------------------------------------------------------------===//

#include "Assembly.h"
#include "EntryPoints.h"

#include "rvp/Support/RegionSection.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;
using namespace rvp;

static constexpr StringLiteral kRunEndLabel = ".Lrun_end";

std::string rvp::quote(StringRef text) {
  std::string result = "\"";
  for (unsigned char c : text) {
    // A question mark could start a trigraph.
    if (isPrint(c) && c != '"' && c != '\\' && c != '?')
      result += static_cast<char>(c);
    else
      result +=
          {'\\', hexdigit(c >> 6), hexdigit((c >> 3) & 7), hexdigit(c & 7)};
  }
  return result + '"';
}

void rvp::printBytes(raw_ostream &os, StringRef bytes) {
  constexpr size_t kBytesPerLine = 64;
  for (; !bytes.empty(); bytes = bytes.substr(kBytesPerLine))
    os << "\t.ascii\t" << quote(bytes.take_front(kBytesPerLine)) << '\n';
}

/// Whether `jal` reaches from any instruction of `parts` to any other.
static bool isWithinJumpRange(ArrayRef<std::string> parts) {
  constexpr size_t kJumpRange = 1 << 20;
  // A call or a far branch is two instructions, and no line is more.
  size_t bytes = 0;
  for (StringRef part : parts)
    for (StringRef line : split(part, '\n'))
      if (line.starts_with("\t.insn"))
        bytes += 4;
      else if (line.size() > 1 && line[0] == '\t' && isAlpha(line[1]))
        bytes += line.contains(".L") || line.starts_with("\tcall") ? 8 : 4;
  return bytes < kJumpRange;
}

/// `found` has the markers whose labels the code has; LLVM drops those that are
/// never reached.
static void printRegionRecord(raw_ostream &os, const CompiledModel &model,
                              const std::set<size_t> &found) {
  const std::string run = model.options.name + "_run";
  ArrayRef<MarkerInfo> markers = model.program.markers;
  ProgramInfo program = model.program;
  program.markers.clear();
  std::vector<std::string> labels;
  for (size_t index : found) {
    labels.push_back(getMarkerLabel(index));
    if (index < markers.size())
      program.markers.push_back(markers[index]);
  }
  if (!found.count(markers.size()))
    labels.push_back(kRunEndLabel.str());
  const size_t marked = program.markers.size();
  const std::string json = formatv("{0}", toJSON(program));
  StringRef address = model.target.xlen == 32 ? "\t.word\t" : "\t.quad\t";

  // Without the link-order flag, --gc-sections drops the record.
  os << "\t.section\t" << kRegionSectionName << ",\"o\",@progbits," << run
     << "\n\t.p2align\t3\n\t.word\t" << kRegionSectionVersion << ", "
     << model.target.getRegisterBytes() << ", " << marked << ", " << json.size()
     << '\n';
  os << address << run << '\n';
  for (const std::string &label : labels)
    os << address << label << '\n';
  os << address << kRunEndLabel << '\n';
  printBytes(os, json);
  os << "\t.p2align\t3\n";
}

namespace {
/// Copies the code generator's text line by line.
class PartPrinter {
public:
  PartPrinter(raw_ostream &os, StringRef name, bool shortenCalls)
      : os(os), name(name), shortenCalls(shortenCalls) {}

  void print(StringRef part, size_t index) {
    for (StringRef line : split(part, '\n')) {
      if (index == 0) {
        printLine(line);
        continue;
      }
      // Helpers are local to the object, and their labels to their part.
      if (line.starts_with("\t.globl"))
        continue;
      SmallVector<StringRef> pieces;
      line.split(pieces, ".L", line.starts_with("\t.asci") ? 0 : -1);
      printLine(join(pieces, ".Lhelper" + std::to_string(index) + "_"));
    }
  }

  std::set<size_t> markers;

private:
  void printLine(StringRef line) {
    size_t marker = 0;
    if (StringRef rest = line.ltrim('\t');
        rest.consume_front(kMarkerComment) && to_integer(rest, marker)) {
      markers.insert(marker);
      os << getMarkerLabel(marker) << ":\n";
      return;
    }
    auto [word, operands] = line.ltrim('\t').split('\t');
    // GNU ld before 2.36 refuses the attributes that LLVM writes.
    if (line.empty() || word == ".attribute" || word == ".file" ||
        word == ".ident" || word == "#APP" || word == "#NO_APP" ||
        word.starts_with(".cfi_sections"))
      return;
    if (word == ".text" || word == ".section")
      return switchSection(word == ".text" ? word : operands.split(',').first);
    if (word == "call" && shortenCalls && !inSelfTest) {
      os << "\tjal\t" << operands << '\n';
      return;
    }
    // GNU as would take t1 for the address, where a checkpoint has its budget.
    if (word == "call" && operands.consume_front("t0, ")) {
      os << "3:\n\tauipc\tt0, %pcrel_hi(" << operands
         << ")\n\tjalr\tt0, %pcrel_lo(3b)(t0)\n";
      return;
    }
    if (word == ".size" && operands.split(',').first == (name + "_run").str())
      os << kRunEndLabel << ":\n";
    os << line << '\n';
  }

  /// Constant pools and helpers go to the model's two sections as well.
  void switchSection(StringRef section) {
    if (section.contains(".note"))
      return;
    bool isText = section.starts_with(".text");
    std::string own = ((isText ? ".text." : ".rodata.") + name).str();
    if (!section.consume_front(own) ||
        (section != kSelfTestSection && !section.starts_with(kLayerSection)))
      section = "";
    inSelfTest = section == kSelfTestSection;
    os << "\t.section\t" << own << section << (isText ? ",\"ax\"" : ",\"a\"")
       << ",@progbits\n";
  }

  raw_ostream &os;
  StringRef name;
  bool shortenCalls;
  bool inSelfTest = false;
};
} // namespace

std::string rvp::joinAssembly(ArrayRef<std::string> parts,
                              const CompiledModel &model) {
  std::string text;
  raw_string_ostream os(text);
  os << "\t.file\t" << quote(model.options.name)
     << "\n\t.option\tnorelax\n\t.cfi_sections\t.debug_frame\n";
  PartPrinter printer(os, model.options.name,
                      !model.options.layerSections && isWithinJumpRange(parts));
  for (auto [index, part] : enumerate(parts))
    printer.print(part, index);
  printRegionRecord(os, model, printer.markers);
  return text;
}
