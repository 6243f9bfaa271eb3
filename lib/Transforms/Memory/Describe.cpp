//===- Describe.cpp - What rvp.program says of ops and buffers ------------===//

#include "Describe.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Analysis/Touches.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace rvp;

static std::string getNumPyName(Type type, bool isUnsigned, unsigned xlen) {
  if (type.isInteger(1))
    return "bool";
  if (type.isBF16())
    return "bfloat16";
  std::string bits = std::to_string(8 * getElementBytes(type, xlen));
  if (isa<FloatType>(type))
    return "float" + bits;
  return (isUnsigned || type.isUnsignedInteger() ? "uint" : "int") + bits;
}

TensorInfo rvp::describePort(BlockArgument port, const Twine &defaultName) {
  auto entry = cast<func::FuncOp>(port.getOwner()->getParentOp());
  DictionaryAttr attributes = entry.getArgAttrDict(port.getArgNumber());
  auto type = cast<ShapedType>(port.getType());
  TensorInfo info;
  auto name = attributes.getAs<StringAttr>(kNameAttr);
  info.name = name ? name.str() : defaultName.str();
  info.type = getNumPyName(type.getElementType(),
                           attributes.contains(kUnsignedAttr), /*xlen=*/64);
  info.shape = type.getShape().vec();
  if (auto scale = attributes.getAs<FloatAttr>(kScaleAttr))
    info.scale = scale.getValueAsDouble();
  if (auto zeroPoint = attributes.getAs<IntegerAttr>(kZeroPointAttr))
    info.zeroPoint = zeroPoint.getValue().getSExtValue();
  return info;
}

void rvp::markFlippedCopies(func::FuncOp entry) {
  DenseSet<Value> flipped;
  auto isFlipped = [&](Value operand) {
    return flipped.contains(getRootBuffer(operand));
  };
  entry.walk([&](Operation *op) {
    if ((isDataMovement(op) || isa<MoveOp>(op)) &&
        llvm::any_of(op->getOperands(), isFlipped))
      setFlag(op, Flag::Flipped);
    if (Value result = getResultBuffer(op);
        result && hasFlag(op, Flag::Flipped))
      flipped.insert(getRootBuffer(result));
  });
}

Value rvp::getWholeResult(const LayerRun &run) {
  Operation *main = run.getMainOp();
  if (isa<BandsOp>(main->getParentOp()))
    return getResultBuffer(main);
  // The copies and fills of a concatenation or a pad each write a part of it,
  // as do the trips of a loop.
  auto isPlain = [](AffineMap map) {
    return map.isIdentity() || map.getNumResults() == 0;
  };
  bool isPart =
      main->getBlock() != run.ops.front()->getBlock() ||
      (isDataMovement(main) &&
       llvm::all_of(cast<linalg::LinalgOp>(main).getIndexingMapsArray(),
                    isPlain));
  Value buffer = getResultBuffer(main);
  for (Value part = buffer; isPart && part != getRootBuffer(part);
       part = part.getDefiningOp()->getOperand(0))
    if (auto view = part.getDefiningOp<memref::SubViewOp>())
      return view.getSource();
  return buffer;
}

TensorInfo rvp::describeBuffer(Value buffer, unsigned xlen) {
  auto type = cast<MemRefType>(buffer.getType());
  TensorInfo info;
  info.type = getNumPyName(type.getElementType(), false, xlen);
  info.shape = type.getShape().vec();
  return info;
}

void rvp::describeResult(const LayerRun &run, const ProgramInfo &program,
                         unsigned xlen, MarkerInfo &marker) {
  Operation *main = run.getMainOp();
  Value buffer = getWholeResult(run);
  auto type = cast<MemRefType>(buffer.getType());
  // The phases of a transposed convolution each compute a part of the result.
  auto computesOtherPart = [&](Operation *op) {
    Value result = getResultBuffer(op);
    return result && result != getResultBuffer(main) && !isDataMovement(op) &&
           getRootBuffer(result) == getRootBuffer(buffer) &&
           getByteOffset(result) != getByteOffset(buffer);
  };
  if (buffer == getResultBuffer(main) &&
      llvm::any_of(run.ops, computesOtherPart))
    return;
  auto view = getRootBuffer(buffer).getDefiningOp<memref::ViewOp>();
  std::optional<int64_t> start =
      view ? getConstantIntValue(view.getByteShift()) : std::nullopt;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  if (!start || !type.hasStaticShape() || ShapedType::isDynamicShape(strides))
    return;
  if (auto memory = view.getSource().getDefiningOp<MemoryOp>())
    *start += program.memories[memory.getIndex()].offset;

  auto bands = dyn_cast<BandsOp>(main->getParentOp());
  std::vector<int64_t> offsets;
  for (BandsOp::Turn turn : bands ? bands.getTurns(main->getBlock())
                                  : SmallVector<BandsOp::Turn>(1)) {
    std::optional<int64_t> offset = getByteOffset(buffer, {turn});
    if (!offset)
      return;
    offsets.push_back(*start + *offset);
  }
  TensorInfo &info = marker.output.emplace(describeBuffer(buffer, xlen));
  info.offset = offsets.front();
  if (!type.areTrailingDimsContiguous(type.getRank()))
    info.strides.assign(strides.begin(), strides.end());
  info.flipped = hasFlag(main, Flag::Flipped);
  if (offsets.size() > 1)
    marker.offsets = std::move(offsets);
  if (auto band = getAnnotation<BandAttr>(run.layer)) {
    marker.axis = band.getLoop();
    marker.extent = band.getExtent();
  }
}

