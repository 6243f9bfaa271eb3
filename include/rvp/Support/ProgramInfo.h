//===- ProgramInfo.h - What a compiled model says of itself -----*- C++ -*-===//
//
// The pipeline records this in the module, the emitter copies it into the
// region section of the ELF, and the simulator reads it from there.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_SUPPORT_PROGRAMINFO_H
#define RVP_SUPPORT_PROGRAMINFO_H

#include "rvp/Support/Chip.h"
#include "llvm/Support/JSON.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rvp {

/// A tensor in the arena.
struct TensorInfo {
  std::string name;
  /// As NumPy names it ("int8", "uint8", "bool", "float32"), or "bfloat16".
  std::string type;
  std::vector<int64_t> shape;
  /// Bytes from the start of the arena to the first element.
  int64_t offset = 0;
  /// In elements. Empty for row-major order, which inputs and outputs have.
  std::vector<int64_t> strides;
  /// Whether each byte is stored with its top bit flipped.
  bool flipped = false;
  std::optional<double> scale;
  std::optional<int64_t> zeroPoint;

  /// Zero if `type` is unknown.
  unsigned getElementBytes() const;
  int64_t getNumElements() const;
  int64_t getNumBytes() const { return getNumElements() * getElementBytes(); }
};

/// One layer, or several fused.
struct RegionInfo {
  std::string name;
  std::string op;
  /// The function of its first marker.
  std::string function;
  /// Of one inference. A loop of unknown length counts once, as does each
  /// branch.
  int64_t macs = 0;
  bool packed = false;
  /// Why the region is not packed.
  std::string reason;
  /// The operands and the register tile, in words.
  std::string shapes;
  std::string tile;
  int64_t weightBytes = 0;
  /// The bytes of the arena that are in use while the region runs.
  int64_t liveBytes = 0;
  /// The layer's result, if the program stores it.
  std::optional<TensorInfo> output;
  /// The channels of its result that were proved dead or constant, and dropped.
  int64_t droppedChannels = 0;
};

/// One call in the run function. A region has several if other layers run in
/// between, and in a loop each is passed many times.
struct MarkerInfo {
  int64_t region = 0;
  std::string function;
  /// Of one call.
  int64_t macs = 0;
  /// What the call leaves of the region's result.
  std::optional<TensorInfo> output;
  /// For a layer in bands: where `output` lies after each call, and the axis
  /// along which the bands make up the `extent` of the whole. The last band
  /// ends where that does.
  std::vector<int64_t> offsets{};
  int64_t axis = 0;
  int64_t extent = 0;
};

/// Memory of the caller's outside the arena.
struct MemoryInfo {
  /// As in `<prefix>_set_<name>`.
  std::string name;
  /// Where the arena holds its address.
  int64_t slot = 0;
  /// Where an ELF file has it, counted from the start of the arena.
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// With slices, the state starts with a word that is 0 between inferences.
constexpr int64_t kSliceStateBytes = 8;
/// The most that the emitter adds to the arena for a suspended inference.
constexpr int64_t kMaxSliceBytes = 1 << 16;

/// A buffer of the arena, for the reports. An ELF file does not hold these.
struct BufferInfo {
  std::string name;
  int64_t offset = 0;
  int64_t bytes = 0;
  /// The first and the last region that it lives through; until there are
  /// regions, the ids of those layers.
  int64_t first = 0, last = 0;
};

struct ProgramInfo {
  std::string march;
  std::string mcpu;
  std::string mabi;
  std::optional<Chip> chip;
  bool packed = false;
  bool preservesInputs = false;
  int64_t arenaBytes = 0;
  int64_t arenaAlign = 8;
  /// What carries over from run to run: the memory "state", or if there is none
  /// the leading bytes of the arena.
  int64_t stateBytes = 0;
  /// The function that runs an inference, until the emitter names it.
  std::string runFunction;
  /// The function that clears the state, if there is any; it takes the arena.
  std::string resetFunction;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  /// In execution order.
  std::vector<RegionInfo> regions;
  std::vector<MarkerInfo> markers;
  std::vector<MemoryInfo> memories;
  /// What is in use where the arena is fullest.
  std::vector<TensorInfo> peak;
  std::vector<BufferInfo> buffers;

  /// Returns the bytes from the start of the arena to the end of the memories.
  int64_t getImageBytes() const;
  /// Returns the bytes of the arena and of the further banks.
  int64_t getBankBytes() const;
  const MemoryInfo *findMemory(llvm::StringRef name) const;
};

llvm::json::Value toJSON(const TensorInfo &info);
llvm::json::Value toJSON(const RegionInfo &info);
llvm::json::Value toJSON(const MarkerInfo &info);
llvm::json::Value toJSON(const MemoryInfo &info);
llvm::json::Value toJSON(const ProgramInfo &info);
bool fromJSON(const llvm::json::Value &value, TensorInfo &info,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, RegionInfo &info,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, MarkerInfo &info,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, MemoryInfo &info,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, ProgramInfo &info,
              llvm::json::Path path);

/// Parses untrusted JSON, and checks that each input and output has a known
/// type and lies inside the arena.
llvm::Expected<ProgramInfo> parseProgramInfo(llvm::StringRef text);

/// Whether a tensor has a known type and lies inside an arena of that size.
bool fitsInArena(const TensorInfo &tensor, int64_t arenaBytes);

} // namespace rvp

#endif // RVP_SUPPORT_PROGRAMINFO_H
