//===- MachineModel.cpp - What instructions cost --------------------------===//

#include "rvp/Target/MachineModel.h"

using namespace rvp;

/// docs/profile.md gives the sources of the figures for Andes' cores.
MachineModel MachineModel::get(const Target &target) {
  MachineModel model;
  if (target.cpu == "d25" || target.cpu == "d25f") {
    model.multiply.stall = 2;
    model.divide.cycles = 38;
    model.floatArithmetic.stall = 4;
    model.floatDivide.cycles = model.doubleDivide.cycles = 33;
  } else if (target.cpu == "d45") {
    model.load.stall = model.multiply.stall = 2;
    model.divide.cycles = 39;
    model.floatArithmetic.stall = 3;
    model.floatDivide.cycles = 19;
    model.doubleDivide.cycles = 33;
  }
  return model;
}

Timing MachineModel::getTiming(const InstructionInfo &info) const {
  if (info.flags & flags::Load)
    return load;
  if (info.flags & flags::Mul)
    return multiply;
  if (info.flags & flags::Div)
    return divide;
  if (info.flags & flags::Float)
    return floatArithmetic;
  if (info.flags & flags::FloatDiv)
    return info.extension == Extension::D ? doubleDivide : floatDivide;
  return {};
}