/// Counts the points of a reduction that adds products of its operands.
static int64_t countOwnMacs(Operation *op) {
  if (auto launch = dyn_cast<LaunchOp>(op); launch && launch.getWork())
    return launch.getWork()->getMacs();
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || linalgOp.hasDynamicShape() || linalgOp.getNumDpsInputs() < 2)
    return 0;
  auto isProduct = [](Value value) {
    while (isa_and_nonnull<CastOpInterface>(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    return isa_and_nonnull<arith::MulIOp, arith::MulFOp>(value.getDefiningOp());
  };
  auto accumulates = [&](Operation *user) {
    return isa<math::FmaOp>(user) ||
           (isa<arith::AddIOp, arith::AddFOp>(user) &&
            llvm::any_of(user->getOperands(), isProduct));
  };
  if (llvm::none_of(linalgOp.getRegionOutputArgs().front().getUsers(),
                    accumulates))
    return 0;
  return llvm::product_of(linalgOp.getStaticLoopRanges());
}

int64_t rvp::countMacs(ArrayRef<Operation *> ops) {
  int64_t macs = 0;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      if (int64_t own = countOwnMacs(inner))
        macs += own * countRuns(inner, /*unknownTrips=*/1, op->getBlock());
    });
  return macs;
}

static std::string formatShape(Value buffer) {
  if (auto band = buffer.getDefiningOp<memref::SubViewOp>();
      band && isa<BandsOp>(band->getParentOp()))
    buffer = band.getSource();
  ArrayRef<int64_t> shape = cast<ShapedType>(buffer.getType()).getShape();
  return shape.empty() ? "1"
                       : llvm::join(llvm::map_range(shape, llvm::itostr), "x");
}

/// Returns the buffers that `op` reads or writes, as it sees them.
static SmallVector<Value> getBuffers(Operation *op) {
  SmallVector<Value> buffers;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (isa<MemRefType>(operand.getType()))
        buffers.push_back(operand);
  });
  return buffers;
}

std::string rvp::describeShapes(const LayerRun &run) {
  Operation *main = run.getMainOp();
  if (!main)
    return "";
  DenseSet<Value> seen;
  SmallVector<std::string> inputs;
  for (Operation *op : run.ops) {
    // A fill of its border leaves an input an input.
    if (auto fill = dyn_cast<linalg::LinalgOp>(op);
        fill && isa<LaunchOp>(main) && getYieldedScalar(fill))
      continue;
    op->walk([&](Operation *inner) {
      if (Value result = getResultBuffer(inner))
        seen.insert(getRootBuffer(result));
    });
    for (Value buffer : getBuffers(op)) {
      Value root = getRootBuffer(buffer);
      if (root.getDefiningOp<memref::ViewOp>() && seen.insert(root).second)
        inputs.push_back(formatShape(buffer));
    }
  }
  std::string result = formatShape(getWholeResult(run));
  return inputs.empty() ? result : llvm::join(inputs, ", ") + " -> " + result;
}

int64_t rvp::countWeightBytes(ArrayRef<Operation *> ops,
                              DenseSet<Attribute> &seen, unsigned xlen) {
  int64_t bytes = 0;
  for (Operation *op : ops) {
    for (Value buffer : getBuffers(op)) {
      Value root = getRootBuffer(buffer);
      Operation *source = root.getDefiningOp();
      if (isa_and_present<memref::GetGlobalOp, PackedWeightsOp>(source) &&
          seen.insert(source->getPropertiesAsAttribute()).second)
        bytes += getBufferBytes(cast<ShapedType>(root.getType()), xlen);
    }
  }
  return bytes;
}
