//===- Integer.h - Multiplication and division by shifts --------*- C++ -*-===//

#ifndef RVP_RUNTIME_INTEGER_H
#define RVP_RUNTIME_INTEGER_H

#include <stdint.h>

/// A helper is taken alone from the runtime, so it must hold all of its code.
#define RVP_INLINE __attribute__((always_inline)) inline

// Tells --slice the most trips of the loop that follows. The hint reaches the
// bitcode, and no pass that runs reads it.
#define RVP_PRAGMA(text) _Pragma(#text)
#define RVP_MOST_TRIPS(n) RVP_PRAGMA(clang loop pipeline_initiation_interval(n))

namespace rvp::runtime {

using UInt128 = __uint128_t;

template <typename Word>
constexpr int kWidth = sizeof(Word) * 8;

template <typename Word>
RVP_INLINE bool isTopBitSet(Word word) {
  return word >> (kWidth<Word> - 1);
}

template <typename Word>
RVP_INLINE Word multiplyByShifts(Word a, Word b) {
  Word product = 0;
  for (; b != 0; b >>= 1, a <<= 1)
    if (b & 1)
      product += a;
  return product;
}

template <typename Word>
struct Division {
  Word quotient;
  Word remainder;
};

/// Division by zero gives what the M extension gives.
template <typename Word>
RVP_INLINE Division<Word> divideUnsigned(Word a, Word b) {
  if (b == 0)
    return {Word(~Word(0)), a};
  int steps = 1;
  for (; b < a && !isTopBitSet(b); b <<= 1)
    ++steps;
  Word quotient = 0;
  for (; steps != 0; --steps, b >>= 1) {
    quotient <<= 1;
    if (a >= b) {
      a -= b;
      quotient |= 1;
    }
  }
  return {quotient, a};
}

/// The operands are in two's complement. Rounds towards zero.
template <typename Word>
RVP_INLINE Division<Word> divideSigned(Word a, Word b) {
  bool negativeA = isTopBitSet(a), negativeB = isTopBitSet(b);
  auto [quotient, remainder] =
      divideUnsigned<Word>(negativeA ? -a : a, negativeB ? -b : b);
  return {negativeA != negativeB && b != 0 ? -quotient : quotient,
          negativeA ? -remainder : remainder};
}

} // namespace rvp::runtime

#endif // RVP_RUNTIME_INTEGER_H
