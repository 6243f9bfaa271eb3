//===- rvp-check-vectors.cpp - Checks P against test vectors --------------===//
//
// Reads <generation>-rv<xlen>.tsv of a folder. The first line of each names the
// columns: mnemonic, word, rd_in, rs1, rs2, rs3, sat_in, verdict, spec_rd and
// spec_sat. Values are hexadecimal, and "-" is an operand that is absent.
//
//===----------------------------------------------------------------------===//

#include "rvp/Sim/Machine.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/Tool.h"
#include "rvp/Target/Disassembler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LineIterator.h"

using namespace llvm;
using namespace rvp;
using Row = StringMap<StringRef>;

static cl::OptionCategory category("rvp-check-vectors options");
static cl::opt<std::string> folder(cl::Positional, cl::Required,
                                   cl::desc("FOLDER"), cl::cat(category));

static std::optional<uint64_t> getValue(const Row &row, StringRef column) {
  uint64_t value = 0;
  if (row.lookup(column).getAsInteger(16, value))
    return std::nullopt;
  return value;
}

static Error checkRow(sim::Machine &machine, uint64_t address, const Row &row) {
  uint32_t word = getValue(row, "word").value_or(0);
  std::optional<Instruction> instruction = machine.getDecoder().decode(word);
  if (!instruction)
    return makeError("the word does not decode");
  const InstructionInfo &info = *instruction->info;
  const Target &target = machine.getDecoder().getTarget();
  // An instruction of Zbb may be a special case of one of P.
  const InstructionInfo *named =
      findInstruction(target, row.lookup("mnemonic"));
  if (!named || (named != &info && info.needsP()))
    return makeError("the word decodes as {0}",
                     formatInstruction(*instruction));

  std::array<uint64_t, 32> registers;
  for (auto [number, value] : enumerate(registers))
    value = number * 0x01010101;
  auto assign = [&](unsigned number, const char *pair, StringRef column) {
    std::optional<uint64_t> value = getValue(row, column);
    if (!value || number == 0)
      return;
    registers[number] = target.xlen == 32 ? Lo_32(*value) : *value;
    if (target.xlen == 32 && info.hasOperand(pair))
      registers[number + 1] = Hi_32(*value);
  };
  assign(instruction->rd, "D", "rd_in");
  assign(instruction->rs1, "S", "rs1");
  assign(instruction->rs2, "T", "rs2");
  assign(instruction->rs3, "", "rs3");
  for (auto [number, value] : enumerate(registers))
    machine.setRegister(number, value);
  machine.setSaturated(row.lookup("sat_in") == "1");
  support::endian::write32le(machine.getMemory(address, 4), word);
  machine.setPC(address);
  if (Error error =
          machine.run(machine.getCounts().instructions + 1).takeError())
    return error;

  assign(instruction->rd, "D", "spec_rd");
  for (auto [number, value] : enumerate(registers))
    if (machine.getRegister(number) != value)
      return makeError("{0} is {1:x}, not {2:x}", getRegisterName(number),
                       machine.getRegister(number), value);
  if (getValue(row, "spec_sat") != uint64_t(machine.isSaturated()))
    return makeError("the flag is {0}", int(machine.isSaturated()));
  return Error::success();
}

/// Returns the number of rows that fail.
static Expected<unsigned> checkFile(StringRef generation, unsigned xlen) {
  std::string path =
      formatv("{0}/{1}-rv{2}.tsv", folder.getValue(), generation, xlen);
  auto file = readInputFile(path, /*maxBytes=*/64 << 20);
  if (!file)
    return file.takeError();
  Target target =
      cantFail(Target::get(formatv("rv{0}im_{1}", xlen, generation).str()));
  target.hasPairs = xlen == 32;
  // Each row runs at an address of its own, since code is decoded only once.
  Expected<sim::Machine> machine =
      sim::Machine::create(target, 8 * (*file)->getBufferSize() + 8);
  if (!machine)
    return machine.takeError();

  SmallVector<StringRef> columns;
  unsigned passed = 0, failed = 0, unclear = 0;
  for (line_iterator line(**file); !line.is_at_end(); ++line) {
    SmallVector<StringRef> cells(split(line->rtrim(), '\t'));
    if (columns.empty()) {
      columns = cells;
      continue;
    }
    Row row;
    for (auto [column, cell] : zip(columns, cells))
      row[column] = cell;
    if (row.lookup("verdict") == "unclear") {
      ++unclear;
    } else if (Error error = checkRow(
                   *machine, sim::kRAMBase + 8 * line.line_number(), row)) {
      errs() << path << ":" << line.line_number() << ": " << *line << ": "
             << toString(std::move(error)) << "\n";
      ++failed;
    } else {
      ++passed;
    }
  }
  if (passed + failed == 0)
    return makeError("{0}: there is no row to check", path);
  outs() << formatv("{0} RV{1}: {2} passed, {3} failed, {4} unclear\n",
                    generation, xlen, passed, failed, unclear);
  return failed;
}

int main(int argc, char **argv) {
  Tool tool("rvp-check-vectors", argc, argv);
  tool.parseCommandLine("Checks the simulator's P against test vectors.\n",
                        {&category});
  int status = 0;
  for (StringRef generation : {"p0p9", "p0p20"}) {
    for (unsigned xlen : {32, 64}) {
      Expected<unsigned> failed = checkFile(generation, xlen);
      if (!failed)
        return tool.finish(failed.takeError());
      status |= *failed != 0;
    }
  }
  return tool.finish(Error::success(), status);
}
