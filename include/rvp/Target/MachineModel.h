//===- MachineModel.h - The timing of a core --------------------*- C++ -*-===//

#ifndef RVP_TARGET_MACHINEMODEL_H
#define RVP_TARGET_MACHINEMODEL_H

#include "rvp/Target/Instruction.h"
#include "rvp/Target/Target.h"

#include <algorithm>
#include <array>

namespace rvp {

/// The instructions that the timing tells apart.
enum class InstructionKind : uint8_t {
  Plain,
  Load,
  NarrowLoad,
  FloatLoad,
  Store,
  Multiply,
  Divide,
  Float,
  /// Those of P: any other, a clip, a product, and one that also accumulates.
  Packed,
  Clip,
  PackedMultiply,
  Dot,
};

InstructionKind getKind(const InstructionInfo &info);

struct Timing {
  /// Each takes one instruction a cycle, or fewer.
  enum Unit : uint8_t { None, Memory, DSP, Multiplier, FPU };

  Unit unit = None;
  /// The cycles until the unit is free.
  uint8_t busy = 1;
  /// The further cycles for which it holds the whole pipeline.
  uint8_t blocks = 0;
  /// The cycles until its result can be used, and used by the DSP unit.
  uint8_t latency = 1, latencyToDSP = 1;
};

/// What the cost model, the scheduler and the simulator know of a core: an
/// in-order pipeline. The figures are latencies, of which 1 is no stall.
struct MachineModel {
  /// All but zero and the stack, global and thread pointers.
  static constexpr int64_t kRegisters = 28;

  static MachineModel get(const Target &target);
  Timing getTiming(InstructionKind kind) const;

  /// The instructions that can start in one cycle.
  uint8_t width = 1;
  uint8_t load = 2, narrowLoad = 2, loadToDSP = 2, floatLoad = 2;
  uint8_t multiply = 2, packedMultiply = 2, packedMultiplyToDSP = 2;
  uint8_t dot = 2, dotToDSP = 2;
  /// The cycles for which a dot or a clip holds the DSP unit.
  uint8_t dotBusy = 1;
  uint8_t floatArithmetic = 4, divide = 20;
  /// What a branch loses if its two-bit counter guesses wrong.
  uint8_t mispredict = 3;
  /// Whether a core was named. Code for no core counts instructions.
  bool isNamed = false;
};

/// Says in which cycle each instruction starts, given in their order.
class Pipeline {
public:
  explicit Pipeline(const MachineModel &machine) : width(machine.width) {}

  /// When a result can be used.
  struct Ready {
    int64_t forDSP = 0, forOthers = 0;
    int64_t get(const Timing &reader) const {
      return reader.unit == Timing::DSP ? forDSP : forOthers;
    }
  };

  /// Returns the first cycle that has room for the next instruction.
  int64_t getEarliest(const Timing &timing) const {
    return std::max(now + (issued >= width),
                    timing.unit ? free[timing.unit] : 0);
  }
  /// Starts it in `start`, which is no earlier than that or than its operands.
  Ready issue(const Timing &timing, int64_t start) {
    issued = start > now ? 1 : issued + 1;
    now = start + timing.blocks;
    free[timing.unit] = start + timing.busy;
    return {now + timing.latencyToDSP, now + timing.latency};
  }
  /// Goes on at another address, `lost` cycles later.
  void redirect(int64_t lost) {
    now += lost;
    issued = width;
  }
  /// The cycle in which the last instruction started.
  int64_t getCycle() const { return now; }

private:
  int64_t width, now = 0, issued = 0;
  std::array<int64_t, 5> free{};
};

} // namespace rvp

#endif // RVP_TARGET_MACHINEMODEL_H
