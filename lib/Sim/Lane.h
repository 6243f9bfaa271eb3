//===- Lane.h - The words in which rows are written -------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_LANE_H
#define RVP_LIB_SIM_LANE_H

#include "Hart.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <limits>
#include <type_traits>

namespace rvp::sim {

template <unsigned Bits, bool IsSigned>
struct IntegerOf {
  using Unsigned = std::conditional_t<
      Bits <= 8, U8,
      std::conditional_t<Bits == 16, U16,
                         std::conditional_t<Bits == 32, U32, U64>>>;
  using Type =
      std::conditional_t<IsSigned, std::make_signed_t<Unsigned>, Unsigned>;
};

/// The dot product of the four bytes in that `word` of `a` and of `b`. This is
/// most of a packed network, so it is written for the host's own SIMD.
template <typename A, typename B>
S32 dotBytes(U64 a, U64 b, unsigned word) {
  using Signed = S8 __attribute__((vector_size(8)));
  using Unsigned = U8 __attribute__((vector_size(8)));
  using Words = S32 __attribute__((vector_size(32)));
  using BytesA = std::conditional_t<std::is_signed_v<A>, Signed, Unsigned>;
  using BytesB = std::conditional_t<std::is_signed_v<B>, Signed, Unsigned>;
  Words products = __builtin_convertvector(llvm::bit_cast<BytesA>(a), Words) *
                   __builtin_convertvector(llvm::bit_cast<BytesB>(b), Words);
  auto sums = __builtin_shufflevector(products, products, 0, 2, 4, 6) +
              __builtin_shufflevector(products, products, 1, 3, 5, 7);
  sums += __builtin_shufflevector(sums, sums, 1, 0, 3, 2);
  return sums[2 * word];
}

/// One lane, of type `T`, of an instruction's operands. Arithmetic is on `V`,
/// which is too wide to overflow; the result wraps unless the row says `sat`.
template <typename T>
struct Lane {
  using Type = T;
  using V = std::conditional_t<sizeof(T) <= 2, S64, S128>;
  static constexpr int n = sizeof(T) * 8;
  template <unsigned Bits, bool IsSigned = std::is_signed_v<T>>
  using Integer = typename IntegerOf<Bits, IsSigned>::Type;

  /// The whole of rs1, and of rs2 or the immediate.
  U64 ra, rb;
  /// The lane's index.
  unsigned i;
  /// This lane of rs1, of rs2 or the immediate, and of rs3 or the old rd.
  V a, b, d;
  bool &saturated;

  // Parts of values.

  template <typename Part>
  static V get(U64 value, unsigned index) {
    return Part(value >> (index * sizeof(Part) * 8));
  }
  static V laneOf(U64 value, unsigned index) { return get<T>(value, index); }
  /// A lane of half the width.
  static V narrow(U64 value, unsigned index) {
    return get<Integer<n / 2>>(value, index);
  }
  static V lo(V value) { return narrow(value, 0); }
  static V hi(V value) { return narrow(value, 1); }
  static V ulo(V value) { return get<Integer<n / 2, false>>(value, 0); }
  static V uhi(V value) { return get<Integer<n / 2, false>>(value, 1); }
  /// The same bits, unsigned.
  static V u(V value) { return Integer<n, false>(value); }
  static V join(V low, V high) { return ulo(low) | ulo(high) << n / 2; }
  /// The neighbouring lane of rs2.
  V crossed() const { return laneOf(rb, i ^ 1); }
  /// Negates in even lanes.
  V alternate(V value) const { return i % 2 ? value : -value; }
  /// This lane of rs1 read at twice the width; and of rs1 followed by rs2.
  V wide() const { return get<Integer<2 * n>>(ra, i); }
  V wideOfBoth() const {
    return get<Integer<2 * n>>(i < 32 / n ? ra : rb, i % (32 / n));
  }
  /// Takes lanes in turn from that `word` of rs1 and of rs2.
  V zip(unsigned word) const {
    return laneOf(i % 2 ? rb : ra, word * (32 / n) + i / 2);
  }

  // Ways to finish.

