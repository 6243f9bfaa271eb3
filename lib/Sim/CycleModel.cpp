//===- CycleModel.cpp - How many cycles an instruction takes --------------===//

#include "rvp/Sim/CycleModel.h"

using namespace rvp;
using namespace rvp::sim;

CycleModel CycleModel::get(const Target &target) { return {}; }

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
