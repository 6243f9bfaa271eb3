//===- Refusals.cpp - One error for all that cannot be compiled -----------===//

#include "Refusals.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;
using llvm::formatv;

constexpr int64_t kMaxRank = 12;
constexpr int64_t kMaxLanes = 256;
constexpr int64_t kMaxTensorBytes = int64_t{1} << 30;

void Refusals::add(Operation *op, const Twine &cause) {
  // Ops inside a generic's body belong to the generic's layer.
  Operation *top = op;
  while (!getLayerName(top->getLoc()) &&
         !isa<func::FuncOp, ModuleOp>(top->getParentOp()))
    top = top->getParentOp();
  LayerName layer = getLayerName(top->getLoc());
  if (!layer)
    return add(top->getName().getStringRef().str(), cause);
  std::string subject =
      formatv("layer '{0}' ({1})", layer.name.getValue(), layer.op.getValue());
  auto source = top->getLoc()->findInstanceOf<FileLineColLoc>();
  if (source && source.getLine())
    subject += formatv(", line {0}", source.getLine());
  add(subject, cause);
}

void Refusals::add(std::string subject, const Twine &cause) {
  causes.try_emplace(std::move(subject), cause.str());
}

LogicalResult Refusals::report() const {
  if (causes.empty())
    return success();
  func::FuncOp entry = function;
  InFlightDiagnostic error = emitError(entry.getLoc())
                             << "cannot compile @" << entry.getName() << ":";
  for (const auto &[subject, cause] : causes)
    error << "\n  " << subject << ": " << cause;
  return error;
}

static bool isSupportedScalar(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() >= 1 && integer.getWidth() <= 64;
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

/// Returns why no value can have `type`, or nothing.
static std::string checkType(Type type) {
  if (isa<tosa::shapeType>(type))
    return "";
  // The vectors that are left are values in scalar code.
  if (auto vector = dyn_cast<VectorType>(type);
      vector && !vector.isScalable() && vector.getNumElements() <= kMaxLanes)
    type = vector.getElementType();
  auto tensor = dyn_cast<TensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  if (!isSupportedScalar(element))
    return formatv("the type {0} is not supported; use tensors of f16, bf16, "
                   "f32, f64 or integers of up to 64 bits",
                   element);
  if (!tensor)
    return "";
  if (!tensor.hasStaticShape())
    return formatv("{0} has a dynamic shape; export the model with fixed sizes "
                   "(only a leading batch may be unknown)",
                   type);
  if (cast<RankedTensorType>(tensor).getEncoding())
    return formatv("{0} has an encoding; use dense tensors", type);
  if (tensor.getRank() > kMaxRank)
    return formatv("rank {0} is over the limit of {1}; merge dimensions",
                   tensor.getRank(), kMaxRank);
  int64_t bytes = element.isIndex()
                      ? 8
                      : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
  for (int64_t size : tensor.getShape())
    if (llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes) ||
        bytes > kMaxTensorBytes)
      return formatv("{0} is over the limit of {1} bytes for a tensor; use a "
                     "smaller one",
                     type, kMaxTensorBytes);
  return "";
}

/// Returns why `op` cannot be compiled, whatever its types, or nothing.
static std::string checkOp(Operation *op) {
  StringRef name = op->getName().getStringRef();
  StringRef dialect = op->getName().getDialectNamespace();
  if (isa<tosa::CustomOp>(op))
    return "custom operators are not supported; express it in TOSA or linalg";
  if (dialect == "cf")
    return formatv("the control flow of {0} is not supported; unroll it, or "
                   "compile its body and call that in a loop",
                   name);
  if (isa<func::ReturnOp, UnrealizedConversionCastOp, RequantizeOp>(op) ||
      isRegisterOp(op) ||
      isa<vector::BitCastOp, vector::BroadcastOp, vector::ExtractOp,
          vector::FromElementsOp, vector::InsertOp, vector::ReductionOp,
          vector::ShapeCastOp, vector::ShuffleOp, vector::ToElementsOp>(op) ||
      name == "affine.apply" || name == "bufferization.alloc_tensor" ||
      name == "bufferization.materialize_in_destination")
    return "";
  if (!llvm::is_contained({"arith", "index", "linalg", "math", "ml_program",
                           "scf", "tensor", "tosa"},
                          dialect) ||
      isa<tensor::GatherOp, tensor::ScatterOp>(op))
    return formatv("{0} is not supported; lower it to TOSA or to linalg on "
                   "tensors",
                   name);
  return "";
}

void rvp::checkSupported(func::FuncOp function, Refusals &refusals) {
  auto checkEdges = [&](StringRef kind, TypeRange types) {
    for (auto [index, type] : llvm::enumerate(types))
      if (std::string cause = checkType(type); !cause.empty())
        refusals.add(formatv("{0} {1}", kind, index), cause);
  };
  checkEdges("input", function.getArgumentTypes());
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::string cause = checkOp(op);
    if (!op->hasTrait<OpTrait::IsTerminator>())
      for (Type type : llvm::concat<Type>(to_vector(op->getResultTypes()),
                                          to_vector(op->getOperandTypes())))
        if (cause.empty())
          cause = checkType(type);
    if (!cause.empty())
      refusals.add(op, cause);
  });
  checkEdges("output", function.getResultTypes());
  if (function.getNumResults() == 0)
    refusals.add(
        "outputs",
        "the function returns nothing; return a tensor, or write a buffer");
}