  static V wrap(V value) { return value; }
  static V halve(V value) { return value >> 1; }
  static V mask(bool condition) { return -V(condition); }
  static V min(V x, V y) { return x < y ? x : y; }
  static V max(V x, V y) { return x < y ? y : x; }
  static V abs(V value) { return max(value, -value); }
  V clip(V value, V least, V greatest) {
    V result = min(max(value, least), greatest);
    saturated |= result != value;
    return result;
  }
  template <typename To>
  V satTo(V value) {
    return clip(value, std::numeric_limits<To>::min(),
                std::numeric_limits<To>::max());
  }
  V sat(V value) { return satTo<T>(value); }
  V clipSigned() { return clip(a, -limit() - 1, limit()); }
  V clipUnsigned() { return clip(a, 0, limit()); }
  V limit() const { return (U64(1) << count()) - 1; }

  // Shifts.

  unsigned count() const { return rb % n; }
  /// The counts of 0.20 and of 0.9, where negative means right.
  int signedCount() const { return S8(rb); }
  int shortSignedCount() const {
    return std::max(int(rb % n) - int(rb & n), 1 - n);
  }
  static V shl(V value, unsigned by) { return U128(value) << by; }
  static V shr(V value, unsigned by) { return value >> by; }
  /// Shifts right to the nearest, with ties going up.
  static V rnd(V value, unsigned by) {
    return by == 0 ? value : ((value >> (by - 1)) + 1) >> 1;
  }
  /// Counts past the lane's width all give the same.
  V shift(int by) const {
    return by < 0 ? a >> std::min(-by, n) : shl(a, std::min(by, n));
  }
  V roundingShift(int by) const {
    return by < 0 ? rnd(a, std::min(-by, n + 1)) : shift(by);
  }
  /// Shifts `high` and `low` right as one value.
  static V funnel(V high, V low, unsigned by) {
    return (U128(u(high)) << n | U128(u(low))) >> by;
  }
  V rotatePair(V high, V low) const {
    return rb & n ? funnel(low, high, count()) : funnel(high, low, count());
  }

  // Bits.

  static V clz(V value) { return llvm::countl_zero(Integer<n, false>(value)); }
  static V ctz(V value) { return llvm::countr_zero(Integer<n, false>(value)); }
  static V cls(V value) { return clz(value < 0 ? ~value : value) - 1; }
  static V popcount(V value) { return llvm::popcount(U64(u(value))); }
  static V reverse(V value) { return llvm::reverseBits(T(value)); }
  U128 carrylessProduct() const {
    U128 product = 0;
    for (int bit = 0; bit < n; ++bit)
      product ^= b >> bit & 1 ? U128(a) << bit : 0;
    return product;
  }

  // Products and sums. In names, b is the bottom half and t the top.

  V bb() const { return lo(a) * lo(b); }
  V bt() const { return lo(a) * hi(b); }
  V tb() const { return hi(a) * lo(b); }
  V tt() const { return hi(a) * hi(b); }
  /// The sum, over both words, of a halfword of `x` times a halfword of `y`.
  static V halfwordProducts(V x, unsigned xHalf, V y, unsigned yHalf) {
    return get<S16>(x, xHalf) * get<S16>(y, yHalf) +
           get<S16>(x, xHalf + 2) * get<S16>(y, yHalf + 2);
  }
  V bb16() const { return halfwordProducts(a, 0, b, 0); }
  V bt16() const { return halfwordProducts(a, 0, b, 1); }
  V tb16() const { return halfwordProducts(a, 1, b, 0); }
  V tt16() const { return halfwordProducts(a, 1, b, 1); }
  template <typename A, typename B>
  V dot() const {
    if constexpr (sizeof(A) == 1)
      return dotBytes<A, B>(ra, rb, i);
    V total = 0;
    for (unsigned part = 0; part < sizeof(T) / sizeof(A); ++part)
      total += get<A>(a, part) * get<B>(b, part);
    return total;
  }
  /// Across the whole of rs1.
  template <typename Part>
  V sum() const {
    V total = 0;
    for (unsigned part = 0; part < 8 / sizeof(Part); ++part)
      total += get<Part>(ra, part);
    return total;
  }
  V sumOfDifferences() const {
    V total = 0;
    for (unsigned part = 0; part < sizeof(T); ++part)
      total += abs(get<U8>(a, part) - get<U8>(b, part));
    return total;
  }
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_LANE_H
