//===- CountedLoop.h - A WHILE with a constant number of turns --*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_COUNTEDLOOP_H
#define RVP_LIB_IMPORT_TFLITE_COUNTEDLOOP_H

#include "Layer.h"

#include "llvm/ADT/MapVector.h"

namespace rvp::tflite {

struct CountedLoop {
  struct Counter {
    int64_t first;
    int64_t step;
  };
  /// At least 1.
  int64_t numTurns;
  /// By the index of the loop's input.
  llvm::SmallMapVector<size_t, Counter, 4> counters;
};

/// Recognises a loop that runs while counters stay below constants. Both
/// subgraphs must take `inputs`, and the body must give as many outputs.
std::optional<CountedLoop> findCountedLoop(const Subgraph &condition,
                                           const Subgraph &body,
                                           ArrayRef<Operand> inputs);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_COUNTEDLOOP_H
