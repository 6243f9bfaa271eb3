//===- FixedPoint.cpp - Fixed-point functions of the reference ------------===//

#include "FixedPoint.h"

#include "Quantization.h"

#include <cmath>

namespace rvp::tflite {

/// 1/sqrt(2) in Q0.31.
constexpr int32_t kRootOfHalf = 1518500250;

Scalar multiplyQ31(Scalar x, const Term &positive) {
  return applyScale(x, positive, 31, Rounding::Single);
}

Scalar divideByPowerOfTwo(Scalar x, const Term &amount) {
  Scalar mask = (x.like(1) << amount) - 1;
  Scalar threshold = shiftRightLogical(mask, 1) + shiftRightLogical(x, 31);
  Scalar roundsUp = (x & mask) > threshold;
  return (x >> amount) + roundsUp.toInt(32, /*isUnsigned=*/true);
}

static Scalar shiftLeftSaturating(Scalar x, int amount) {
  int32_t largest = INT32_MAX >> amount;
  Scalar shifted = max(x, -largest - 1) << amount;
  return select(x <= largest, shifted, INT32_MAX);
}

/// Returns (x + y + 1) / 2 for two numbers whose sum is not negative.
static Scalar roundedAverage(Scalar x, int32_t y) {
  return shiftRightLogical(x + y + 1, 1);
}

/// Returns 1/(1 + x) for x in [0, 1), by three Newton steps in Q2.29.
static Scalar oneOverOnePlus(Scalar x) {
  constexpr int32_t kOne = 1 << 29;
  // The best straight line is 48/17 - 32/17 * half.
  constexpr int32_t kIntercept = 1515870810, kSlope = -1010580540;
  Scalar half = roundedAverage(x, INT32_MAX);
  Scalar estimate = multiplyQ31(x.like(kSlope), half) + kIntercept;
  for (int step = 0; step < 3; ++step) {
    Scalar error = x.like(kOne) - multiplyQ31(estimate, half);
    estimate = estimate + (multiplyQ31(error, estimate) << 2);
  }
  return shiftLeftSaturating(estimate, 1);
}

Scalar reciprocal(Scalar x) {
  return oneOverOnePlus((x << countLeadingZeros(x)) ^ INT32_MIN);
}

Scalar logarithm(Scalar x) {
  constexpr int32_t kLogOfTwo = 1488522236, kFourthRootOfHalf = 1805811301;
  // The exponent is in Q6.25.
  constexpr int32_t kQuarter = 1 << 23;
  // Write x as r * 2^exponent, with r in [sqrt(1/2), 1), in whichever of two
  // ways works; the exponent counts halves.
  Scalar zerosA = countLeadingZeros(x);
  Scalar rA =
      shiftLeftSaturating(multiplyQ31(x << (zerosA - 1), kRootOfHalf), 1);
  Scalar exponentA = ((x.like(12) - zerosA) << 25) + kQuarter;
  Scalar headroomB = countLeadingZeros(multiplyQ31(x, kRootOfHalf)) - 1;
  Scalar rB = select(headroomB < zerosA, x << headroomB, INT32_MAX);
  Scalar exponentB = ((x.like(12) - headroomB) << 25) - kQuarter;
  Scalar r = min(rA, rB);
  Scalar exponent = max(exponentA, exponentB);

  // A rational function of q gives the logarithm of r over the fourth root.
  constexpr int32_t kCubic = 117049297, kSquare = 127690142;
  constexpr int32_t kConstant = 1057819769, kLinear = 638450708;
  Scalar p = roundedAverage(r, kFourthRootOfHalf);
  Scalar q = (r - kFourthRootOfHalf) << 1;
  Scalar size = abs(q);
  Scalar square = multiplyQ31(size, size);
  Scalar cubic = multiplyQ31(multiplyQ31(q, square), kCubic);
  Scalar numerator = multiplyQ31(q, r) + cubic;
  Scalar inner = multiplyQ31(square, kSquare) + q + kConstant;
  Scalar linear = multiplyQ31(q, kLinear);
  Scalar inverse = oneOverOnePlus(multiplyQ31(inner, p) + linear);
  Scalar fraction = multiplyQ31(divideByPowerOfTwo(numerator, 6), inverse);
  return shiftLeftSaturating(multiplyQ31(exponent, kLogOfTwo) + fraction, 1);
}

/// Returns by how many pairs of bits `x` moves left to lie in [2^27, 2^29).
static Scalar countSparePairs(Scalar x) {
  return (countLeadingZeros(x) - 3) >> 1;
}

Scalar inverseRootSignificand(Scalar x) {
  // Five Newton steps in Q3.28, from 1.
  constexpr int32_t kOne = 1 << 28;
  Scalar pairs = countSparePairs(x);
  Scalar reduced = select(pairs < 0, x >> 2, x);
  Scalar normal = reduced << (max(pairs, 0) << 1);
  Scalar half = ((normal >> 1) + 1) >> 1;
  Scalar root = x.like(kOne);
  for (int step = 0; step < 5; ++step) {
    Scalar cube =
        shiftLeftSaturating(multiplyQ31(multiplyQ31(root, root), root), 6);
    Scalar correction = multiplyQ31(cube, half);
    root =
        shiftLeftSaturating(multiplyQ31(root, kOne + kOne / 2) - correction, 3);
  }
  root = multiplyQ31(root, kRootOfHalf);
  root = root << max(pairs - 11, 0);
  return select(x > 1, root, INT32_MAX);
}

Scalar inverseRootShift(Scalar x) { return max(-countSparePairs(x) + 11, 0); }

/// The segments on each side of 0, and the bits of an argument within one.
constexpr int kSegments = 256, kSegmentBits = 9;

Sigmoid::Sigmoid(TensorBuilder &builder) {
  // The logistic function at i/24, in Q0.16. Each sample moves by half of the
  // error in the middle of its segment, and the last is the largest number.
  auto curve = [](double i) { return 65536 / (1 + std::exp(-i / 24)); };
  SmallVector<int64_t> samples;
  for (int i = 0; i < 255; ++i) {
    double error = curve(i + 0.5) - (curve(i) + curve(i + 1)) / 2;
    samples.push_back(std::lround(curve(i) + error / 2));
  }
  samples.push_back(UINT16_MAX);

  // The reference interpolates on the magnitude and mirrors the result. A line
  // for each segment of either sign gives the same in half the instructions.
  // Being 1 lower on the left makes its ties round as mirrored ones do.
  constexpr int64_t kOne = int64_t(1) << (16 + kSegmentBits),
                    kLimit = (UINT16_MAX << kSegmentBits) - 1;
  SmallVector<int64_t> lines;
  for (int64_t segment = -kSegments; segment < kSegments; ++segment) {
    int64_t mirrored = segment < 0 ? ~segment : segment, slope = 0,
            intercept = kLimit;
    if (mirrored + 1 < kSegments) {
      slope = samples[mirrored + 1] - samples[mirrored];
      intercept = (samples[mirrored] - mirrored * slope) * (1 << kSegmentBits);
    }
    lines.append({segment < 0 ? kOne - 1 - intercept : intercept, slope});
  }
  table = builder.reshape(builder.constant(lines, 32), {2 * kSegments, 2});
}

Scalar Sigmoid::interpolate(Scalar x, int doublings) const {
  Scalar segment = ((x >> (kSegmentBits - doublings)) + kSegments).toIndex();
  return extract(table, {segment, segment.like(0)}) +
         ((x * extract(table, {segment, segment.like(1)})) << doublings);
}

static Scalar scaleArgument(Scalar x, int32_t multiplier, int shift) {
  return (x * multiplier + (shift > 0 ? 1 << (shift - 1) : 0)) >> shift;
}

Scalar Sigmoid::logistic(Scalar x, int32_t multiplier, int shift) const {
  constexpr int kLast = ((kSegments - 1) << kSegmentBits) - 1;
  Scalar argument = clamp(scaleArgument(x, multiplier, shift), -kLast, kLast);
  return (interpolate(argument, 0) + (1 << 9)) >> 10;
}

Scalar Sigmoid::tanh(Scalar x, int32_t multiplier, int shift) const {
  // tanh(x) = 2 * logistic(2 * x) - 1
  constexpr int kEnd = kSegments << (kSegmentBits - 1);
  Scalar argument = clamp(scaleArgument(x, multiplier, shift), -kEnd, kEnd - 1);
  return (interpolate(argument, 1) + ((1 << 8) - (1 << 24))) >> 9;
}

InterpolatedTable::InterpolatedTable(
    TensorBuilder &builder, float inputScale, int32_t inputZeroPoint,
    float outputScale, llvm::function_ref<float(float)> function) {
  constexpr int kSteps = 512;
  float first = inputScale * float(INT16_MIN - inputZeroPoint);
  float last = inputScale * float(INT16_MAX - inputZeroPoint);
  float step = (last - first) / kSteps;
  float gain = 65536.0F / (outputScale * INT16_MAX - outputScale * INT16_MIN);
  SmallVector<int64_t> samples;
  auto append = [&](float sample) {
    samples.push_back(
        int64_t(std::fmin(std::fmax(sample, INT16_MIN), INT16_MAX)));
  };
  for (int i = 0; i < kSteps; ++i) {
    // Each sample moves by half of the error in the middle of its segment.
    float start = first + float(i) * step;
    float left = std::round(function(start) * gain);
    float right = function(first + float(i + 1) * step) * gain;
    float middle = std::round(function(start + step / 2) * gain);
    append(left - std::round((std::round((right + left) / 2) - middle) / 2));
  }
  append(std::round(function(last) * gain));
  table = builder.constant(samples, 16);
}

Scalar InterpolatedTable::operator()(Scalar x) const {
  Scalar index = ((x >> 7) + 256).toIndex();
  Scalar left = extract(table, index);
  Scalar slope = (extract(table, index + 1) - left).toInt(32);
  Scalar rise = (slope * (x & 127) + 64) >> 7;
  return left.toInt(32) + rise;
}

} // namespace rvp::tflite
