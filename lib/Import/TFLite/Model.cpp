//===- Model.cpp - A TFLite file with its indices checked -----------------===//

#include "Model.h"

#include "rvp/Import/Limits.h"
#include "rvp/Support/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::tflite;

static_assert(endianness::native == endianness::little,
              "vectors of the flatbuffer are read in place");

unsigned tflite::getBitWidth(TensorType type) {
  switch (type) {
  case TensorType::INT4:
    return 4;
  case TensorType::BOOL:
  case TensorType::INT8:
  case TensorType::UINT8:
    return 8;
  case TensorType::INT16:
  case TensorType::FLOAT16:
    return 16;
  case TensorType::INT32:
  case TensorType::UINT32:
  case TensorType::FLOAT32:
    return 32;
  case TensorType::INT64:
  case TensorType::UINT64:
  case TensorType::COMPLEX64:
    return 64;
  default:
    return 0;
  }
}

std::string tflite::toString(TensorType type) {
  StringRef name = schema::EnumNameTensorType(type);
  return name.empty() ? "type " + std::to_string(int(type)) : name.lower();
}

std::string Operator::getName() const {
  if (opcode == Opcode::CUSTOM && !customCode.empty())
    return customCode;
  StringRef name = schema::EnumNameOpcode(opcode);
  return name.empty() ? "operator " + std::to_string(int(opcode)) : name.str();
}

template <typename... Args>
static Error fail(const char *format, Args &&...args) {
  return createStringError(formatv(format, std::forward<Args>(args)...));
}

template <typename T>
static int64_t sizeOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}

template <typename To, typename T>
static ArrayRef<To> view(const flatbuffers::Vector<T> *vector) {
  if (!vector)
    return {};
  return {reinterpret_cast<const To *>(vector->Data()), vector->size()};
}

/// Names end up in messages, JSON and C comments, so they must be short text.
static std::string readName(const flatbuffers::String *string) {
  constexpr size_t kMaxLength = 1024;
  if (!string)
    return "";
  std::string name(
      StringRef(string->c_str(), string->size()).take_front(kMaxLength));
  for (char &c : name)
    if (isASCII(c) && !isPrint(c))
      c = '?';
  return toValidUTF8(name);
}

namespace {
class Reader {
public:
  Reader(StringRef file, const schema::Model &model)
      : file(file), model(model) {}

  Expected<Subgraph> readSubgraph(const schema::Subgraph &table);

private:
  Tensor readTensor(const schema::Tensor &table, size_t index) const;
  std::string readContents(const schema::Tensor &table, Tensor &tensor) const;
  Error checkIndices(ArrayRef<int32_t> indices, int32_t lowest,
                     const Subgraph &graph, const Twine &owner);

  StringRef file;
  const schema::Model &model;
  // Tables can be shared, so the file's size does not bound these.
  int64_t numTensors = 0;
  int64_t numOperators = 0;
  int64_t numOperands = 0;
};
} // namespace

