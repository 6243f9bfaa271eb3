//===- Runtime.cpp - The functions that generated code may call -----------===//
//
// These have the names that LLVM's code generator expects of libgcc and libc.
// The compiler carries them as bitcode, and adds those that a model needs to
// its object as local symbols.
//
//===----------------------------------------------------------------------===//

#include "Exponential.h"
#include "SoftFloat.h"
#include "Trigonometric.h"

#include <stddef.h>

using namespace rvp::runtime;

extern "C" {

// `mode` is GCC's name of a type: si, di and ti are integers of 32, 64 and 128
// bits, and hf, bf, sf and df are half, bfloat16, float and double.

#define INTEGER_HELPERS(mode, Word)                                            \
  Word __mul##mode##3(Word a, Word b) { return multiplyByShifts(a, b); }       \
  Word __div##mode##3(Word a, Word b) { return divideSigned(a, b).quotient; }  \
  Word __mod##mode##3(Word a, Word b) { return divideSigned(a, b).remainder; } \
  Word __udiv##mode##3(Word a, Word b) {                                       \
    return divideUnsigned(a, b).quotient;                                      \
  }                                                                            \
  Word __umod##mode##3(Word a, Word b) {                                       \
    return divideUnsigned(a, b).remainder;                                     \
  }

INTEGER_HELPERS(si, uint32_t)
INTEGER_HELPERS(di, uint64_t)
#if __riscv_xlen == 64
INTEGER_HELPERS(ti, UInt128)
#endif

#define CONVERSIONS(mode, T, F, integer, Word)                                 \
  T __float##integer##mode(Word a) {                                           \
    return toFloat(F::fromInteger(a, true));                                   \
  }                                                                            \
  T __floatun##integer##mode(Word a) {                                         \
    return toFloat(F::fromInteger(a, false));                                  \
  }                                                                            \
  Word __fix##mode##integer(T a) {                                             \
    return F::toInteger<Word>(getBits(a), true);                               \
  }                                                                            \
  Word __fixuns##mode##integer(T a) {                                          \
    return F::toInteger<Word>(getBits(a), false);                              \
  }

#define BINARY(name, T, operation)                                             \
  T name(T a, T b) { return toFloat(operation(getBits(a), getBits(b))); }

// The result fills a register, as the code generator tests all of it.
#define COMPARISON(name, T, F, unordered)                                      \
  long name(T a, T b) { return F::compare(getBits(a), getBits(b), unordered); }

#define PICK(name, T, F, smaller)                                              \
  T name(T a, T b) { return toFloat(F::pick(getBits(a), getBits(b), smaller)); }

#define ROUNDING(name, T, F, mode)                                             \
  T name(T a) {                                                                \
    return toFloat(F::roundToIntegral(getBits(a), Rounding::mode));            \
  }

