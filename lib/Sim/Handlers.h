//===- Handlers.h - The code that runs a row of the table -------*- C++ -*-===//
//
// `UX` is the unsigned integer of the register width throughout.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_SIM_HANDLERS_H
#define RVP_LIB_SIM_HANDLERS_H

#include "FloatUnit.h"
#include "Hart.h"
#include "Lane.h"

#include <cstring>
#include <functional>

namespace rvp::sim {

inline void runNext(Hart &hart, const Op *op) { op[1].run(hart, op + 1); }
inline void doNothing(Hart &hart, const Op *op) { runNext(hart, op); }

/// What a handler must know of its row's operands.
enum Form : unsigned {
  PairD = 1 << 0,
  PairS = 1 << 1,
  PairT = 1 << 2,
  HasRS2 = 1 << 3,
  LowOnly = 1 << 4,
  WritesFloat = 1 << 5,
  Rounds = 1 << 6,
};

constexpr unsigned getForm(std::string_view operands, uint32_t rowFlags) {
  InstructionInfo info{"", 0, operands, rowFlags, Extension::I};
  return (info.hasOperand("D") ? PairD : 0U) |
         (info.hasOperand("S") ? PairS : 0U) |
         (info.hasOperand("T") ? PairT : 0U) |
         (info.hasOperand("tT") ? HasRS2 : 0U) |
         (rowFlags & flags::Low ? LowOnly : 0U) |
         (info.hasOperand("f") ? WritesFloat : 0U) |
         (info.hasOperand("m") ? Rounds : 0U);
}

template <typename UX, bool IsPair>
U64 read(const Hart &hart, unsigned index) {
  if constexpr (IsPair && sizeof(UX) == 4)
    return hart.registers[index] | hart.registers[index + 1] << 32;
  return UX(hart.registers[index]);
}

/// Runs a ROW: `Row` is a Lane with the row's expression as `evaluate`.
template <typename UX, unsigned F, typename Row>
[[gnu::flatten]] void computeLanes(Hart &hart, const Op *op) {
  using T = typename Row::Type;
  U64 a = read<UX, (F & PairS) != 0>(hart, op->rs1);
  U64 b =
      F & HasRS2 ? read<UX, (F & PairT) != 0>(hart, op->rs2) : op->immediate;
  U64 d = read<UX, (F & PairD) != 0>(hart, op->rs3);
  constexpr unsigned bytes = F & PairD ? 8 : sizeof(UX);
  constexpr unsigned lanes = F & LowOnly ? 1 : bytes / sizeof(T);

  U64 result = 0;
  bool saturated = false;
  for (unsigned i = 0; i < lanes; ++i) {
    Row lane{{a, b, i, Row::laneOf(a, i), Row::laneOf(b, i), Row::laneOf(d, i),
              saturated}};
    result |= U64(std::make_unsigned_t<T>(lane.evaluate())) << (i * Row::n);
  }
  if (F & LowOnly)
    result = llvm::SignExtend64<Row::n>(result);
  hart.saturated |= saturated;
  hart.registers[op->rd] = UX(result);
  if (bytes > sizeof(UX))
    hart.registers[op->rd + 1] = result >> 32;
  runNext(hart, op);
}

template <typename Bits>
U64 box(Bits value) {
  return sizeof(Bits) == 8 ? value : value | ~U64(UINT32_MAX);
}

/// The operands of a FLOAT row: `x` is the raw content of rs1.
template <typename Bits>
struct FloatOperands : FloatUnit<Bits> {
  using FloatUnit<Bits>::unbox;
  FloatOperands(Hart &hart, const Op *op, uint8_t mode)
      : FloatUnit<Bits>(mode, hart.floatFlags), x(hart.registers[op->rs1]),
        a(unbox(x)), b(unbox(hart.registers[op->rs2])),
        c(unbox(hart.registers[op->rs3])) {}
  U64 x;
  Bits a, b, c;
};

template <typename UX, unsigned F, typename Row>
void computeFloat(Hart &hart, const Op *op) {
  constexpr uint8_t dynamicMode = 7, lastMode = 4;
  uint8_t mode =
      op->immediate == dynamicMode ? hart.roundingMode : op->immediate;
  if ((F & Rounds) && LLVM_UNLIKELY(mode > lastMode))
    return hart.raise(Event::BadRoundingMode, op);
  {
    auto result = Row{{hart, op, mode}}.evaluate();
    hart.registers[op->rd] = F & WritesFloat ? box(result) : UX(result);
  }
  runNext(hart, op);
}

// Jumps and branches end their block, so `hart.pc` is the next address.

template <typename UX>
void addToPC(Hart &hart, const Op *op) {
  hart.registers[op->rd] = UX(op->immediate);
  runNext(hart, op);
}

template <typename UX>
void jump(Hart &hart, const Op *op) {
  hart.registers[op->rd] = UX(std::exchange(hart.pc, UX(op->immediate)));
  hart.taken = true;
}

template <typename UX>
void jumpToRegister(Hart &hart, const Op *op) {
  UX target = (hart.registers[op->rs1] + op->immediate) & ~U64(1);
  hart.registers[op->rd] = UX(std::exchange(hart.pc, target));
  hart.taken = true;
}

template <typename T, typename Compare>
void branch(Hart &hart, const Op *op) {
  if (Compare()(T(hart.registers[op->rs1]), T(hart.registers[op->rs2]))) {
    hart.pc = std::make_unsigned_t<T>(op->immediate);
    hart.taken = true;
  }
}

// Memory.

template <typename T>
bool canAccess(const Hart &hart, U64 address) {
  return LLVM_LIKELY(address - kRAMBase < hart.ramBytes &&
                     address % sizeof(T) == 0);
}

template <typename T>
T readMemory(const Hart &hart, U64 address) {
  T value;
  std::memcpy(&value, hart.ram + (address - kRAMBase), sizeof(T));
  return value;
}

template <typename T>
void writeAndRunNext(Hart &hart, const Op *op, U64 address, T value) {
  std::memcpy(hart.ram + (address - kRAMBase), &value, sizeof(T));
  if (LLVM_UNLIKELY((address & ~U64(7)) == hart.toHost))
    return hart.raise(Event::HostStore, op, address + sizeof(T));
  runNext(hart, op);
}

template <typename UX, typename T, bool IsFloat = false>
void load(Hart &hart, const Op *op) {
  UX address = hart.registers[op->rs1] + op->immediate;
  if (!canAccess<T>(hart, address))
    return hart.raise(Event::BadLoad, op, address);
  T value = readMemory<T>(hart, address);
  hart.registers[op->rd] = IsFloat ? box(value) : UX(value);
  runNext(hart, op);
}

template <typename UX, typename T>
void store(Hart &hart, const Op *op) {
  UX address = hart.registers[op->rs1] + op->immediate;
  if (!canAccess<T>(hart, address))
    return hart.raise(Event::BadStore, op, address);
  writeAndRunNext(hart, op, address, T(hart.registers[op->rs2]));
}

template <typename UX, typename T, bool IsStore>
void reserved(Hart &hart, const Op *op) {
  U64 address = hart.registers[op->rs1];
  if (!canAccess<T>(hart, address))
    return hart.raise(IsStore ? Event::BadStore : Event::BadLoad, op, address);
  if (!IsStore) {
    hart.reservation = address;
    hart.registers[op->rd] = UX(readMemory<T>(hart, address));
    return runNext(hart, op);
  }
  T value = hart.registers[op->rs2];
  bool isHeld = std::exchange(hart.reservation, Hart::nowhere) == address;
  hart.registers[op->rd] = !isHeld;
  return isHeld ? writeAndRunNext(hart, op, address, value) : runNext(hart, op);
}

struct Second {
  template <typename T>
  T operator()(T a, T b) const {
    return b;
  }
};
struct Least {
  template <typename T>
  T operator()(T a, T b) const {
    return std::min(a, b);
  }
};
struct Greatest {
  template <typename T>
  T operator()(T a, T b) const {
    return std::max(a, b);
  }
};

template <typename UX, typename T, typename Combine>
void atomic(Hart &hart, const Op *op) {
  U64 address = hart.registers[op->rs1];
  if (!canAccess<T>(hart, address))
    return hart.raise(Event::BadStore, op, address);
  T old = readMemory<T>(hart, address);
  T value = Combine()(old, T(hart.registers[op->rs2]));
  hart.registers[op->rd] = UX(std::make_signed_t<T>(old));
  writeAndRunNext(hart, op, address, value);
}

/// Instantiates a handler only for the rows that this register width has.
template <typename UX, uint32_t Flags, unsigned F, typename Row>
constexpr Handler getLaneHandler() {
  if constexpr (Flags & (sizeof(UX) == 4 ? flags::RV64 : flags::RV32))
    return nullptr;
  else
    return computeLanes<UX, F, Row>;
}

} // namespace rvp::sim

#endif // RVP_LIB_SIM_HANDLERS_H
