//===- Machine.cpp - One RISC-V core and its RAM --------------------------===//

#include "rvp/Sim/Machine.h"

#include "BlockCache.h"
#include "ControlRegisters.h"
#include "HostInterface.h"
#include "MemoryModel.h"
#include "rvp/Support/Error.h"
#include "rvp/Target/Disassembler.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Memory.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

class Machine::Impl {
public:
  Impl(const Target &target, sys::MemoryBlock memory, uint64_t ramBytes)
      : ram(memory), cache(hart, target), timer(hart, target.xlen),
        controls(hart, timer, target), host(hart),
        pipeline(cache.cycleModel.getIdleState()) {
    hart.ram = static_cast<char *>(ram.base());
    hart.ramBytes = ramBytes;
    hart.pc = kRAMBase;
  }

  Expected<Stop> run(uint64_t untilInstructions);

  sys::OwningMemoryBlock ram;
  Hart hart;
  BlockCache cache;
  Timer timer;
  ControlRegisters controls;
  HostInterface host;
  std::optional<MemoryModel> memoryModel;
  /// Whether the breakpoint at the program counter has been reported.
  bool isResuming = false;

private:
  Block *runBlocks(uint64_t untilInstructions);
  uint64_t getUninterruptedInstructions() const;
  void retire(Block &block);
  void addWaits(Block &block, const Counts &waits);
  void retireUpTo(const Block &block, unsigned length);
  Error waitForTimer(Block &block, uint64_t cycles);
  void accessTimer(const Block &block, unsigned index);
  Error handleEvent(Block &block);
  Error carryOut(Event event, Block &block);
  Error serveHost();
  Error describeBadAccess(StringRef kind, uint64_t address) const;

  /// What the last instruction has left.
  const Scoreboard *pipeline;
  bool lastWasJump = false;
  /// When a request is served whose high word has not come.
  uint64_t hostDeadline = UINT64_MAX;
};