// `f` is the ending of the type's functions in libm.
#define FLOAT_HELPERS(mode, f, T, F)                                           \
  BINARY(__add##mode##3, T, F::add)                                            \
  BINARY(__mul##mode##3, T, F::multiply)                                       \
  BINARY(__div##mode##3, T, F::divide)                                         \
  BINARY(fmod##f, T, F::remainder)                                             \
  COMPARISON(__eq##mode##2, T, F, 1)                                           \
  COMPARISON(__ne##mode##2, T, F, 1)                                           \
  COMPARISON(__lt##mode##2, T, F, 1)                                           \
  COMPARISON(__le##mode##2, T, F, 1)                                           \
  COMPARISON(__gt##mode##2, T, F, -1)                                          \
  COMPARISON(__ge##mode##2, T, F, -1)                                          \
  CONVERSIONS(mode, T, F, si, uint32_t)                                        \
  CONVERSIONS(mode, T, F, di, uint64_t)                                        \
  PICK(fmin##f, T, F, true)                                                    \
  PICK(fmax##f, T, F, false)                                                   \
  PICK(fminimum_num##f, T, F, true)                                            \
  PICK(fmaximum_num##f, T, F, false)                                           \
  ROUNDING(floor##f, T, F, Down)                                               \
  ROUNDING(ceil##f, T, F, Up)                                                  \
  ROUNDING(trunc##f, T, F, ToZero)                                             \
  ROUNDING(round##f, T, F, TiesAway)                                           \
  ROUNDING(roundeven##f, T, F, TiesEven)                                       \
  ROUNDING(rint##f, T, F, TiesEven)                                            \
  ROUNDING(nearbyint##f, T, F, TiesEven)                                       \
  T __sub##mode##3(T a, T b) {                                                 \
    return toFloat(F::add(getBits(a), getBits(b) ^ F::kSign));                 \
  }                                                                            \
  long __unord##mode##2(T a, T b) {                                            \
    return F::isNaN(getBits(a)) || F::isNaN(getBits(b));                       \
  }                                                                            \
  T sqrt##f(T a) { return toFloat(F::squareRoot(getBits(a))); }                \
  T fma##f(T a, T b, T c) {                                                    \
    return toFloat(F::multiplyAdd(getBits(a), getBits(b), getBits(c)));        \
  }                                                                            \
  T __extendhf##mode##2(_Float16 a) {                                          \
    return toFloat(Float16::convert<F>(__builtin_bit_cast(uint16_t, a)));      \
  }                                                                            \
  _Float16 __trunc##mode##hf2(T a) {                                           \
    return __builtin_bit_cast(_Float16,                                        \
                              uint16_t(F::convert<Float16>(getBits(a))));      \
  }                                                                            \
  __bf16 __trunc##mode##bf2(T a) {                                             \
    return __builtin_bit_cast(__bf16,                                          \
                              uint16_t(F::convert<BFloat16>(getBits(a))));     \
  }

FLOAT_HELPERS(sf, f, float, Float32)
FLOAT_HELPERS(df, , double, Float64)

#define ELEMENTARY(name)                                                       \
  float name##f(float x) { return rvp::runtime::name<float>(x); }              \
  double name(double x) { return rvp::runtime::name<double>(x); }
#define ELEMENTARY_OF_TWO(name)                                                \
  float name##f(float x, float y) { return rvp::runtime::name<float>(x, y); }  \
  double name(double x, double y) { return rvp::runtime::name<double>(x, y); }

ELEMENTARY(acos)
ELEMENTARY(acosh)
ELEMENTARY(asin)
ELEMENTARY(asinh)
ELEMENTARY(atan)
ELEMENTARY(atanh)
ELEMENTARY(cbrt)
ELEMENTARY(cos)
ELEMENTARY(cosh)
ELEMENTARY(erf)
ELEMENTARY(erfc)
ELEMENTARY(exp)
ELEMENTARY(exp2)
ELEMENTARY(expm1)
ELEMENTARY(log)
ELEMENTARY(log10)
ELEMENTARY(log1p)
ELEMENTARY(log2)
ELEMENTARY(sin)
ELEMENTARY(sinh)
ELEMENTARY(tan)
ELEMENTARY(tanh)
ELEMENTARY_OF_TWO(atan2)
ELEMENTARY_OF_TWO(pow)

double __extendsfdf2(float a) {
  return toFloat(Float32::convert<Float64>(getBits(a)));
}

float __truncdfsf2(double a) {
  return toFloat(Float64::convert<Float32>(getBits(a)));
}

void *memcpy(void *to, const void *from, size_t size) {
  using Word __attribute__((may_alias)) = uintptr_t;
  auto *out = static_cast<uint8_t *>(to), *end = out + size;
  const auto *in = static_cast<const uint8_t *>(from);
  if ((uintptr_t(out) | uintptr_t(in)) % sizeof(Word) == 0)
    for (uint8_t *last = end - size % sizeof(Word); out != last;
         out += sizeof(Word), in += sizeof(Word))
      *reinterpret_cast<Word *>(out) = *reinterpret_cast<const Word *>(in);
  while (out != end)
    *out++ = *in++;
  return to;
}

void *memmove(void *to, const void *from, size_t size) {
  auto *out = static_cast<uint8_t *>(to);
  const auto *in = static_cast<const uint8_t *>(from);
  for (size_t i = 0; i != size; ++i) {
    size_t at = out < in ? i : size - 1 - i;
    out[at] = in[at];
  }
  return to;
}

void *memset(void *to, int value, size_t size) {
  for (auto *out = static_cast<uint8_t *>(to); size != 0; --size)
    *out++ = uint8_t(value);
  return to;
}

int memcmp(const void *a, const void *b, size_t size) {
  const auto *x = static_cast<const uint8_t *>(a);
  const auto *y = static_cast<const uint8_t *>(b);
  for (; size != 0; --size, ++x, ++y)
    if (*x != *y)
      return *x - *y;
  return 0;
}

} // extern "C"
