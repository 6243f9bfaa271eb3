//===- Compression.cpp - Compressed and sparse constants ------------------===//
//
// The compiler expands these, and the back end decides from the values how to
// store them.
//
//===----------------------------------------------------------------------===//

#include "Constants.h"
#include "OperatorTable.h"
#include "Rescaling.h"

using namespace mlir;

namespace rvp::tflite {

namespace {
/// Expands one tensor of TFLite Micro's compressor. That is a stream of bits,
/// and a table behind a header which says how to read them.
class Decoder {
public:
  Decoder(Layer &layer, const Tensor &stream, const Tensor &table,
          const Tensor &output)
      : layer(layer), stream(stream), table(table), output(output),
        width(getBitWidth(output.type) / 8) {}

  FailureOr<Value> decode();

private:
  /// The bytes of the header.
  enum Field : uint8_t {
    kMethod = 0,
    kVersion = 1,
    kMethodVersion = 4,
    kParameters = 5,
    kPaletteSize = 6,
    kHeaderSize = 16,
  };
  enum Method : uint8_t { kPalette, kHuffman, kPruned };

  LogicalResult findChannels();
  LogicalResult expandPalette();
  LogicalResult expandHuffman();
  LogicalResult expandPruned();

  /// Returns the next bits, the highest first. Those past the end are 0.
  uint32_t readBits(unsigned size);
  FailureOr<ArrayRef<uint8_t>> getEntry(size_t index, size_t size);
  LogicalResult appendEntry(size_t index);
  void appendInteger(int64_t value);
  size_t getChannel(int64_t element) const { return element / run % channels; }

