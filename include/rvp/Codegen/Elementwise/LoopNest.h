//===- LoopNest.h - A linalg op as loops over addresses ---------*- C++ -*-===//

#ifndef RVP_CODEGEN_ELEMENTWISE_LOOPNEST_H
#define RVP_CODEGEN_ELEMENTWISE_LOOPNEST_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"

#include <memory>

namespace rvp {

struct Loop {
  int64_t extent = 1;
  /// Whether the results stay in registers across this loop.
  bool isReduction = false;
  /// The iterations that one trip runs.
  int64_t unroll = 1;

  bool isRolled() const { return unroll < extent; }
};

/// What an argument of the body stands for at each point of the loops.
struct Access {
  enum Kind : uint8_t {
    /// The element at an address.
    Element,
    /// The address itself, for an `rvp.load` behind an `rvp.index`.
    Address,
    /// An index, which has no buffer.
    Counter,
  };

  Kind kind = Element;
  mlir::Value buffer;
  /// What the address of `buffer` is known to be a multiple of.
  int64_t alignment = 1;
  /// In bytes from the start of `buffer`.
  LinearForm form;
  /// The type in memory.
  mlir::Type type;
  /// Whether one load serves all points that need it, so holding a register.
  bool isShared = true;
};

struct LoopNest {
  /// Fails unless shapes and strides are static and the results' are linear.
  static mlir::FailureOr<LoopNest> get(mlir::linalg::LinalgOp op,
                                       unsigned xlen);

  mlir::Block &getBody() const { return body->front(); }
  mlir::ValueRange getYielded() const { return getBody().back().getOperands(); }
  size_t getNumInputs() const { return accesses.size() - starts.size(); }
  llvm::ArrayRef<Access> getOutputs() const {
    return llvm::ArrayRef(accesses).take_back(starts.size());
  }
  size_t getNumParallelLoops() const {
    return llvm::count_if(loops, [](Loop loop) { return !loop.isReduction; });
  }

  /// Keeps the loops that `order` lists, outermost first.
  void permute(llvm::ArrayRef<size_t> order);
  /// Keeps `count` iterations of a loop, from `first` on.
  void narrow(size_t loop, int64_t first, int64_t count);
  /// Drops loops of one iteration, joins those that are contiguous in every
  /// access, and puts reductions innermost.
  void simplify();

  /// Outermost first.
  llvm::SmallVector<Loop> loops;
  /// One for each argument of the body: the inputs, then the outputs.
  llvm::SmallVector<Access> accesses;
  /// For each output, the value that it starts from; null for that in memory.
  llvm::SmallVector<mlir::Value> starts;
  /// One block, which ends in a `linalg.yield` of the outputs.
  std::shared_ptr<mlir::Region> body;
  /// Whether points write the same element, so that they must keep their order.
  bool isOrdered = false;
};

/// Accesses that move together and lie close, so that one register serves all.
struct Streams {
  explicit Streams(const LoopNest &nest);

  /// The access that each stream follows, and the stream of each access.
  llvm::SmallVector<size_t> leaders, streamOf;
};

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_LOOPNEST_H
