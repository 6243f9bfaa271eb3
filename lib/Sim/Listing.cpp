//===- Listing.cpp - Disassembly and traces -------------------------------===//

#include "rvp/Sim/Listing.h"

#include "rvp/Sim/Profile.h"
#include "rvp/Support/Text.h"
#include "rvp/Target/Disassembler.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

static void printAddressAndBits(uint64_t address, uint32_t bits, unsigned size,
                                raw_ostream &os) {
  os << format_hex_no_prefix(address, 8) << ":  "
     << format_hex_no_prefix(bits, 2 * size);
  os.indent(10 - 2 * size);
}

void sim::printListing(const Executable &program, const Target &target,
                       raw_ostream &os) {
  std::multimap<uint64_t, std::string> headings;
  for (const Executable::Function &function : program.functions)
    headings.insert(
        {function.address, "\n" + makePrintable(function.name) + ":"});
  for (const RegionRecord &model : program.models)
    for (auto [address, region] :
         zip(ArrayRef(model.labels).drop_back(), model.program.regions))
      headings.insert({address, "# region " + makePrintable(region.name) +
                                    " (" + makePrintable(region.op) + ")"});

  Decoder decoder(target);
  for (auto [address, bytes] : program.code) {
    while (bytes.size() >= 2) {
      for (const auto &heading : make_range(headings.equal_range(address)))
        os << heading.second << "\n";
      unsigned size = bytes.size() < 4 ? 2 : getInstructionBytes(bytes[0]);
      uint32_t bits = size == 2 ? support::endian::read16le(bytes.data())
                                : support::endian::read32le(bytes.data());
      printAddressAndBits(address, bits, size, os);
      std::optional<std::string> text = disassemble(decoder, bits, address);
      if (text && size == getInstructionBytes(bits))
        os << *text << "\n";
      else
        os << "." << size << "byte " << format_hex(bits, 2 + 2 * size) << "\n";
      address += size;
      bytes = bytes.drop_front(size);
    }
  }
}

void sim::printTraceLine(const Machine &machine, uint64_t address,
                         uint32_t bits, raw_ostream &os) {
  std::optional<Instruction> instruction = machine.getDecoder().decode(bits);
  printAddressAndBits(address, bits, getInstructionBytes(bits), os);
  if (!instruction) {
    os << "(overwritten without fence.i)\n";
    return;
  }
  std::string text = formatInstruction(*instruction, address);
  const InstructionInfo &info = *instruction->info;
  unsigned xlen = machine.getDecoder().getTarget().xlen;
  bool isFloat = info.hasOperand("f");
  if (!isFloat && (instruction->rd == 0 || !info.hasOperand("dD"))) {
    os << text << "\n";
    return;
  }

  os << left_justify(text, 32);
  unsigned first = instruction->rd + (isFloat ? 32 : 0);
  unsigned count = info.hasOperand("D") && xlen == 32 ? 2 : 1;
  for (unsigned number = first; number < first + count; ++number)
    os << " " << getRegisterName(number) << "="
       << format_hex(machine.getRegister(number), isFloat ? 18 : 2 + xlen / 4);
  os << "\n";
}
