//===- MachineModel.cpp - The timing of a core ----------------------------===//

#include "rvp/Target/MachineModel.h"
#include "llvm/ADT/StringRef.h"

using namespace llvm;
using namespace rvp;

InstructionKind rvp::getKind(const InstructionInfo &info) {
  StringRef name = info.mnemonic;
  if (info.flags & flags::Load) {
    if (info.hasOperand("f"))
      return InstructionKind::FloatLoad;
    return name.starts_with("lb") || name.starts_with("lh")
               ? InstructionKind::NarrowLoad
               : InstructionKind::Load;
  }
  if (info.hasOperand("q"))
    return InstructionKind::Store;
  if (info.flags & (flags::Div | flags::FloatDiv))
    return InstructionKind::Divide;
  if (info.needsP() && (info.flags & flags::Mul))
    return info.hasOperand("+") ? InstructionKind::Dot
                                : InstructionKind::PackedMultiply;
  if (info.needsP())
    return name.contains("clip") || name.contains("sati")
               ? InstructionKind::Clip
               : InstructionKind::Packed;
  if (info.flags & flags::Mul)
    return InstructionKind::Multiply;
  return info.hasOperand("fghk") ? InstructionKind::Float
                                 : InstructionKind::Plain;
}

/// docs/targets.md gives the sources. The defaults are XuanTie's E906 and E907.
MachineModel MachineModel::get(const Target &target) {
  MachineModel model;
  StringRef cpu = target.cpu;
  model.isNamed = !cpu.empty();
  if (cpu.starts_with("d25")) {
    model.narrowLoad = model.loadToDSP = model.floatLoad = model.multiply =
        model.dotToDSP = 3;
    model.packedMultiply = 1;
    model.floatArithmetic = 5;
    model.divide = 38;
  } else if (cpu == "d45") {
    model.width = 2;
    model.load = model.loadToDSP = model.floatLoad = model.multiply = 3;
    model.narrowLoad = 4;
    model.divide = 39;
    model.mispredict = 5;
  } else if (cpu.starts_with("n3")) {
    model.multiply = model.packedMultiply = model.packedMultiplyToDSP = 1;
    model.dotBusy = model.floatArithmetic = model.mispredict = 2;
    model.divide = 17;
  }
  return model;
}

Timing MachineModel::getTiming(InstructionKind kind) const {
  auto getLoad = [&](uint8_t latency) {
    return Timing{Timing::Memory, 1, 0, latency, std::max(latency, loadToDSP)};
  };
  switch (kind) {
  case InstructionKind::Plain:
    return {};
  case InstructionKind::Load:
    return getLoad(load);
  case InstructionKind::NarrowLoad:
    return getLoad(narrowLoad);
  case InstructionKind::FloatLoad:
    return getLoad(floatLoad);
  case InstructionKind::Store:
    return {Timing::Memory};
  case InstructionKind::Multiply:
    return {Timing::Multiplier, 1, 0, multiply, multiply};
  case InstructionKind::Divide:
    return {Timing::None, 1, uint8_t(divide - 1)};
  case InstructionKind::Float:
    return {Timing::FPU, 1, 0, floatArithmetic, floatArithmetic};
  case InstructionKind::Packed:
    return {Timing::DSP};
  case InstructionKind::Clip:
    return {Timing::DSP, dotBusy, 0, dotBusy, dotBusy};
  case InstructionKind::PackedMultiply:
    return {Timing::DSP, 1, 0, packedMultiply, packedMultiplyToDSP};
  case InstructionKind::Dot:
    return {Timing::DSP, dotBusy, 0, dot, dotToDSP};
  }
  llvm_unreachable("unknown kind");
}
