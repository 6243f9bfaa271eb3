//===- BlockCache.cpp - Straight runs of code, decoded once ---------------===//

#include "BlockCache.h"

#include "MemoryModel.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

BlockCache::BlockCache(const Hart &hart, const Target &target)
    : decoder(target), cycleModel(target), hart(hart),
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

Op BlockCache::makeOp(const Instruction &instruction, uint64_t address) const {
  const InstructionInfo &info = *instruction.info;
  auto getIndex = [&](uint8_t number, const char *floating, uint8_t zero) {
    if (info.hasOperand(floating))
      return uint8_t(Hart::firstFloat + number);
    return number == 0 ? zero : number;
  };
  Op op;
  op.row = &info - getInstructionTable().data();
  op.run = handlers[op.row];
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

    Step step = cycleModel.makeStep(block.end, *instruction);
    if (hart.memoryModel && step.timing.unit == Timing::Memory)
      op.run = MemoryModel::access;
    if (info.flags & flags::Branch)
      block.predictor = cycleModel.getPredictor(block.end);
    block.endsWithJump = info.flags & flags::Jump;
    ++block.instructions;
    block.packed += info.needsP();
    block.ops.push_back(op);
    block.steps.push_back(step);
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

Schedule *BlockCache::getSchedule(Block &block, const Scoreboard *entry) {
  for (Schedule &schedule : block.schedules)
    if (schedule.entry == entry)
      return &schedule;
  return &block.schedules.emplace_front(
      cycleModel.schedule(block.steps, entry));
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
    SmallVector<uint64_t> cycles(block->steps.size());
    for (Schedule &schedule : block->schedules) {
      uint64_t runs = 0;
      // The last step pays for the way in which the block ends.
      for (Schedule::Exit &exit : schedule.exits) {
        cycles.back() += exit.runs * (exit.cycles - schedule.exits[0].cycles);
        runs += std::exchange(exit.runs, 0);
      }
      for (auto [sum, each] : zip_equal(cycles, schedule.stepCycles))
        sum += runs * each;
    }
    for (auto [index, step] : enumerate(block->steps)) {
      const InstructionInfo *info = step.instruction.info;
      Execution &execution = executions[{step.address, info}];
      execution.address = step.address;
      execution.info = info;
      execution.counts +=
          {tally.runs, info->needsP() ? tally.runs : 0, cycles[index]};
      if (index == 0) {
        execution.jumps += tally.jumps;
        execution.counts += tally.waits;
      }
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
