//===- ConvProblem.cpp - A contraction as the tiler sees it ---------------===//

#include "rvp/Codegen/Contraction/ConvProblem.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;

Span Window::getTaps(int64_t output) const {
  int64_t first = getInput(output, 0);
  Span inside{std::max<int64_t>(llvm::divideCeilSigned(-first, dilation), 0),
              std::min(llvm::divideCeilSigned(inputs - first, dilation), taps)};
  return inside.size() > 0 ? inside : Span();
}

Span Window::getInterior() const {
  int64_t begin =
      std::clamp<int64_t>(llvm::divideCeilSigned(padding, stride), 0, outputs);
  int64_t end = llvm::divideCeilSigned(inputs - getInput(0, taps - 1), stride);
  return {begin, std::clamp(end, begin, outputs)};
}

static bool isPlain(const Window &window) {
  return window.taps == 1 && !window.isClipped() && window.padding == 0;
}

void ConvProblem::canonicalize() {
  auto isPoint = [](const Window &w) { return w.outputs == 1 && w.taps == 1; };
  bool swap = inputStrides[kRow] < inputStrides[kColumn];
  // A lone axis is the column, unless it only sums: row taps can form a loop.
  if (isPoint(rows))
    swap = columns.outputs == 1 && inputStrides[kColumn] % 4 == 0;
  else if (isPoint(columns))
    swap = rows.outputs > 1 || inputStrides[kRow] % 4 != 0;
  if (swap) {
    std::swap(rows, columns);
    std::swap(inputStrides[kRow], inputStrides[kColumn]);
    std::swap(outputStrides[kRow], outputStrides[kColumn]);
    std::swap(sideStrides[kRow], sideStrides[kColumn]);
    isTransposed = !isTransposed;
  }

  auto follows = [&](Axis outer, int64_t step, Axis inner, const Window &w) {
    return inputStrides[outer] * step ==
               inputStrides[inner] * w.stride * w.outputs &&
           outputStrides[outer] == outputStrides[inner] * w.outputs &&
           sideStrides[outer] == sideStrides[inner] * w.outputs;
  };
  if (isPlain(rows) && isPlain(columns) &&
      follows(kRow, rows.stride, kColumn, columns)) {
    columns.outputs *= rows.outputs;
    columns.inputs = columns.outputs * columns.stride;
    rows = Window();
  }
  if (batches > 1 && isPlain(rows) && rows.outputs == 1) {
    rows = Window();
    rows.outputs = rows.inputs = std::exchange(batches, 1);
    inputStrides[kRow] = inputStrides[kBatch];
    outputStrides[kRow] = outputStrides[kBatch];
    sideStrides[kRow] = sideStrides[kBatch];
  }
}

std::vector<int64_t> ConvProblem::getKey() const {
  std::vector<int64_t> key{batches,
                           groups,
                           channels,
                           depth,
                           inputBytes,
                           inputAlignment,
                           hasZeroPoint,
                           mayReadPastInput,
                           isWide,
                           isUniform,
                           isDynamic,
                           epilogueRegisters,
                           reservedRegisters,
                           packed.has_value()};
  for (const Window &w : {rows, columns})
    llvm::append_values(key, w.outputs, w.taps, w.inputs, w.stride, w.dilation,
                        w.padding);
  llvm::append_range(key, inputStrides);
  llvm::append_range(key, outputStrides);
  llvm::append_range(key, sideStrides);
  llvm::append_values(key, sideBytes, int64_t(storage), storesZero, weightUsers,
                      outputAlignment);
  for (const Arithmetic &a : {scalar, packed.value_or(scalar)})
    llvm::append_values(key, a.weightBytes, a.storesWeights, a.constants.size(),
                        a.cost);
  for (const EpilogueStage *stage : {&registerStage, &laneStage}) {
    llvm::append_values(key, stage->cost, stage->parameters.size());
    for (const EpilogueStage::Parameter &parameter : stage->parameters)
      llvm::append_values(key, parameter.bytes, parameter.isUniform,
                          parameter.isSide);
  }
  return key;
}
