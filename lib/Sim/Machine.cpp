//===- Machine.cpp - One RISC-V core and its RAM --------------------------===//

#include "rvp/Sim/Machine.h"

#include "BlockCache.h"
#include "ControlRegisters.h"
#include "HostInterface.h"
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
      : ram(memory), cache(hart, target), controls(hart, target), host(hart) {
    hart.ram = static_cast<char *>(ram.base());
    hart.ramBytes = ramBytes;
    hart.pc = kRAMBase;
  }

  Expected<Stop> run(uint64_t untilInstructions);

  sys::OwningMemoryBlock ram;
  Hart hart;
  BlockCache cache;
  ControlRegisters controls;
  HostInterface host;
  /// Whether the breakpoint at the program counter has been reported.
  bool isResuming = false;

private:
  Block *runBlocks(uint64_t untilInstructions);
  void retire(Block &block);
  Error handleEvent(Block &block);
  Error carryOut(Event event, const Block &block);
  Error serveHost();
  Error describeBadAccess(StringRef kind, uint64_t address) const;

  /// What the cycle model and the profile know of the last instruction.
  uint64_t lastWrites = 0;
  uint8_t lastStall = 0;
  bool lastWasJump = false;
  /// When a request is served whose high word has not come.
  uint64_t hostDeadline = UINT64_MAX;
};

inline void Machine::Impl::retire(Block &block) {
  unsigned stall = lastWrites & block.firstReads ? lastStall : 0;
  unsigned takenCycles = hart.taken ? cache.cycleModel.mispredict - 1 : 0;
  hart.counts += block.counts;
  hart.counts.cycles += stall + takenCycles;
  if (LLVM_UNLIKELY(block.tally.runs++ == 0))
    cache.noteFirstRun(&block);
  block.tally.jumps += lastWasJump;
  block.tally.entryStalls += stall;
  block.tally.takenCycles += takenCycles;
  lastWrites = block.lastWrites;
  lastStall = block.lastStall;
  lastWasJump = block.endsWithJump;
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
      if (cache.isFull())
        return nullptr;
      next = cache.get(hart.pc);
    }
    block = next;
    if (LLVM_UNLIKELY(block->isBreakpoint ||
                      block->counts.instructions >=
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

Error Machine::Impl::carryOut(Event event, const Block &block) {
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
  case Event::Spin:
    return makeError("the program waits forever, since no interrupt can come");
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
  if (Error error = carryOut(event, block)) {
    hart.pc = block.steps.empty() ? block.begin : block.steps[index].address;
    // A program may run into anything after asking to exit.
    if (hostDeadline != UINT64_MAX)
      error = joinErrors(std::move(error), serveHost());
    if (!host.exitCode)
      return error;
    consumeError(std::move(error));
    if (index != 0)
      retire(*cache.get(block.begin, index));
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
  retire(*cache.get(block.begin, index + 1));
  if (hart.eventAddress == hart.toHost + 8)
    return serveHost();
  constexpr unsigned patience = 32;
  hostDeadline = hart.counts.instructions + patience;
  return Error::success();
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
    if (!isResuming && cache.hasBreakpoint(hart.pc)) {
      isResuming = true;
      return Stop::Breakpoint;
    }
    if (hart.counts.instructions >= untilInstructions)
      return Stop::Paused;
    isResuming = false;
    if (Block *block = runBlocks(std::min(untilInstructions, hostDeadline)))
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