  Layer &layer;
  const Tensor &stream, &table, &output;
  size_t width;
  int64_t count = 0, channels = 1, run = 1;
  size_t bitsRead = 0;
  std::vector<uint8_t> bytes;
};
} // namespace

uint32_t Decoder::readBits(unsigned size) {
  uint32_t bits = 0;
  for (size_t end = bitsRead + size; bitsRead < end; ++bitsRead) {
    size_t byte = bitsRead / 8;
    unsigned eight = byte < stream.data.size() ? stream.data[byte] : 0;
    bits = bits << 1 | (eight >> (7 - bitsRead % 8) & 1);
  }
  return bits;
}

FailureOr<ArrayRef<uint8_t>> Decoder::getEntry(size_t index, size_t size) {
  size_t numEntries = (table.data.size() - kHeaderSize) / size;
  if (index >= numEntries)
    return layer.refuse("the table '{0}' is damaged: entry {1} is needed, but "
                        "it has {2}",
                        table.name, index, numEntries);
  return table.data.slice(kHeaderSize + index * size, size);
}

LogicalResult Decoder::appendEntry(size_t index) {
  FailureOr<ArrayRef<uint8_t>> entry = getEntry(index, width);
  if (succeeded(entry))
    llvm::append_range(bytes, *entry);
  return entry;
}

void Decoder::appendInteger(int64_t value) {
  for (size_t byte = 0; byte < width; ++byte)
    bytes.push_back(uint8_t(value >> 8 * byte));
}

LogicalResult Decoder::findChannels() {
  if (output.scales.size() <= 1)
    return success();
  channels = int64_t(output.scales.size());
  int64_t axis = output.quantizedAxis;
  if (axis < 0 || axis >= int64_t(output.shape.size()) ||
      output.shape[axis] != channels)
    return layer.refuse("'{0}' has {1} scales along axis {2}, but shape {3}",
                        output.name, channels, axis, toString(output.shape));
  run = countElements(ArrayRef(output.shape).drop_front(axis + 1));
  return success();
}

/// Each element is an index into the palette of its channel.
LogicalResult Decoder::expandPalette() {
  unsigned bits = table.data[kParameters] & 7;
  size_t size = table.data[kPaletteSize];
  if (bits == 0)
    return layer.refuse("the palette '{0}' is damaged: its indices must have 1 "
                        "to 7 bits, but have 0",
                        table.name);
  for (int64_t element = 0; element < count; ++element) {
    size_t index = readBits(bits);
    if (index >= size)
      return layer.refuse("the palette '{0}' is damaged: element {1} has index "
                          "{2}, but a channel has {3} values",
                          table.name, element, index, size);
    if (failed(appendEntry(getChannel(element) * size + index)))
      return failure();
  }
  return success();
}

/// Bits choose an entry, which is a value or leads to a further table.
LogicalResult Decoder::expandHuffman() {
  size_t size = table.data[kParameters] & 1 ? 4 : 2;
  if (output.type != TensorType::INT8 &&
      (output.type != TensorType::INT16 || size != 4))
    return layer.refuse("a Huffman table of {0}-bit entries cannot give {1}",
                        8 * size, toString(output.type));
  // An entry is a flag for a value, a length of four bits, and a payload.
  unsigned payloadBits = 8 * size - 5;
  for (int64_t element = 0; element < count; ++element) {
    unsigned bits = (table.data[kParameters] >> 4) + 1;
    for (size_t index = 0;;) {
      index += readBits(bits);
      FailureOr<ArrayRef<uint8_t>> stored = getEntry(index, size);
      if (failed(stored))
        return failure();
      if (bitsRead > 8 * stream.data.size() + bits)
        return success();
      uint32_t entry = size == 4
                           ? llvm::support::endian::read32le(stored->data())
                           : llvm::support::endian::read16le(stored->data());
      uint32_t payload = entry & llvm::maxUIntN(payloadBits);
      unsigned length = entry >> payloadBits & 15;
      if (entry >> (payloadBits + 4)) {
        appendInteger(payload);
        bitsRead -= bits - std::min(bits, length);
        break;
      }
      index += payload;
      bits = length + 1;
    }
  }
  return success();
}

/// Each element has a bit, which says whether it is the next entry or zero.
LogicalResult Decoder::expandPruned() {
  size_t next = 0;
  for (int64_t element = 0; element < count; ++element) {
    size_t channel = getChannel(element);
    if (!readBits(1))
      appendInteger(
          isInteger(output.type) && !output.zeroPoints.empty()
              ? int64_t(output.zeroPoints[channel % output.zeroPoints.size()])
              : 0);
    else if (failed(appendEntry(next++)))
      return failure();
  }
  return success();
}

FailureOr<Value> Decoder::decode() {
  for (const Tensor *input : {&stream, &table})
    if (input->data.empty())
      return layer.refuse("'{0}' must be a constant of the file", input->name);
  if (table.data.size() < kHeaderSize)
    return layer.refuse("the table '{0}' is damaged: it has {1} bytes, but its "
                        "header needs {2}",
                        table.name, table.data.size(), int(kHeaderSize));
  for (Field field : {kVersion, kMethodVersion})
    if (table.data[field] != 1)
      return layer.refuse("the table '{0}' has version {1}; only version 1 is "
                          "supported",
                          table.name, int(table.data[field]));
  if (failed(layer.checkNewShape(output.shape)) || failed(findChannels()))
    return failure();
  count = countElements(output.shape);
  auto refuseShortStream = [&] {
    return layer.refuse("'{0}' is damaged: its {1} bytes end before the {2} "
                        "elements of '{3}'",
                        stream.name, stream.data.size(), count, output.name);
  };
  // No method takes less than a bit for an element.
  if (count > 8 * int64_t(stream.data.size()))
    return refuseShortStream();

  LogicalResult expanded = failure();
  switch (table.data[kMethod]) {
  case kPalette:
    expanded = expandPalette();
    break;
  case kHuffman:
    expanded = expandHuffman();
    break;
  case kPruned:
    expanded = expandPruned();
    break;
  default:
    return layer.refuse("the table '{0}' names the unknown method {1}; use the "
                        "model from before compression",
                        table.name, int(table.data[kMethod]));
  }
  if (failed(expanded))
    return failure();
  if (bitsRead > 8 * stream.data.size())
    return refuseShortStream();
  return layer.constant(readConstant(layer.getContext(), output, bytes));
}

static LogicalResult importDecode(Layer &layer) {
  ArrayRef<Operand> inputs = layer.getInputs();
  if (int64_t(inputs.size()) != 2 * layer.getNumOutputs())
    return layer.refuse("it needs two inputs for each of its {0} outputs, but "
                        "has {1}",
                        layer.getNumOutputs(), inputs.size());
  SmallVector<Value> results;
  for (int64_t i = 0; i < layer.getNumOutputs(); ++i) {
    FailureOr<Value> result =
        Decoder(layer, *inputs[2 * i].tensor, *inputs[2 * i + 1].tensor,
                layer.getOutput(i))
            .decode();
    if (failed(result))
      return failure();
    results.push_back(*result);
  }
  return layer.yield(results);
}

/// A sparse constant is expanded when it is read, by any operator.
static LogicalResult importDensify(Layer &layer) {
  if (failed(layer.checkConstant(layer.getInput(0))))
    return failure();
  return layer.yield(layer.getInput(0).value);
}

ArrayRef<OperatorInfo> getCompressionOperators() {
  constexpr int kMany = Signature::kMany;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::DENSIFY,
       inOutputScale<importDensify>,
       {},
       kNumber | kHalf,
       Code::None},
      {Opcode::CUSTOM,
       importDecode,
       {kMany, 0, kAny, kMany},
       kAny,
       Code::None,
       "Palettes, Huffman codes and pruning masks",
       "TFLM_DECODE"},
  };
  return kOperators;
}

} // namespace rvp::tflite
