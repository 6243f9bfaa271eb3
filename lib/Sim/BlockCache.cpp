//===- BlockCache.cpp - Straight runs of code, decoded once ---------------===//

#include "BlockCache.h"

#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

BlockCache::BlockCache(const Hart &hart, const Target &target)
    : decoder(target), cycleModel(MachineModel::get(target)), hart(hart),
      handlers(target.xlen == 32 ? getRV32Handlers() : getRV64Handlers()) {}

std::optional<uint32_t> BlockCache::fetch(uint64_t address) const {
  const char *bytes = hart.getMemory(address, 2);
  if (!bytes)
    return std::nullopt;
  if (getInstructionBytes(*bytes) == 2)
    return support::endian::read16le(bytes);
  if (!hart.getMemory(address, 4))
    return std::nullopt;
  return support::endian::read32le(bytes);
}

/// The registers that an operand names, as a set of bits. x0 is never in it.
static uint64_t getRegisterSet(const InstructionInfo &info, unsigned number,
                               unsigned xlen, const char *single,
                               const char *pair, const char *floating) {
  if (info.hasOperand(floating))
    return uint64_t(1) << (Hart::firstFloat + number);
  if (number == 0)
    return 0;
  if (info.hasOperand(pair))
    return uint64_t(xlen == 32 ? 3 : 1) << number;
  return uint64_t(info.hasOperand(single)) << number;
}

static uint64_t getWrites(const Instruction &instruction, unsigned xlen) {
  return getRegisterSet(*instruction.info, instruction.rd, xlen, "d", "D", "f");
}

static uint64_t getReads(const Instruction &instruction, unsigned xlen) {
  const InstructionInfo &info = *instruction.info;
  return getRegisterSet(info, instruction.rs1, xlen, "soqa", "S", "g") |
         getRegisterSet(info, instruction.rs2, xlen, "t", "T", "h") |
         getRegisterSet(info, instruction.rs3, xlen, "r", "", "k") |
         (info.hasOperand("+") ? getWrites(instruction, xlen) : 0);
}

Op BlockCache::makeOp(const Instruction &instruction, uint64_t address) const {
  const InstructionInfo &info = *instruction.info;
  auto getIndex = [&](uint8_t number, const char *floating, uint8_t zero) {
    if (info.hasOperand(floating))
      return uint8_t(Hart::firstFloat + number);
    return number == 0 ? zero : number;
  };
  Op op;
  op.run = handlers[&info - getInstructionTable().data()];
  op.rd = getIndex(instruction.rd, "f", Hart::sink);
  op.rs1 = getIndex(instruction.rs1, "g", Hart::zeroPair);
  op.rs2 = getIndex(instruction.rs2, "h", Hart::zeroPair);
  op.rs3 = getIndex(info.hasOperand("+") ? instruction.rd : instruction.rs3,
                    "k", Hart::zeroPair);
  op.immediate = int64_t(instruction.immediate);
  if (info.hasOperand("bj") || info.mnemonic == "auipc")
    op.immediate += address;
  if (info.hasOperand("j") && instruction.immediate == 0)
    op.run = raise<Event::Spin>;
  return op;
}

void BlockCache::decode(Block &block, unsigned length) {
  const Target &target = decoder.getTarget();
  auto nextBreakpoint = breakpoints.upper_bound(block.begin);
  block.isBreakpoint = hasBreakpoint(block.begin);
  block.end = block.begin;
  Handler last = [](Hart &, const Op *) {};
  while (block.steps.size() < length &&
         (nextBreakpoint == breakpoints.end() || block.end < *nextBreakpoint)) {
    bool isFirst = block.steps.empty();
    std::optional<uint32_t> bits;
    if (block.end % (target.hasC ? 2 : 4) == 0)
      bits = fetch(block.end);
    std::optional<Instruction> instruction =
        bits ? decoder.decode(*bits) : std::nullopt;
    if (!instruction) {
      if (isFirst)
        last = bits ? raise<Event::Illegal> : raise<Event::BadFetch>;
      break;
    }
    const InstructionInfo &info = *instruction->info;
    Op op = makeOp(*instruction, block.end);
    if (!isFirst &&
        ((info.flags & flags::System) || op.run == raise<Event::Spin>))
      break;

    Timing timing = cycleModel.getTiming(getKind(info));
    uint64_t reads = getReads(*instruction, target.xlen);
    unsigned cycles =
        1 + timing.blocks + (reads & block.lastWrites ? block.lastStall : 0);
    if (isFirst)
      block.firstReads = reads;
    block.lastWrites = getWrites(*instruction, target.xlen);
    block.lastStall = timing.latency - 1;
    block.endsWithJump = info.flags & flags::Jump;
    block.counts += {1, info.needsP(), cycles};
    block.ops.push_back(op);
    block.steps.push_back({block.end, *instruction, cycles});
    block.end += getInstructionBytes(*bits);
    if (info.flags & (flags::Branch | flags::Jump | flags::System))
      break;
  }
  block.ops.push_back({last});
  decodedInstructions += block.ops.size();
}

Block *BlockCache::get(uint64_t address, unsigned length) {
  Block *&block = blocksByStart[{address, length}];
  if (!block) {
    block = &blocks.emplace_back();
    block->begin = address;
    decode(*block, length);
  }
  return block;
}

void BlockCache::clear() {
  collectTallies();
  blocks.clear();
  blocksByStart.clear();
  decodedInstructions = 0;
}

void BlockCache::addBreakpoint(uint64_t address) {
  if (breakpoints.insert(address).second)
    clear();
}

void BlockCache::collectTallies() {
  for (Block *block : std::exchange(running, {})) {
    Block::Tally tally = std::exchange(block->tally, {});
    for (const Block::Step &step : block->steps) {
      const InstructionInfo *info = step.instruction.info;
      Execution &execution = executions[{step.address, info}];
      execution.address = step.address;
      execution.info = info;
      execution.counts += {tally.runs, info->needsP() ? tally.runs : 0,
                           tally.runs * step.cycles};
      if (&step == &block->steps.front()) {
        execution.jumps += tally.jumps;
        execution.counts.cycles += tally.entryStalls;
      }
      if (&step == &block->steps.back())
        execution.counts.cycles += tally.takenCycles;
    }
  }
}

std::vector<Execution> BlockCache::takeExecutions() {
  collectTallies();
  std::vector<Execution> result;
  for (const auto &entry : executions.takeVector())
    result.push_back(entry.second);
  return result;
}