/// Fills in the shape and the data, and returns what is wrong with them.
std::string Reader::readContents(const schema::Tensor &table,
                                 Tensor &tensor) const {
  if (sizeOf(table.shape()) > kMaxModelRank)
    return formatv("its rank, {0}, is over the limit of {1}",
                   sizeOf(table.shape()), kMaxModelRank);
  append_range(tensor.shape, view<int32_t>(table.shape()));
  tensor.hasUnknownSize = is_contained(
      view<int32_t>(table.shape_signature()).take_front(kMaxModelRank), -1);
  // Old converters store an unknown batch in the shape itself.
  if (!tensor.shape.empty() && tensor.shape.front() == -1) {
    tensor.shape.front() = 1;
    tensor.hasUnknownSize = true;
  }
  for (int64_t &size : tensor.shape) {
    if (size < -1)
      return "its shape, " + toString(tensor.shape) + ", has a negative size";
    tensor.hasUnknownSize |= size == -1;
  }

  if (tensor.type == TensorType::RESOURCE)
    return "";
  if (tensor.type == TensorType::STRING)
    return "string tensors are not supported; turn text into numbers before "
           "the model";
  unsigned bits = getBitWidth(tensor.type);
  if (!bits)
    return "its type, " + toString(tensor.type) +
           ", is not supported; convert the model to int8, int16 or float32";
  if (table.quantization() && table.quantization()->details_kind())
    return "it is quantised by blocks or by a custom rule; convert the model "
           "with one scale per tensor or per channel";
  if (table.external_buffer())
    return "its buffer is in another file; convert the model with its weights "
           "inside";

  if (table.buffer() >= sizeOf(model.buffers()))
    return table.buffer() == 0
               ? std::string()
               : formatv("it names buffer {0}, but the file has {1}",
                         table.buffer(), sizeOf(model.buffers()));
  const schema::Buffer &buffer = *model.buffers()->Get(table.buffer());
  tensor.data = view<uint8_t>(buffer.data());
  // Offsets 0 and 1 both say that nothing follows the flatbuffer.
  if (tensor.data.empty() && buffer.offset() > 1) {
    if (buffer.offset() > file.size() ||
        buffer.size() > file.size() - buffer.offset())
      return formatv("its buffer of {0} bytes at offset {1} passes the end of "
                     "the file, which has {2}; the file may be cut short",
                     buffer.size(), buffer.offset(), file.size());
    tensor.data =
        arrayRefFromStringRef(file.substr(buffer.offset(), buffer.size()));
  }
  if ((tensor.sparsity = table.sparsity()))
    tensor.sparseValues = std::exchange(tensor.data, {});
  if (tensor.data.empty())
    return "";
  if (is_contained(tensor.shape, -1))
    return "it is a constant of dynamic shape " + toString(tensor.shape);
  if (std::string excess = checkLimits(tensor.shape, bits); !excess.empty())
    return excess;
  size_t bytes = divideCeil(countElements(tensor.shape) * bits, 8);
  if (tensor.data.size() < bytes)
    return formatv("its buffer has {0} bytes, but {1} {2} needs {3}",
                   tensor.data.size(), toString(tensor.type),
                   toString(tensor.shape), bytes);
  tensor.data = tensor.data.take_front(bytes);
  return "";
}

Tensor Reader::readTensor(const schema::Tensor &table, size_t index) const {
  Tensor tensor;
  tensor.name = readName(table.name());
  if (tensor.name.empty())
    tensor.name = "tensor" + std::to_string(index);
  tensor.type = table.type();
  tensor.isVariable = table.is_variable();
  if (const schema::Quantization *quantization = table.quantization()) {
    tensor.scales = view<float>(quantization->scales());
    tensor.zeroPoints = view<support::little64_t>(quantization->zero_points());
    tensor.quantizedAxis = quantization->axis();
  }
  tensor.defect = readContents(table, tensor);
  return tensor;
}

Error Reader::checkIndices(ArrayRef<int32_t> indices, int32_t lowest,
                           const Subgraph &graph, const Twine &owner) {
  numOperands += int64_t(indices.size());
  if (numOperands > 2 * kMaxModelTensors)
    return fail("the model is over the limit of {0} operands",
                2 * kMaxModelTensors);
  for (int32_t index : indices)
    if (index < lowest || index >= int64_t(graph.tensors.size()))
      return fail(
          "the model is damaged: {0} names tensor {1}, but there are {2}",
          owner, index, graph.tensors.size());
  return Error::success();
}

Expected<Subgraph> Reader::readSubgraph(const schema::Subgraph &table) {
  numTensors += sizeOf(table.tensors());
  numOperators += sizeOf(table.operators());
  if (numTensors > kMaxModelTensors)
    return fail("the model has {0} tensors, over the limit of {1}", numTensors,
                kMaxModelTensors);
  if (numOperators > kMaxModelOperators)
    return fail("the model has {0} operators, over the limit of {1}",
                numOperators, kMaxModelOperators);

  Subgraph graph;
  for (int64_t i = 0; i < sizeOf(table.tensors()); ++i)
    graph.tensors.push_back(readTensor(*table.tensors()->Get(i), i));
  graph.inputs = view<int32_t>(table.inputs());
  graph.outputs = view<int32_t>(table.outputs());
  if (Error error = checkIndices(graph.inputs, 0, graph, "an input"))
    return error;
  if (Error error = checkIndices(graph.outputs, 0, graph, "an output"))
    return error;

  for (int64_t i = 0; i < sizeOf(table.operators()); ++i) {
    Operator &op = graph.operators.emplace_back();
    op.table = table.operators()->Get(i);
    if (op.table->code_index() >= sizeOf(model.operator_codes()))
      return fail("the model is damaged: operator {0} names operator code {1}, "
                  "but there are {2}",
                  i, op.table->code_index(), sizeOf(model.operator_codes()));
    const auto &code = *model.operator_codes()->Get(op.table->code_index());
    // Old files fill in only the narrow field, and some new ones only the wide.
    op.opcode = std::max(code.opcode(), Opcode(code.narrow_opcode()));
    op.customCode = readName(code.custom_code());
    op.customOptions = view<uint8_t>(op.table->custom_options());
    if (op.table->custom_options_offset() > 1)
      op.customOptions = arrayRefFromStringRef(file.substr(
          op.table->custom_options_offset(), op.table->custom_options_size()));
    op.inputs = view<int32_t>(op.table->inputs());
    op.outputs = view<int32_t>(op.table->outputs());
    if (Error error =
            checkIndices(op.inputs, -1, graph, "operator " + Twine(i)))
      return error;
    if (Error error =
            checkIndices(op.outputs, 0, graph, "operator " + Twine(i)))
      return error;
  }
  return graph;
}

