//===- TensorFile.cpp - Tensors in .npy and raw files ---------------------===//

#include "rvp/Support/TensorFile.h"

#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;

static constexpr StringLiteral kNpyMagic = "\x93NUMPY";
static constexpr size_t kMaxRank = 64;

namespace {
struct NpyArray {
  std::string type;
  SmallVector<int64_t> shape;
  bool bigEndian = false;
  bool fortranOrder = false;
  StringRef data;
};

/// Reads the Python dictionary at the head of a .npy file.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : text(text) {}
  Error parse(NpyArray &array);

private:
  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }
  std::optional<StringRef> parseString();
  bool parseShape(SmallVectorImpl<int64_t> &shape);

  StringRef text;
};
} // namespace

std::optional<StringRef> HeaderParser::parseString() {
  for (StringRef quote : {"'", "\""}) {
    if (!consume(quote))
      continue;
    StringRef value;
    std::tie(value, text) = text.split(quote);
    return value;
  }
  return std::nullopt;
}

bool HeaderParser::parseShape(SmallVectorImpl<int64_t> &shape) {
  if (!consume("("))
    return false;
  shape.clear();
  while (!consume(")")) {
    int64_t size = 0;
    if (text.consumeInteger(10, size) || size < 0 || shape.size() == kMaxRank)
      return false;
    shape.push_back(size);
    consume("L"); // Python 2 wrote long integers so.
    if (!consume(","))
      return consume(")");
  }
  return true;
}

/// Turns "<i2" into "int16". Any other kind of type keeps its code.
static std::string getTypeName(StringRef code) {
  StringRef rest = code.ltrim("<>|=");
  if (rest == "b1" || rest == "?")
    return "bool";
  uint8_t bytes = 0;
  if (!rest.substr(1).getAsInteger(10, bytes))
    for (StringRef kind : {"int", "uint", "float", "complex"})
      if (rest[0] == kind[0])
        return (kind + Twine(bytes * 8)).str();
  return ("'" + code.take_front(16) + "'").str();
}

Error HeaderParser::parse(NpyArray &array) {
  auto damaged = [] { return makeError("the .npy header is damaged"); };
  std::optional<StringRef> code;
  bool hasShape = false, hasOrder = false;
  if (!consume("{"))
    return damaged();
  while (!consume("}")) {
    std::optional<StringRef> key = parseString();
    if (!key || !consume(":"))
      return damaged();
    if (key == "descr") {
      if (consume("["))
        return makeError("the file holds records, not an array of numbers");
      code = parseString();
    } else if (key == "fortran_order") {
      array.fortranOrder = consume("True");
      hasOrder = array.fortranOrder || consume("False");
    } else if (key == "shape" && parseShape(array.shape)) {
      hasShape = true;
    } else {
      return damaged();
    }
    consume(",");
  }
  if (!code || !hasShape || !hasOrder)
    return damaged();
  array.type = getTypeName(*code);
  array.bigEndian = code->starts_with(">");
  return Error::success();
}

static Expected<NpyArray> parseNpy(StringRef contents) {
  StringRef rest = contents.drop_front(kNpyMagic.size());
  if (rest.size() < 6)
    return makeError("the .npy header is cut short");
  unsigned major = uint8_t(rest[0]);
  if (major < 1 || major > 3)
    return makeError(".npy format version {0} is not one of 1, 2 and 3", major);
  size_t length = major == 1 ? support::endian::read16le(rest.data() + 2)
                             : support::endian::read32le(rest.data() + 2);
  rest = rest.drop_front(major == 1 ? 4 : 6);
  if (length > rest.size())
    return makeError("the .npy header is cut short");
  NpyArray array;
  if (Error error = HeaderParser(rest.take_front(length)).parse(array))
    return error;
  array.data = rest.drop_front(length);
  return array;
}

/// NumPy has no bfloat16, so files hold its bits.
static StringRef getStoredType(StringRef type) {
  return type == "bfloat16" ? "uint16" : type;
}

static std::string toRowMajor(const NpyArray &array, unsigned elementBytes) {
  std::string bytes = array.data.str();
  if (array.fortranOrder && !bytes.empty()) {
    size_t rank = array.shape.size();
    SmallVector<size_t> strides(rank, elementBytes);
    for (size_t i = 1; i < rank; ++i)
      strides[i] = strides[i - 1] * array.shape[i - 1];
    SmallVector<int64_t> index(rank);
    size_t from = 0;
    for (size_t to = 0; to < bytes.size(); to += elementBytes) {
      std::copy_n(array.data.data() + from, elementBytes, &bytes[to]);
      for (size_t i = rank; i-- > 0;) {
        from += strides[i];
        if (++index[i] < array.shape[i])
          break;
        from -= strides[i] * std::exchange(index[i], 0);
      }
    }
  }
  if (array.bigEndian)
    for (size_t at = 0; at < bytes.size(); at += elementBytes)
      std::reverse(&bytes[at], &bytes[at + elementBytes]);
  return bytes;
}

