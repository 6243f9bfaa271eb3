//===- Describe.cpp - What rvp.program says of ops and buffers ------------===//

#include "Describe.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace rvp;

int64_t rvp::getCount(Operation *op, StringRef name) {
  auto count = op->getAttrOfType<IntegerAttr>(name);
  return count ? count.getValue().getSExtValue() : 0;
}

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

std::vector<TensorInfo> rvp::describeTensors(func::FuncOp entry, StringRef list,
                                             StringRef role) {
  std::vector<TensorInfo> tensors;
  auto described = entry->getAttrOfType<ArrayAttr>(list);
  if (!described)
    return tensors;
  for (auto attributes : described.getAsRange<DictionaryAttr>()) {
    TensorInfo info;
    auto name = attributes.getAs<StringAttr>(kNameAttr);
    info.name = name ? name.str()
                     : (role.rsplit('.').second + Twine(tensors.size())).str();
    auto type =
        cast<ShapedType>(attributes.getAs<TypeAttr>(kTypeKey).getValue());
    info.type = getNumPyName(type.getElementType(),
                             attributes.contains(kUnsignedAttr), /*xlen=*/64);
    info.shape = type.getShape().vec();
    if (auto scale = attributes.getAs<FloatAttr>(kScaleAttr))
      info.scale = scale.getValueAsDouble();
    if (auto zeroPoint = attributes.getAs<IntegerAttr>(kZeroPointAttr))
      info.zeroPoint = zeroPoint.getValue().getSExtValue();
    tensors.push_back(std::move(info));
  }
  for (auto alloc : entry.getOps<memref::AllocOp>())
    if (alloc->hasAttr(role))
      tensors[getCount(alloc, role)].offset = getCount(alloc, kOffsetAttr);
  return tensors;
}

void rvp::markFlippedCopies(func::FuncOp entry) {
  DenseSet<Value> flipped;
  auto isFlipped = [&](Value operand) {
    return flipped.contains(getRootBuffer(operand));
  };
  for (Operation &op : entry.front()) {
    if (isDataMovement(&op) && llvm::any_of(op.getOperands(), isFlipped))
      op.setAttr(kFlippedAttr, UnitAttr::get(op.getContext()));
    if (Value result = getResultBuffer(&op); result && op.hasAttr(kFlippedAttr))
      flipped.insert(getRootBuffer(result));
  }
}

static std::optional<TensorInfo> describeResult(Operation *op, unsigned xlen) {
  Value buffer = getResultBuffer(op);
  // The copies and fills of a concatenation or a pad each write a part of it.
  auto isPlain = [](AffineMap map) {
    return map.isIdentity() || map.getNumResults() == 0;
  };
  if (isDataMovement(op) &&
      llvm::all_of(cast<linalg::LinalgOp>(op).getIndexingMapsArray(), isPlain))
    for (Value part = buffer;
         auto view = part.getDefiningOp<ViewLikeOpInterface>();
         part = view.getViewSource())
      if (isa<memref::SubViewOp>(view)) {
        buffer = view.getViewSource();
        break;
      }
  auto type = cast<MemRefType>(buffer.getType());
  auto alloc = getRootBuffer(buffer).getDefiningOp<memref::AllocOp>();
  auto [strides, offset] = type.getStridesAndOffset();
  if (!alloc || !type.hasStaticShape() || ShapedType::isDynamic(offset) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;
  TensorInfo info;
  info.type = getNumPyName(type.getElementType(), false, xlen);
  info.shape = type.getShape().vec();
  info.offset = getCount(alloc, kOffsetAttr) +
                (offset * getElementBytes(type.getElementType(), xlen));
  if (!type.areTrailingDimsContiguous(type.getRank()))
    info.strides.assign(strides.begin(), strides.end());
  info.flipped = op->hasAttr(kFlippedAttr);
  return info;
}

/// Counts the points of a reduction that adds products of its operands.
static int64_t countMacs(Operation *op) {
  if (op->hasAttr(kMacsAttr))
    return getCount(op, kMacsAttr);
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

static std::string formatShape(Value buffer) {
  ArrayRef<int64_t> shape = cast<ShapedType>(buffer.getType()).getShape();
  return shape.empty() ? "1"
                       : llvm::join(llvm::map_range(shape, llvm::itostr), "x");
}

/// Returns the buffers that `op` reads or writes, as it sees them.
static SmallVector<Value> getBuffers(Operation *op) {
  SmallVector<Value> buffers;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      while (!isa<MemRefType>(operand.getType()) &&
             operand != getRootBuffer(operand))
        operand = operand.getDefiningOp()->getOperand(0);
      if (isa<MemRefType>(operand.getType()))
        buffers.push_back(operand);
    }
  });
  return buffers;
}

