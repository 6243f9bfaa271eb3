//===- ContractionMatcher.h - Recognise a contraction -----------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONMATCHER_H
#define RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONMATCHER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"

namespace rvp {

/// One side of a product: `ext(element) - zeroPoint`.
struct Factor {
  mlir::OpOperand *operand = nullptr;
  bool isUnsigned = false;
  int64_t zeroPoint = 0;
};

/// A linalg.generic in the terms of `rvp.conv`.
struct ContractionMatch {
  Factor input;
  /// With no filter, every weight is `weight`.
  std::optional<Factor> filter;
  int64_t weight = 1;

  /// The input before any padding, the pads, and the value that they add.
  mlir::Value source;
  /// The shape in which `inputMap` indexes it, and the gathers that it skips.
  llvm::SmallVector<int64_t> sourceShape;
  llvm::SmallVector<mlir::Operation *> gathers;
  llvm::SmallVector<mlir::Operation *> pads;
  int64_t padValue = 0;

  /// N, Y, X, G, O, KY, KX, C.
  std::array<int64_t, 8> sizes{1, 1, 1, 1, 1, 1, 1, 1};
  std::array<Window, 2> windows;
  /// The map of the filter may divide each coordinate on its own.
  mlir::AffineMap inputMap, filterMap, outputMap;
};

/// The reason where only the indexing maps do not match.
constexpr llvm::StringLiteral kOtherLoopsReason =
    "its loops are not those of a convolution or a matrix product";

/// Returns what the body of the integer reduction `op` adds to its result, or
/// with `allowsExtremum` compares with it; or null.
mlir::Value getTerm(mlir::linalg::GenericOp op, bool allowsExtremum = false);

/// Matches an integer sum of products, or of elements, whatever the order of
/// its loops and operands. Otherwise `reason` says why not, unless the op is
/// no sum at all.
std::optional<ContractionMatch> matchContraction(mlir::linalg::GenericOp op,
                                                 std::string &reason);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONMATCHER_H