void Machine::Impl::addWaits(Block &block, const Counts &waits) {
  hart.counts += waits;
  block.tally.waits += waits;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void Machine::Impl::retire(Block &block) {
  if (LLVM_UNLIKELY(!block.schedule || block.schedule->entry != pipeline))
    block.schedule = cache.getSchedule(block, pipeline);
  Outcome outcome = block.predictor ? block.predictor->resolve(hart.taken)
                                    : Outcome(hart.taken);
  Schedule::Exit &exit = block.schedule->exits[size_t(outcome)];
  ++exit.runs;
  pipeline = exit.state;
  hart.counts.instructions += block.instructions;
  hart.counts.packed += block.packed;
  hart.counts.cycles += exit.cycles;
  if (LLVM_UNLIKELY(block.tally.runs++ == 0))
    cache.noteFirstRun(&block);
  block.tally.jumps += lastWasJump;
  lastWasJump = block.endsWithJump;
  if (LLVM_UNLIKELY(hart.memoryModel)) {
    hart.memoryModel->fetch(block.begin, block.end);
    addWaits(block, hart.memoryModel->takeWaits());
  }
}

/// Retires the first instructions of a block that an event has cut short.
void Machine::Impl::retireUpTo(const Block &block, unsigned length) {
  if (length != 0)
    retire(*cache.get(block.begin, length));
}

/// The hot loop. Returns the block that raised an event; or null before a
/// breakpoint, near the limit and when the cache is full.
Block *Machine::Impl::runBlocks(uint64_t untilInstructions) {
  Block *block =
      cache.get(hart.pc, std::min<uint64_t>(BlockCache::maxLength,
                                            untilInstructions -
                                                hart.counts.instructions));
  while (true) {
    hart.pc = block->end;
    hart.taken = false;
    block->ops.front().run(hart, block->ops.data());
    if (LLVM_UNLIKELY(hart.event != Event::None))
      return block;
    retire(*block);
    Block *&next = block->successors[hart.taken];
    if (LLVM_UNLIKELY(!next || next->begin != hart.pc)) {
      if (cache.isFull() || hart.counts.instructions >= untilInstructions)
        return nullptr;
      next = cache.get(hart.pc);
    }
    block = next;
    if (LLVM_UNLIKELY(block->isBreakpoint ||
                      block->instructions >=
                          untilInstructions - hart.counts.instructions))
      return nullptr;
  }
}

Error Machine::Impl::describeBadAccess(StringRef kind, uint64_t address) const {
  if (hart.getMemory(address, 1))
    return makeError("misaligned {0} {1:x}", kind, address);
  return makeError("{0} unmapped address {1:x} (RAM is {2:x} to {3:x})", kind,
                   address, kRAMBase, kRAMBase + hart.ramBytes - 1);
}

Error Machine::Impl::serveHost() {
  hostDeadline = UINT64_MAX;
  return host.serve();
}

Error Machine::Impl::waitForTimer(Block &block, uint64_t cycles) {
  if (cycles == Timer::never)
    return makeError("the program waits forever, since no interrupt can come");
  // A host request that is under way may be the exit, so time stands still.
  if (hostDeadline == UINT64_MAX)
    addWaits(block, {0, 0, cycles});
  return Error::success();
}

void Machine::Impl::accessTimer(const Block &block, unsigned index) {
  retireUpTo(block, index);
  const Step &step = block.steps[index];
  timer.access(step.instruction, hart.eventAddress);
  Block &alone = *cache.get(step.address, 1);
  retire(alone);
  hart.pc = alone.end;
}

Error Machine::Impl::carryOut(Event event, Block &block) {
  constexpr unsigned kBreakpointCause = 3, kEnvironmentCallCause = 11;
  switch (event) {
  case Event::AccessCSR:
    return controls.access(block.steps.front().instruction);
  case Event::EnvironmentCall:
  case Event::Breakpoint:
    if (controls.enterTrap(block.begin, event == Event::Breakpoint
                                            ? kBreakpointCause
                                            : kEnvironmentCallCause))
      return Error::success();
    return makeError("a trap with no handler in mtvec");
  case Event::TrapReturn:
    controls.returnFromTrap();
    return Error::success();
  case Event::Wait:
    return waitForTimer(block, controls.getCyclesUntilWakeUp());
  case Event::Spin:
    hart.registers[block.ops.front().rd] = std::exchange(hart.pc, block.begin);
    hart.taken = true;
    return waitForTimer(block, controls.getCyclesUntilInterrupt());
  case Event::BadFetch:
    return describeBadAccess("jump to", block.begin);
  case Event::Illegal:
    return makeError("illegal instruction: {0}",
                     explainIllegalInstruction(cache.decoder.getTarget(),
                                               *cache.fetch(block.begin)));
  case Event::BadRoundingMode:
    return makeError("frm holds the reserved mode {0}", hart.roundingMode);
  case Event::BadLoad:
    return describeBadAccess("load from", hart.eventAddress);
  case Event::BadStore:
    return describeBadAccess("store to", hart.eventAddress);
  case Event::None:
  case Event::HostStore:
  case Event::FenceI:
    return Error::success();
  }
  llvm_unreachable("unknown event");
}

Error Machine::Impl::handleEvent(Block &block) {
  Event event = std::exchange(hart.event, Event::None);
  unsigned index = hart.eventOp - block.ops.data();
  if ((event == Event::BadLoad || event == Event::BadStore) &&
      Timer::serves(*block.steps[index].instruction.info, hart.eventAddress)) {
    accessTimer(block, index);
    return Error::success();
  }
  if (Error error = carryOut(event, block)) {
    hart.pc = block.steps.empty() ? block.begin : block.steps[index].address;
    // A program may run into anything after asking to exit.
    if (hostDeadline != UINT64_MAX)
      error = joinErrors(std::move(error), serveHost());
    if (!host.exitCode)
      return error;
    consumeError(std::move(error));
    retireUpTo(block, index);
    return Error::success();
  }
  if (event != Event::HostStore) {
    retire(block);
    if (event == Event::FenceI)
      cache.clear();
    return Error::success();
  }

  // Only the instructions up to the store have run.
  if (index + 1 < block.steps.size())
    hart.pc = block.steps[index + 1].address;
  retireUpTo(block, index + 1);
  if (hart.eventAddress == hart.toHost + 8)
    return serveHost();
  constexpr unsigned patience = 32;
  hostDeadline = hart.counts.instructions + patience;
  return Error::success();
}

/// Returns how many instructions can surely run before the timer interrupts.
/// Near that time they run one by one, so that it can come after any of them.
uint64_t Machine::Impl::getUninterruptedInstructions() const {
  uint64_t cycles = controls.getCyclesUntilInterrupt();
  if (cycles == Timer::never)
    return UINT64_MAX;
  // A stall, and then a divide.
  constexpr uint64_t kMostCycles = 48;
  uint64_t instructions =
      cycles / (kMostCycles +
                (memoryModel ? memoryModel->getMostWaitsPerInstruction() : 0));
  return instructions < BlockCache::maxLength ? 1 : instructions;
}

Expected<Machine::Stop> Machine::Impl::run(uint64_t untilInstructions) {
  while (true) {
    if (hart.counts.instructions >= hostDeadline)
      if (Error error = serveHost())
        return error;
    if (host.exitCode)
      return Stop::Exited;
    if (cache.isFull())
      cache.clear();
    // A breakpoint that has been reported must not be reached a second time.
    if (!isResuming && controls.getCyclesUntilInterrupt() == 0 &&
        !controls.enterTimerInterrupt())
      return makeError("a timer interrupt with no handler in mtvec");
    if (!isResuming && cache.hasBreakpoint(hart.pc)) {
      isResuming = true;
      return Stop::Breakpoint;
    }
    if (hart.counts.instructions >= untilInstructions)
      return Stop::Paused;
    isResuming = false;
    uint64_t timerDeadline =
        SaturatingAdd(hart.counts.instructions, getUninterruptedInstructions());
    if (Block *block = runBlocks(
            std::min({untilInstructions, hostDeadline, timerDeadline})))
      if (Error error = handleEvent(*block))
        return error;
  }
}

Expected<Machine> Machine::create(const Target &target, uint64_t ramBytes) {
  if (ramBytes == 0 || ramBytes > kMaxRAMBytes)
    return makeError("{0} bytes of RAM is not between 1 and the limit of {1}",
                     ramBytes, kMaxRAMBytes);
  ramBytes = alignTo(ramBytes, 8);
  // The host supplies each page when it is first touched.
  std::error_code code;
  sys::MemoryBlock memory = sys::Memory::allocateMappedMemory(
      ramBytes, nullptr, sys::Memory::MF_READ | sys::Memory::MF_WRITE, code);
  if (code)
    return makeError("cannot reserve {0} bytes of RAM: {1}", ramBytes,
                     code.message());
  return Machine(std::make_unique<Impl>(target, memory, ramBytes));
}

Machine::Machine(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Machine::Machine(Machine &&) noexcept = default;
Machine::~Machine() = default;

Expected<Machine::Stop> Machine::run(uint64_t untilInstructions) {
  return impl->run(untilInstructions);
}
void Machine::addBreakpoint(uint64_t address) {
  impl->cache.addBreakpoint(address);
}
void Machine::connect(const HostConnection &host) { impl->host.connect(host); }
uint64_t Machine::getExitCode() const {
  return impl->host.exitCode.value_or(0);
}

void Machine::setChip(const Chip &chip, ArrayRef<Extent> flash) {
  impl->hart.memoryModel =
      &impl->memoryModel.emplace(chip, flash, getDecoder().getTarget().xlen);
  impl->cache.clear();
}
void Machine::startCold() {
  impl->cache.cycleModel.forgetBranches();
  if (impl->memoryModel)
    impl->memoryModel->clear();
}

char *Machine::getMemory(uint64_t address, uint64_t bytes) {
  return impl->hart.getMemory(address, bytes);
}
uint64_t Machine::getPC() const { return impl->hart.pc; }
void Machine::setPC(uint64_t address) {
  impl->hart.pc = address;
  impl->isResuming = false;
}
uint64_t Machine::getRegister(unsigned number) const {
  return impl->hart.registers[number];
}
void Machine::setRegister(unsigned number, uint64_t value) {
  bool isWord =
      number < Hart::firstFloat && getDecoder().getTarget().xlen == 32;
  if (number != 0)
    impl->hart.registers[number] = isWord ? Lo_32(value) : value;
}
bool Machine::isSaturated() const { return impl->hart.saturated; }
void Machine::setSaturated(bool value) { impl->hart.saturated = value; }

const Decoder &Machine::getDecoder() const { return impl->cache.decoder; }
std::optional<uint32_t> Machine::fetch(uint64_t address) const {
  return impl->cache.fetch(address);
}
std::string Machine::describeInstruction(uint64_t address) const {
  std::string text = formatv("{0:x}", address);
  if (std::optional<uint32_t> bits = fetch(address)) {
    raw_string_ostream os(text);
    os << " (" << format_hex(*bits, 2 + 2 * getInstructionBytes(*bits));
    if (auto assembly = disassemble(getDecoder(), *bits, address))
      os << ": " << *assembly;
    os << ")";
  }
  return text;
}

Counts Machine::getCounts() const { return impl->hart.counts; }
std::vector<Execution> Machine::takeExecutions() {
  return impl->cache.takeExecutions();
}
