//===- RVPAttrs.cpp - Attributes and enums of the rvp dialect -------------===//

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Support/Chip.h"
#include "rvp/Target/Target.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

namespace rvp {

/// Parses `[a, b]`.
template <typename T>
static FailureOr<SmallVector<T>> parseList(AsmParser &parser) {
  SmallVector<T> items;
  auto parseItem = [&]() -> ParseResult {
    FailureOr<T> item = FieldParser<T>::parse(parser);
    if (failed(item))
      return failure();
    items.push_back(*item);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseItem))
    return failure();
  return items;
}

template <typename T>
static void printList(AsmPrinter &printer, ArrayRef<T> items) {
  printer << '[';
  llvm::interleaveComma(items, printer,
                        [&](T item) { printer.printStrippedAttrOrType(item); });
  printer << ']';
}

} // namespace rvp

#include "rvp/Dialect/RVP/RVPEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "rvp/Dialect/RVP/RVPAttrs.cpp.inc"

void RVPDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "rvp/Dialect/RVP/RVPAttrs.cpp.inc"
      >();
}

using EmitError = function_ref<InFlightDiagnostic()>;

LogicalResult TargetAttr::verify(EmitError emitError, StringRef march,
                                 StringRef mcpu, StringRef mabi, bool, Optimize,
                                 bool, int64_t maxFlash, int64_t maxRam,
                                 ArrayRef<int64_t> banks, int64_t squeeze,
                                 StringRef chip, bool, bool, bool, bool, bool,
                                 int64_t slice) {
  if (!chip.empty())
    if (llvm::Error error = Chip::parse(chip).takeError())
      return emitError() << llvm::toString(std::move(error));
  if (squeeze < 0 || squeeze > 16 ||
      llvm::any_of(banks, [](int64_t bytes) { return bytes < 1; }))
    return emitError()
           << "banks must be above 0 bytes, and squeeze from 0 to 16";
  if (llvm::Error error = Target::get(march, mcpu, mabi).takeError())
    return emitError() << llvm::toString(std::move(error));
  if (int64_t least = std::min({maxFlash, maxRam, slice}); least < 0)
    return emitError() << "a budget cannot be " << least << " bytes";
  return success();
}

LogicalResult PortAttr::verify(EmitError emitError, Role role,
                               ElementsAttr initial) {
  if (bool(initial) != (role == Role::State))
    return emitError() << "a state has an initial value, and nothing else does";
  return success();
}

LogicalResult BandAttr::verify(EmitError emitError, int64_t, int64_t loop,
                               int64_t rows, int64_t extent) {
  if (loop < 0 || rows < 1 || rows > extent)
    return emitError() << "loop " << loop << " of " << extent
                       << " iterations cannot have bands of " << rows;
  return success();
}

LogicalResult TilePlanAttr::verify(EmitError emitError, bool, int64_t blockRows,
                                   int64_t blockColumns, int64_t groups,
                                   int64_t channels, int64_t tileRows,
                                   int64_t tileColumns, DotOrder,
                                   int64_t depthChunk, bool, bool, bool, bool,
                                   bool, bool, bool split, bool narrow,
                                   int64_t spare, bool, bool) {
  if (spare < 0 || (narrow && !split))
    return emitError() << "spare cannot be negative, and narrow needs split";
  constexpr int64_t kLargest = 1 << 15;
  for (int64_t size :
       {blockRows, blockColumns, groups, channels, tileRows, tileColumns})
    if (size < 1 || size > kLargest)
      return emitError() << "the sizes of a tile must be from 1 to " << kLargest
                         << ", but one is " << size;
  if (depthChunk < 0 || depthChunk > kLargest)
    return emitError() << "depth_chunk must be from 0 to " << kLargest
                       << ", but is " << depthChunk;
  if (tileRows < blockRows || tileColumns < blockColumns)
    return emitError() << "a tile of " << tileRows << "x" << tileColumns
                       << " cannot hold a block of " << blockRows << "x"
                       << blockColumns;
  return success();
}

LogicalResult ProgramAttr::verify(EmitError emitError, StringRef, StringRef,
                                  int64_t arenaBytes, int64_t stateBytes,
                                  ArrayRef<TensorAttr>, ArrayRef<TensorAttr>,
                                  ArrayRef<RegionAttr> regions,
                                  ArrayRef<MarkerAttr> markers,
                                  ArrayRef<MemoryAttr>, ArrayRef<TensorAttr>,
                                  ArrayRef<BufferAttr>) {
  if (stateBytes < 0 || stateBytes > arenaBytes)
    return emitError() << "an arena of " << arenaBytes << " bytes cannot hold "
                       << stateBytes << " of state";
  for (MarkerAttr marker : markers)
    if (uint64_t(marker.getRegion()) >= regions.size())
      return emitError() << "a marker is for region " << marker.getRegion()
                         << ", but there are " << regions.size();
  return success();
}
