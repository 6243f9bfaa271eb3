//===- Model.h - A TFLite file with its indices checked ---------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_MODEL_H
#define RVP_LIB_IMPORT_TFLITE_MODEL_H

#include "Common/Shape.h"
#include "Schema_generated.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace rvp::tflite {

// The builders that all importers share are this one's vocabulary.
using namespace rvp::importer;

using schema::Activation;
using schema::Opcode;
using schema::TensorType;

/// Returns the bits of an element, or 0 for a type that the importer lacks.
unsigned getBitWidth(TensorType type);
std::string toString(TensorType type);
using importer::toString;

struct Tensor {
  std::string name;
  TensorType type = TensorType::FLOAT32;
  /// As stored, which can be stale.
  Shape shape;
  bool hasUnknownSize = false;
  bool isVariable = false;
  llvm::ArrayRef<float> scales;
  llvm::ArrayRef<llvm::support::little64_t> zeroPoints;
  int64_t quantizedAxis = 0;
  /// The value of a constant, in the file.
  llvm::ArrayRef<uint8_t> data;
  /// A sparse constant has these in place of `data`.
  const schema::Sparsity *sparsity = nullptr;
  llvm::ArrayRef<uint8_t> sparseValues;
  /// Why no layer can use this tensor, or empty.
  std::string defect;
};

struct Operator {
  Opcode opcode = Opcode::CUSTOM;
  std::string customCode;
  llvm::ArrayRef<uint8_t> customOptions;
  /// Indices of tensors. An absent optional input is -1.
  llvm::ArrayRef<int32_t> inputs;
  llvm::ArrayRef<int32_t> outputs;
  const schema::Operator *table = nullptr;

  /// As TFLite names it, or else its custom code or number.
  std::string getName() const;
};

struct Subgraph {
  std::vector<Tensor> tensors;
  llvm::ArrayRef<int32_t> inputs;
  llvm::ArrayRef<int32_t> outputs;
  std::vector<Operator> operators;
};

/// A subgraph that can be run by itself, as a signature describes it.
struct EntryPoint {
  /// By the index of the tensor.
  using Names = llvm::DenseMap<int64_t, std::string>;

  size_t subgraph = 0;
  Names inputNames;
  Names outputNames;
};

struct Model {
  std::vector<Subgraph> graphs;
  EntryPoint entry;
};

/// Reads the model, and the signature of that name. The default is
/// `serving_default`, or the only one, or else the first subgraph. The result
/// points into `file`, which must be aligned to 8 bytes.
llvm::Expected<Model> readModel(llvm::StringRef file,
                                llvm::StringRef signature);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_MODEL_H
