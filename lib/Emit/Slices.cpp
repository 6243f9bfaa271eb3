//===- Slices.cpp - An inference in steps of bounded length ---------------===//

//
// A checkpoint that finds the budget used up copies the registers and the
// model's frames to the arena, and returns from the step. The next step copies
// them back. The model never leaves the caller's stack, so interrupts need no
// room in the arena, and no frame holds its own address, so the next step may
// be called from any depth.
//
//===----------------------------------------------------------------------===//

#include "Slices.h"

#include "Checkpoints.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;

/// After the two words of Slices.h, the stack pointer under the step's frame.
static constexpr int64_t kSliceBase = 8, kSliceRegisters = kSliceScratch;
static constexpr int64_t kStackAlign = 16;

namespace {
class SwitchPrinter {
public:
  SwitchPrinter(const CompiledModel &model, bool usesFloats);

  void print(int64_t budget);
  /// The most that resuming and then suspending take, with so many bytes of
  /// frames.
  int64_t countInstructions(int64_t frames) const {
    return lines + 2 * frames / kStackAlign * (2 * kStackAlign / wordBytes + 3);
  }

  std::string text;
  int64_t frameBytes = 0;
  /// Where the frames start in the area.
  int64_t framesOffset = 0;

private:
  struct Register {
    std::string name;
    char width;
    int64_t offset;
  };

  template <typename... Ts>
  void line(const char *format, Ts &&...values) {
    text += '\t' + formatv(format, std::forward<Ts>(values)...).str() + '\n';
    ++lines;
  }
  void label(StringRef name) { text += (name + ":\n").str(); }
  void transfer(char direction, ArrayRef<Register> registers, StringRef base);
  void copyFrames(StringRef loop);

  const CompiledModel &model;
  int64_t wordBytes, lines = 0;
  char word;
  std::vector<Register> calleeSaved, live;
};
} // namespace

SwitchPrinter::SwitchPrinter(const CompiledModel &model, bool usesFloats)
    : framesOffset(kSliceRegisters), model(model),
      wordBytes(model.target.getRegisterBytes()),
      word(wordBytes == 4 ? 'w' : 'd') {
  for (char file : StringRef(usesFloats ? "fx" : "x")) {
    bool isWide = file == 'f' ? model.target.hasD : wordBytes == 8;
    auto add = [&](std::vector<Register> &to, int number, int64_t &end) {
      to.push_back({file + std::to_string(number), isWide ? 'd' : 'w', end});
      end += isWide ? 8 : 4;
    };
    for (int number : seq(32)) {
      bool isReturnAddress = file == 'x' && number == 1;
      if (isReturnAddress || number == 8 || number == 9 ||
          (number >= 18 && number <= 27))
        add(calleeSaved, number, frameBytes);
      // Not sp, gp and tp, nor t1, which holds the area.
      if (file == 'f' || isReturnAddress || number == 5 || number > 6)
        add(live, number, framesOffset);
    }
  }
  frameBytes = int64_t(alignTo(frameBytes, kStackAlign));
  framesOffset = int64_t(alignTo(framesOffset, 8));
}

void SwitchPrinter::transfer(char direction, ArrayRef<Register> registers,
                             StringRef base) {
  for (const Register &each : registers)
    line("{0}{1}{2}\t{3}, {4}({5})", each.name[0] == 'f' ? "f" : "", direction,
         each.width, each.name, each.offset, base);
}

/// Copies from a3 to a4, until a3 is a5.
void SwitchPrinter::copyFrames(StringRef loop) {
  line("beq\ta3, a5, {0}_end", loop);
  label(loop);
  for (int64_t offset = 0; offset < kStackAlign; offset += wordBytes) {
    line("l{0}\ta2, {1}(a3)", word, offset);
    line("s{0}\ta2, {1}(a4)", word, offset);
  }
  line("addi\ta3, a3, {0}", kStackAlign);
  line("addi\ta4, a4, {0}", kStackAlign);
  line("bne\ta3, a5, {0}", loop);
  label((loop + "_end").str());
}