/// Lists the shapes that come into the region, then that of its result.
static std::string describeShapes(const RegionOps &ops, Operation *main) {
  DenseSet<Value> seen;
  SmallVector<std::string> inputs;
  for (Operation *op : ops) {
    if (Value result = getResultBuffer(op))
      seen.insert(getRootBuffer(result));
    for (Value buffer : getBuffers(op)) {
      Value root = getRootBuffer(buffer);
      if (root.getDefiningOp<memref::AllocOp>() && seen.insert(root).second)
        inputs.push_back(formatShape(buffer));
    }
  }
  std::string result = formatShape(getResultBuffer(main));
  return inputs.empty() ? result : llvm::join(inputs, ", ") + " -> " + result;
}

static int64_t countWeightBytes(const RegionOps &ops, unsigned xlen) {
  int64_t bytes = 0;
  DenseSet<Attribute> seen;
  for (Operation *op : ops) {
    if (op->hasAttr(kWeightBytesAttr)) {
      bytes += getCount(op, kWeightBytesAttr);
      continue;
    }
    for (Value buffer : getBuffers(op))
      if (auto global =
              getRootBuffer(buffer).getDefiningOp<memref::GetGlobalOp>())
        if (seen.insert(global.getNameAttr()).second)
          bytes += getBufferBytes(global.getType(), xlen);
  }
  return bytes;
}

static RegionInfo describeRegion(const RegionOps &ops, unsigned xlen) {
  RegionInfo info;
  DenseSet<Attribute> seen;
  SmallVector<StringRef> kinds;
  for (Operation *op : ops) {
    for (Layer layer : getLayers(op->getLoc())) {
      info.name = layer.name.str();
      if (seen.insert(layer.name).second)
        kinds.push_back(layer.op);
    }
    info.macs += countMacs(op);
    info.liveBytes = std::max(info.liveBytes, getCount(op, kLiveBytesAttr));
    if (auto tile = op->getAttrOfType<StringAttr>(kTileAttr))
      info.tile = tile.str();
  }
  info.op = llvm::join(kinds, "+");
  info.weightBytes = countWeightBytes(ops, xlen);
  if (Operation *main = getMainOp(ops)) {
    info.shapes = describeShapes(ops, main);
    info.output = describeResult(main, xlen);
    if (info.output)
      info.output->name = info.name;
  }
  return info;
}

std::vector<RegionInfo> rvp::describeRegions(func::FuncOp entry,
                                             ArrayRef<RegionOps> regions,
                                             unsigned xlen) {
  std::vector<RegionInfo> infos;
  llvm::StringMap<size_t> lastRegionOf;
  for (const RegionOps &ops : regions) {
    const RegionInfo &info = infos.emplace_back(describeRegion(ops, xlen));
    // A layer whose last steps were fused into this one left only a part of its
    // result, such as sums without their bias.
    for (Operation *op : ops)
      for (Layer layer : getLayers(op->getLoc()))
        if (auto found = lastRegionOf.find(layer.name);
            found != lastRegionOf.end() && layer.name != info.name)
          infos[found->second].output.reset();
    lastRegionOf[info.name] = infos.size() - 1;
  }
  if (auto names = entry->getAttrOfType<ArrayAttr>(kUnfinishedAttr))
    for (RegionInfo &info : infos)
      if (llvm::is_contained(names,
                             StringAttr::get(names.getContext(), info.name)))
        info.output.reset();
  return infos;
}