static EntryPoint::Names readNames(
    const flatbuffers::Vector<flatbuffers::Offset<schema::TensorName>> *table) {
  EntryPoint::Names names;
  for (int64_t i = 0; i < std::min(sizeOf(table), kMaxModelTensors); ++i)
    names.try_emplace(table->Get(i)->tensor(), readName(table->Get(i)->name()));
  return names;
}

static Expected<EntryPoint> readEntryPoint(const schema::Model &model,
                                           StringRef name) {
  SmallVector<std::string> keys;
  for (int64_t i = 0; i < sizeOf(model.signatures()); ++i)
    keys.push_back(readName(model.signatures()->Get(i)->key()));
  if (keys.empty()) {
    if (name.empty())
      return EntryPoint();
    return fail("the model has no signatures, so none named '{0}'; leave out "
                "--entry",
                name);
  }

  const auto *key = find(keys, name.empty() ? "serving_default" : name);
  if (name.empty() && keys.size() == 1)
    key = keys.begin();
  if (key == keys.end())
    return fail(
        "the model has no signature '{0}'; choose with --entry from: {1}",
        name.empty() ? "serving_default" : name, join(keys, ", "));
  const schema::Signature &table = *model.signatures()->Get(key - keys.begin());
  if (table.subgraph() >= sizeOf(model.subgraphs()))
    return fail("the model is damaged: signature '{0}' names subgraph {1}, but "
                "there are {2}",
                *key, table.subgraph(), sizeOf(model.subgraphs()));
  return EntryPoint{table.subgraph(), readNames(table.inputs()),
                    readNames(table.outputs())};
}

Expected<Model> tflite::readModel(StringRef file, StringRef signature) {
  constexpr unsigned kSchemaVersion = 3;
  if (file.size() < 8 || !schema::ModelBufferHasIdentifier(file.data()))
    return fail("not a TFLite model: bytes 4 to 7 are not 'TFL3'");
  flatbuffers::Verifier verifier(file.bytes_begin(), file.size());
  if (!schema::VerifyModelBuffer(verifier))
    return fail("the TFLite model is damaged or cut short: its {0} bytes fail "
                "the flatbuffer verifier",
                file.size());
  const schema::Model &model = *schema::GetModel(file.data());
  if (model.version() > kSchemaVersion)
    return fail(
        "the model has schema version {0}; only version {1} is supported",
        model.version(), kSchemaVersion);
  if (sizeOf(model.subgraphs()) == 0)
    return fail("the model has no subgraph");
  for (int64_t i = 0; i < sizeOf(model.metadata()); ++i)
    if (readName(model.metadata()->Get(i)->name()) == "COMPRESSION_METADATA")
      return fail("the model is in the old format of TFLite Micro's "
                  "compressor; compress it with a release that writes "
                  "TFLM_DECODE, or use the model from before compression");

  Reader reader(file, model);
  Model result;
  if (Error error = readEntryPoint(model, signature).moveInto(result.entry))
    return error;
  for (const schema::Subgraph *table : *model.subgraphs()) {
    Expected<Subgraph> graph = reader.readSubgraph(*table);
    if (!graph)
      return graph.takeError();
    result.graphs.push_back(std::move(*graph));
  }
  return result;
}