void SwitchPrinter::print(int64_t budget) {
  // The progress is the bytes of the frames, and this so that it is not 0.
  constexpr int kSuspended = 2;
  text = "\t.text\n\t.p2align\t2\n";
  lines = 0;
  label(kResumeFunction);
  line("addi\tsp, sp, -{0}", frameBytes);
  transfer('s', calleeSaved, "sp");
  line("s{0}\tsp, {1}(a1)", word, kSliceBase);
  line("li\tt0, {0}", budget);
  line("sw\tt0, {0}(a1)", kSliceBudget);
  line("bnez\ta2, .Lgo_on");
  line("call\t{0}_run", model.options.name);
  line("li\ta0, 0");
  label(".Lreturn");
  transfer('l', calleeSaved, "sp");
  line("addi\tsp, sp, {0}", frameBytes);
  line("ret");

  label(".Lgo_on");
  line("mv\tt1, a1");
  line("addi\ta2, a2, -{0}", kSuspended);
  line("sub\tsp, sp, a2");
  line("addi\ta3, t1, {0}", framesOffset);
  line("mv\ta4, sp");
  line("add\ta5, a3, a2");
  copyFrames(".Lrestore");
  transfer('l', live, "t1");
  line("jr\tt0");

  label(kSuspendFunction);
  line("s{0}\tt2, {1}(t1)", word, kSliceRegisters);
  line("lw\tt2, {0}(t1)", kSliceIsStepping);
  line("bnez\tt2, .Lsuspend");
  // A plain run goes on at once.
  line("lui\tt2, 0x7ffff");
  line("sw\tt2, {0}(t1)", kSliceBudget);
  line("l{0}\tt2, {1}(t1)", word, kSliceRegisters);
  line("jr\tt0");
  label(".Lsuspend");
  line("l{0}\tt2, {1}(t1)", word, kSliceRegisters);
  transfer('s', live, "t1");
  line("mv\ta3, sp");
  line("addi\ta4, t1, {0}", framesOffset);
  line("l{0}\ta5, {1}(t1)", word, kSliceBase);
  copyFrames(".Lsave");
  line("sub\ta0, a5, sp");
  line("addi\ta0, a0, {0}", kSuspended);
  line("mv\tsp, a5");
  line("j\t.Lreturn");
}

Expected<int64_t> rvp::finishSlices(std::vector<std::string> &parts,
                                    CompiledModel &model, CallGraph &calls,
                                    bool usesFloats, int64_t scratchBytes) {
  const std::string run = model.options.name + "_run";
  SwitchPrinter printer(model, usesFloats);
  printer.print(0);
  calls.add(kResumeFunction) = {printer.frameBytes, true, {run}};
  PathLengths &paths = *calls.paths;
  paths.addEmpty(kResumeFunction);

  int64_t frames = 0, inStep = 0, inRun = 0;
  std::map<int64_t, int64_t> costs;
  if (Error error = calls.getStackBytes(run).moveInto(frames))
    return error;
  if (Error error =
          paths.getFromEntry(model.options.name + "_step").moveInto(inStep))
    return error;
  if (Error error = paths.getFromEntry(run).moveInto(inRun))
    return error;
  if (Error error = paths.getFromCheckpoints().moveInto(costs))
    return error;

  // The caller's call, and the checkpoint that fails.
  constexpr int64_t kUncounted = 20;
  int64_t overhead =
      inStep + inRun + printer.countInstructions(frames) + kUncounted;
  // Costs are counted in units, so that each is an immediate.
  constexpr int64_t kMostUnits = 2047;
  int64_t unit = divideCeilSigned(model.slice, kMostUnits);
  int64_t longest = *max_element(make_second_range(costs));
  if (int64_t least = overhead + int64_t(alignTo(longest, unit));
      least > model.slice)
    return least;
  int64_t bytes =
      std::max(printer.framesOffset + frames, kSliceScratch + scratchBytes);
  if (bytes > kMaxSliceBytes)
    return createStringError(
        formatv("a suspended inference takes {0} bytes, over the limit of {1}",
                bytes, kMaxSliceBytes));
  model.program.arenaBytes = model.sliceOffset + bytes;

  std::string text;
  for (StringRef line : split(parts.front(), '\n')) {
    auto [before, number] = line.split(kCostPlaceholder);
    int64_t index = 0;
    if (line.starts_with("\taddi") && to_integer(number, index))
      text += (before + Twine(divideCeilSigned(costs[index], unit))).str();
    else
      text += line;
    text += '\n';
  }
  parts.front() = std::move(text);
  printer.print((model.slice - overhead) / unit);
  parts.push_back(std::move(printer.text));
  return model.slice;
}
