//===- ChannelUse.h - Which channels a network needs ------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_CHANNELUSE_H
#define RVP_LIB_TRANSFORMS_NETWORK_CHANNELUSE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Analysis/Interval.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

#include <vector>

namespace rvp {

/// Follows each channel, an index of a tensor's last dimension, through a
/// function. Channels that an op passes on stay or go together, and any that
/// meets an op of another kind stays.
class ChannelUse {
public:
  explicit ChannelUse(mlir::func::FuncOp function);

  /// Returns the channels of `tensor` that must be computed.
  llvm::SmallVector<int64_t> getKept(mlir::Value tensor) const;
  /// Returns what every element of a channel is, if that is known.
  std::optional<int64_t> getConstant(mlir::Value tensor, int64_t channel) const;
  /// Whether the last dimension of `operand` runs with that of the result.
  static bool isAlongChannels(mlir::linalg::GenericOp op,
                              mlir::OpOperand &operand);
  /// Whether `op` sums over the channels of its input, or else keeps them
  /// apart.
  static bool mixesChannels(ConvOp op) { return op.getSizes()[3] == 1; }

  /// The ops whose channels can be dropped, in the order of the text.
  std::vector<mlir::Operation *> ops;

private:
  unsigned getNode(mlir::Value tensor, int64_t channel);
  void pin(mlir::Value tensor);
  /// Joins the channels of `operand` to those of `result` from `offset` on.
  void join(mlir::Value operand, mlir::Value result, int64_t offset = 0);
  bool visit(ConvOp op);
  bool visit(mlir::linalg::GenericOp op);
  bool visitMovement(mlir::Operation *op);
  /// Whether the sums of `op` need a channel of its input.
  bool isRead(ConvOp op, int64_t channel) const;
  void findKept();

  llvm::DenseMap<mlir::Value, unsigned> firstNode;
  llvm::IntEqClasses classes;
  /// For each node; empty where nothing is known.
  std::vector<std::optional<Interval>> ranges;
  std::vector<unsigned> pinned;
  std::vector<bool> isKept;
};

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_CHANNELUSE_H