/// Fills in whether `given` is the shape of one tensor or of a series.
static Error matchShape(ArrayRef<int64_t> given, const TensorInfo &tensor,
                        TensorData &data) {
  ArrayRef<int64_t> wanted = tensor.shape;
  bool hasBatch = !wanted.empty() && wanted.front() == 1;
  if (given == wanted || (hasBatch && given == wanted.drop_front()))
    return Error::success();
  data.replacesBatch =
      hasBatch && !given.empty() && given.drop_front() == wanted.drop_front();
  if (given.empty() || !(data.replacesBatch || given.drop_front() == wanted))
    return makeError("the shape is {0}, but tensor '{1}' has the shape {2}",
                     formatShape(given), tensor.name, formatShape(wanted));
  if (given.front() == 0)
    return makeError("the shape {0} is a series with no entry",
                     formatShape(given));
  data.entries = given.front();
  return Error::success();
}

static Expected<TensorData> parseRaw(StringRef contents,
                                     const TensorInfo &tensor) {
  if (int64_t(contents.size()) == tensor.getNumBytes())
    return TensorData{contents.str(), std::nullopt, false};
  if (contents.empty())
    return makeError("the file is empty");
  if (isGitLFSPointer(contents))
    return makeError("this is a Git LFS pointer; run `git lfs pull`");
  if (contents.starts_with("PK\3\4"))
    return makeError("this is a zip or .npz archive; save the one array with "
                     "numpy.save");
  return makeError("this is not a .npy file, and as raw data its {0} bytes are "
                   "not the {1} of tensor '{2}' ({3}, shape {4})",
                   contents.size(), tensor.getNumBytes(), tensor.name,
                   tensor.type, formatShape(tensor.shape));
}

static Expected<TensorData> parseArray(StringRef contents,
                                       const TensorInfo &tensor) {
  Expected<NpyArray> array = parseNpy(contents);
  if (!array)
    return array.takeError();
  if (array->type != getStoredType(tensor.type)) {
    std::string hint;
    if (tensor.type == "bfloat16")
      hint = "; give its bits as uint16";
    else if (tensor.scale && StringRef(array->type).starts_with("float"))
      hint = formatv("; quantise it with scale {0:e8} and zero point {1}",
                     *tensor.scale, tensor.zeroPoint.value_or(0));
    return makeError("the type is {0}, but tensor '{1}' is {2}{3}", array->type,
                     tensor.name, tensor.type, hint);
  }
  TensorData data;
  if (Error error = matchShape(array->shape, tensor, data))
    return error;
  uint64_t size = SaturatingMultiply<uint64_t>(data.entries.value_or(1),
                                               tensor.getNumBytes());
  if (size != array->data.size())
    return makeError("the file is {0}: shape {1} needs {2} bytes of data, but "
                     "it has {3}",
                     size > array->data.size() ? "cut short" : "too long",
                     formatShape(array->shape), size, array->data.size());
  data.bytes = toRowMajor(*array, tensor.getElementBytes());
  return data;
}

Expected<TensorData> rvp::parseTensor(StringRef contents,
                                      const TensorInfo &tensor) {
  Expected<TensorData> data = contents.starts_with(kNpyMagic)
                                  ? parseArray(contents, tensor)
                                  : parseRaw(contents, tensor);
  // Compiled code reads only the lowest bit of a bool.
  if (data && tensor.type == "bool")
    for (char &byte : data->bytes)
      byte = byte != 0 ? 1 : 0;
  return data;
}

Expected<TensorData> rvp::readTensorSeries(StringRef path,
                                           const TensorInfo &tensor) {
  auto file = readInputFile(path, kMaxTensorFileBytes);
  if (!file)
    return file.takeError();
  Expected<TensorData> data = parseTensor((*file)->getBuffer(), tensor);
  if (!data)
    return addContext((*file)->getBufferIdentifier(), data.takeError());
  return data;
}

Expected<std::string> rvp::readTensorFile(StringRef path,
                                          const TensorInfo &tensor) {
  Expected<TensorData> data = readTensorSeries(path, tensor);
  if (!data)
    return data.takeError();
  if (data->entries > 1)
    return makeError("{0}: this is a series of {1}, but one tensor of shape "
                     "{2} is needed",
                     path, *data->entries, formatShape(tensor.shape));
  return std::move(data->bytes);
}

std::string rvp::formatShape(ArrayRef<int64_t> shape) {
  return formatv("({0}{1})", make_range(shape.begin(), shape.end()),
                 shape.size() == 1 ? "," : "");
}

std::string rvp::formatNpy(StringRef type, ArrayRef<int64_t> shape,
                           StringRef bytes) {
  TensorInfo element;
  element.type = getStoredType(type);
  unsigned size = element.getElementBytes();
  std::string header =
      formatv("'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': {3}, ",
              size == 1 ? '|' : '<', element.type[0], size, formatShape(shape));
  header = "{" + header + "}";
  // The data starts at a multiple of 64 bytes, after a newline.
  size_t prefixBytes = kNpyMagic.size() + 4;
  header.resize(alignTo(prefixBytes + header.size() + 1, 64) - prefixBytes,
                ' ');
  header.back() = '\n';
  char versionAndLength[4] = {1, 0};
  support::endian::write16le(versionAndLength + 2, header.size());
  return (kNpyMagic + StringRef(versionAndLength, 4) + header + bytes).str();
}
