//===- TensorFile.h - Tensors in .npy and raw files -------------*- C++ -*-===//

#ifndef RVP_SUPPORT_TENSORFILE_H
#define RVP_SUPPORT_TENSORFILE_H

#include "rvp/Support/ProgramInfo.h"

namespace rvp {

/// The most that a file of tensors may hold.
inline constexpr uint64_t kMaxTensorFileBytes = uint64_t(512) << 20;

/// The contents of a file, for one tensor of a model.
struct TensorData {
  /// Little-endian, in row-major order.
  std::string bytes;
  /// For a series, its number of entries.
  std::optional<int64_t> entries;
  /// Whether that number stood in place of the tensor's batch of 1.
  bool replacesBatch = false;
};

/// Reads `.npy` contents, or raw bytes of the exact size, as `tensor` or as a
/// series of them. A batch of 1 may be left out.
llvm::Expected<TensorData> parseTensor(llvm::StringRef contents,
                                       const TensorInfo &tensor);

/// The same from a file, or from standard input for "-". Errors name the file.
llvm::Expected<TensorData> readTensorSeries(llvm::StringRef path,
                                            const TensorInfo &tensor);

/// Reads exactly one tensor, and returns its bytes.
llvm::Expected<std::string> readTensorFile(llvm::StringRef path,
                                           const TensorInfo &tensor);

/// Returns the `.npy` file of an array. `type` is as in TensorInfo.
std::string formatNpy(llvm::StringRef type, llvm::ArrayRef<int64_t> shape,
                      llvm::StringRef bytes);

/// Returns a shape as NumPy prints it: "(1, 49)".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

} // namespace rvp

#endif // RVP_SUPPORT_TENSORFILE_H
