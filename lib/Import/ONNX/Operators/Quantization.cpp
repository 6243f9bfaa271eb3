//===- Quantization.cpp - Q/DQ and QOperator ------------------------------===//
//
// An operator of the QOperator form is imported as the float operator between a
// DequantizeLinear and a QuantizeLinear, which is what it means.
//
//===----------------------------------------------------------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Quantize.h"

using namespace mlir;

namespace rvp::onnx {

namespace {
/// The scales and zero points that are two inputs of a node, if constant.
struct Scales {
  SmallVector<Line, 1> lines;
  ElementType type;
};
} // namespace

/// `type` is that of an absent zero point.
static std::optional<Scales> readScales(Node &node, size_t index,
                                        ElementType type) {
  Tensor scale = node.getInput(index), zero = node.getInput(index + 1);
  if (!scale || !scale.isConstant() || scale.type != ElementType::Float ||
      scale.getRank() > 1 || scale.getNumElements() == 0 ||
      (zero && (!zero.isConstant() || !isIn(zero.type, kQuantized | kIndex))))
    return std::nullopt;
  SmallVector<double> scales = node.readReals(scale);
  SmallVector<int64_t> zeros = zero ? node.readIntegers(zero) : Shape{0};
  if (zeros.empty() || (zeros.size() != 1 && zeros.size() != scales.size()))
    return std::nullopt;
  Scales result{{}, zero ? zero.type : type};
  for (auto [i, step] : llvm::enumerate(scales)) {
    if (!std::isfinite(step) || step <= 0) {
      (void)node.refuse("its scale '{0}' holds {1:e}, but must be positive and "
                        "finite; calibrate the model again",
                        node.getInputName(index), step);
      return std::nullopt;
    }
    result.lines.push_back({step, zeros[i % zeros.size()]});
  }
  return result;
}

static std::optional<Quantizer> readQuantizer(Node &node, size_t index,
                                              ElementType type) {
  std::optional<Scales> scales = readScales(node, index, type);
  if (!scales || scales->lines.size() != 1 || !isIn(scales->type, kQuantized))
    return std::nullopt;
  return Quantizer{scales->type, scales->lines[0].scale,
                   scales->lines[0].zeroPoint};
}

static ElementType getQuantizedType(Node &node) {
  if (Tensor zero = node.getInput(2))
    return zero.type;
  int64_t number = node.getInteger("output_dtype", 0);
  std::optional<ElementType> type = toElementType(number);
  if (!type && number != 0)
    (void)node.refuse("{0}", explainUnsupportedType(number));
  return type.value_or(ElementType::UInt8);
}

std::optional<Quantizer> findQuantizer(Node &node) {
  if (node.getOp() != "QuantizeLinear")
    return readQuantizer(node, 1, node.inputs[0].type);
  return readQuantizer(node, 1, getQuantizedType(node));
}

/// Returns input `index`, a scale or a zero point, so that it broadcasts to the
/// first input.
static Tensor spread(Node &node, size_t index) {
  Tensor values = node.decode(node.inputs[index]);
  Shape shape = node.inputs[0].getShape();
  if (values.getNumElements() == 1)
    return node.changeShape(values, {});
  auto rank = int64_t(shape.size());
  int64_t axis = node.resolveAxis(node.getInteger("axis", 1), rank);
  int64_t block = node.getInteger("block_size", 0);
  if (node.isRefused())
    return {};
  if (block <= 0)
    return failed(node.checkShape(index, shape[axis]))
               ? Tensor()
               : node.changeShape(values,
                                  getAxisShape(rank, axis, shape[axis]));
  Shape blocks = shape;
  blocks[axis] = llvm::divideCeilSigned(shape[axis], block);
  if (failed(node.checkShape(index, blocks)))
    return {};
  Value source = node.getPlain(values);
  auto read = [&](Scalars) {
    SmallVector<Scalar> at;
    for (int64_t loop : llvm::seq(rank))
      at.push_back(getLoopIndex(Scalar(node, source), loop).toInt(32) /
                   (loop == axis ? block : 1));
    return extract(source, at);
  };
  return {node.generate(shape, {}, read), values.type};
}

/// Returns the first input, its scale and its zero point, or nothing.
static SmallVector<Tensor, 3> spreadAll(Node &node, ElementType type) {
  if (failed(node.checkType(1, toSet(ElementType::Float))) ||
      failed(node.checkType(2, toSet(type))))
    return {};
  SmallVector<Tensor, 3> all{node.inputs[0], spread(node, 1)};
  all.push_back(node.getInput(2) ? spread(node, 2)
                                 : node.getIntegerTensor(0, {}, type));
  return node.isRefused() ? SmallVector<Tensor, 3>() : all;
}

/// Returns what input `index` means by the two inputs after it, whose numbers
/// go along `axis`. Returns a null tensor if those are not constant.
static Tensor dequantizeInput(Node &node, size_t index, int64_t axis) {
  Tensor x = node.getInput(index);
  if (!x ||
      failed(node.checkType(index, kQuantized | toSet(ElementType::Int32))) ||
      failed(node.checkType(index + 2, toSet(x.type))))
    return {};
  std::optional<Scales> scales = readScales(node, index + 1, x.type);
  if (!scales)
    return {};
  Encoding encoding{x.type, getRange(x.type), scales->lines};
  if (auto count = int64_t(encoding.lines.size()); count > 1) {
    axis = node.resolveAxis(axis, x.getRank());
    if (node.isRefused() || failed(node.checkShape(index + 1, x.getSize(axis))))
      return {};
    encoding.axis = x.getStoredAxis(axis);
  }
  return x.with(x.value, encoding);
}

static LogicalResult importDequantize(Node &node) {
  Tensor x = node.inputs[0];
  int64_t number = node.getInteger("output_dtype", 0);
  if (number != 0 && number != int64_t(ElementType::Float))
    return node.refuse("it must give float32, but gives type number {0}",
                       number);
  if (node.getInteger("block_size", 0) == 0)
    if (Tensor reals = dequantizeInput(node, 0, node.getInteger("axis", 1)))
      return node.yield(reals);
  SmallVector<Tensor, 3> operands = spreadAll(node, x.type);
  if (operands.empty())
    return failure();
  return node.yield(
      applyPlainly(node, operands, ElementType::Float, [&](Scalars y) {
        Scalar integer = widen(y[0], x.type);
        return (integer - widen(y[2], x.type)).toFloat() * y[1];
      }));
}

static LogicalResult importQuantize(Node &node) {
  ElementType type = getQuantizedType(node);
  if (!isIn(type, kQuantized))
    return node.refuse("it gives {0}, but must give {1}", toString(type),
                       toString(kQuantized));
  if (std::optional<Quantizer> quantizer = findQuantizer(node))
    return node.yield(quantize(node, node.inputs[0], *quantizer));
  SmallVector<Tensor, 3> operands = spreadAll(node, type);
  if (operands.empty())
    return failure();

  // Training with quantisation leaves float weights, with a scale by channel.
  Tensor x = operands[0];
  if (std::optional<Scales> scales = readScales(node, 1, type);
      scales && x.isConstant() && node.getInteger("block_size", 0) == 0) {
    int64_t axis = node.resolveAxis(node.getInteger("axis", 1), x.getRank());
    size_t run =
        countElements(ArrayRef<int64_t>(x.getShape()).drop_front(axis + 1));
    SmallVector<int64_t> integers;
    for (double real : node.readReals(x)) {
      const Line &line =
          scales->lines[integers.size() / run % scales->lines.size()];
      integers.push_back(Quantizer{type, line.scale, line.zeroPoint}(real));
    }
    return node.yield(node.getIntegerTensor(integers, x.getShape(), type));
  }
  operands[0] = node.decode(x, ElementType::Double);
  return node.yield(applyPlainly(node, operands, type, [&](Scalars y) {
    Scalar scale = y[1].toFloat(64);
    return quantizeByDivision(y[0], scale, widen(y[2], type), type);
  }));
}

//===----------------------------------------------------------------------===//
// QOperator
//===----------------------------------------------------------------------===//

static Tensor getOperand(Node &node, size_t index, int64_t axis = 0) {
  Tensor reals;
  if (succeeded(node.checkType(index, kQuantized)))
    reals = dequantizeInput(node, index, axis);
  if (!reals)
    (void)node.refuse("input {0} must be there, with a constant float32 scale "
                      "and a constant zero point after it",
                      index);
  return reals;
}

/// Imports `op` of `operands`, and quantises the result by the inputs from
/// `index` on. An absent zero point has `type`.
static LogicalResult importAs(Node &node, StringRef op,
                              ArrayRef<Tensor> operands, size_t index,
                              ElementType type) {
  std::optional<Quantizer> out = readQuantizer(node, index, type);
  if (!out && (node.getInput(index) || op != "Gemm"))
    return node.refuse(
        "its result must have one constant float32 scale and zero point");
  if (node.isRefused())
    return failure();
  node.inputs.assign(operands.begin(), operands.end());
  node.quantizer = out;
  node.op = op;
  if (failed(findOperator(op)->import(node)))
    return failure();
  return out ? node.yield(quantize(node, node.results[0], *out)) : success();
}

/// Returns a bias, which is in the units of the sums.
static Tensor getBias(Node &node, size_t index, const Tensor &x,
                      const Tensor &weights, double factor = 1) {
  Tensor bias = node.getInput(index);
  if (!bias || node.isRefused() ||
      failed(node.checkType(index, toSet(ElementType::Int32))))
    return {};
  Encoding encoding{bias.type, getRange(bias.type), {}};
  for (const Line &line : weights.getEncoding().lines)
    encoding.lines.push_back({x.getLine().scale * line.scale * factor});
  if (auto count = int64_t(encoding.lines.size()); count > 1) {
    if (bias.getNumElements() != count) {
      (void)node.checkShape(index, count);
      return {};
    }
    bias = node.changeShape(bias, count);
  }
  return bias.with(bias.value, encoding);
}

static LogicalResult importQLinearConv(Node &node) {
  Tensor x = getOperand(node, 0), weights = getOperand(node, 3);
  return importAs(node, "Conv", {x, weights, getBias(node, 8, x, weights)}, 6,
                  node.inputs[0].type);
}

static LogicalResult importQGemm(Node &node) {
  Tensor x = getOperand(node, 0, node.getInteger("transA", 0) != 0);
  Tensor weights = getOperand(node, 3, node.getInteger("transB", 0) == 0);
  Tensor bias = getBias(node, 6, x, weights, node.getReal("alpha", 1));
  return importAs(node, "Gemm", {x, weights, bias}, 7, node.inputs[0].type);
}

/// The operators with no weights, named "QLinear" and the float operator.
static LogicalResult importQLinear(Node &node) {
  StringRef op = node.getOp().drop_front(StringRef("QLinear").size());
  if (node.getInteger("channels_last", 0))
    return node.refuse("channels_last must be 0; save the model without "
                       "onnxruntime's layout optimisation");
  node.opset = node.getInteger("opset", node.opset);
  SmallVector<Tensor, 2> operands;
  size_t next = op == "Concat" ? 2 : op == "Where" ? 1 : 0;
  size_t end = op == "Concat"
                   ? node.inputs.size()
                   : next + size_t(3) * (findOperator(op)->leastInputs - next);
  ElementType type = node.getInput(next).type;
  if (op == "Where")
    operands.push_back(node.inputs[0]);
  for (; next < end; next += 3)
    operands.push_back(
        getOperand(node, next, op == "MatMul" && next == 0 ? -2 : -1));
  return importAs(node, op, operands, op == "Concat" ? 0 : end, type);
}

/// ConvInteger and MatMulInteger give the sums themselves.
static LogicalResult importIntegerProduct(Node &node) {
  node.op = node.getOp().drop_back(StringRef("Integer").size());
  if (failed(node.checkType(1, kBytes)))
    return failure();
  SmallVector<Tensor, 2> operands;
  for (size_t index : {0, 1}) {
    Tensor x = node.inputs[index], zero = node.getInput(index + 2);
    if (failed(node.checkType(index + 2, toSet(x.type))) ||
        failed(node.checkConstant(index + 2)) ||
        failed(node.checkRank(index, 1, 8)))
      return failure();
    Encoding encoding{x.type, getRange(x.type), {}};
    for (int64_t point : zero ? node.readIntegers(zero) : Shape{0})
      encoding.lines.push_back({1, point});
    int64_t axis = node.op == "Conv" ? 0 : x.getRank() - 1;
    encoding.axis = x.getStoredAxis(axis);
    if (encoding.lines.size() > 1 &&
        (index == 0 || !x.isConstant() || x.getRank() == 1 ||
         x.getSize(axis) != int64_t(encoding.lines.size())))
      return node.refuse("only constant weights can have a zero point for each "
                         "channel, but input {0} has {1}",
                         index, encoding.lines.size());
    operands.push_back(x.with(x.value, encoding));
  }
  node.inputs.assign(operands.begin(), operands.end());
  if (failed(findOperator(node.op)->import(node)))
    return failure();
  Tensor sums = node.results[0];
  if (sums.getStoredType() == ElementType::Int64)
    sums.value = node.map(sums.value, [](Scalar x) { return x.toInt(32); });
  return node.yield(sums.with(sums.value, ElementType::Int32));
}

static constexpr OperatorInfo qLinear(const char *name, int numOperands,
                                      const char *attributes = "",
                                      Effect effect = Effect::Exact) {
  return {name,   importQLinear, 2,         3 * numOperands + 2,
          kBytes, effect,        attributes};
}

ArrayRef<OperatorInfo> getQuantizationOperators() {
  constexpr Effect kExact = Effect::Exact;
  constexpr TypeSet kFloat = toSet(ElementType::Float);
  constexpr TypeSet kStored = kQuantized | toSet(ElementType::Int32);
  constexpr const char *kConv =
      "auto_pad dilations group kernel_shape pads strides";
  constexpr const char *kScales = "Constant scales and zero points";
  static constexpr OperatorInfo kOperators[] = {
      {"ConvInteger", importIntegerProduct, 2, 4, kBytes, kExact, kConv,
       "Constant zero points"},
      {"DequantizeLinear", importDequantize, 2, 3, kStored, kExact,
       "axis block_size output_dtype",
       "Scales by blocks, or that are not constant, give float32"},
      {"MatMulInteger", importIntegerProduct, 2, 4, kBytes, kExact, "",
       "Constant zero points"},
      {"QLinearConv", importQLinearConv, 8, 9, kBytes, kExact, kConv, kScales},
      {"QLinearMatMul", importQLinear, 8, 8, kBytes, kExact, "", kScales},
      {"QuantizeLinear", importQuantize, 2, 3, kFloat, kExact,
       "axis block_size output_dtype saturate precision", "To 4, 8 or 16 bits"},
      {"com.microsoft.DequantizeLinear", importDequantize, 2, 3, kStored,
       kExact, "axis"},
      {"com.microsoft.QGemm", importQGemm, 5, 9, kBytes, kExact,
       "alpha transA transB"},
      qLinear("com.microsoft.QLinearAdd", 2),
      qLinear("com.microsoft.QLinearAveragePool", 1,
              "auto_pad ceil_mode channels_last count_include_pad dilations "
              "kernel_shape pads strides"),
      {"com.microsoft.QLinearConcat", importQLinear, 5, kManyInputs, kFloat,
       kExact, "axis"},
      qLinear("com.microsoft.QLinearGlobalAveragePool", 1, "channels_last"),
      qLinear("com.microsoft.QLinearLeakyRelu", 1, "alpha"),
      qLinear("com.microsoft.QLinearMul", 2),
      qLinear("com.microsoft.QLinearSigmoid", 1),
      qLinear("com.microsoft.QLinearSoftmax", 1, "axis opset", Effect::Float),
      {"com.microsoft.QLinearWhere", importQLinear, 9, 9, kBool, kExact},
      {"com.microsoft.QuantizeLinear", importQuantize, 2, 3, kFloat, kExact,
       "axis"},
  };
  return kOperators;
}

} // namespace rvp::onnx
