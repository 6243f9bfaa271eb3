//===- CycleModel.cpp - How many cycles an instruction takes --------------===//

#include "rvp/Sim/CycleModel.h"

using namespace rvp;
using namespace rvp::sim;

/// docs/profile.md gives the sources of the figures for Andes' cores.
CycleModel CycleModel::get(const Target &target) {
  CycleModel model;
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

Timing CycleModel::getTiming(const InstructionInfo &info) const {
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
