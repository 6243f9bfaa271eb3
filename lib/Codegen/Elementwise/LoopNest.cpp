//===- LoopNest.cpp - A linalg op as loops over addresses -----------------===//

#include "rvp/Codegen/Elementwise/LoopNest.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Alignment.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

/// The cost model holds a set of loops in one word.
static constexpr unsigned kMaxLoops = 64;
/// Accesses this close share a pointer; the rest of a load's reach is for
/// unrolling.
static constexpr int64_t kMaxStreamGap = 512;

namespace {
/// An address: an access plus multiples of values that the body computes.
struct Address {
  Access access;
  SmallVector<std::pair<Value, int64_t>> terms;
};

class NestBuilder {
public:
  NestBuilder(linalg::LinalgOp op, unsigned xlen)
      : op(op), xlen(xlen), builder(op.getContext()) {}

  FailureOr<LoopNest> build();

private:
  std::optional<Address> resolve(Value buffer, ValueRange indices) const;
  void accumulate(Address &address, Value index, int64_t scale) const;
  SmallVector<Value> getIndices(OpOperand &operand);
  Value addArgument(const Access &access);
  void replaceLoad(memref::LoadOp load);
  void removeDeadCode();

  linalg::LinalgOp op;
  unsigned xlen;
  OpBuilder builder;
  LoopNest nest;
  /// The loop whose index each of the first arguments of the body is.
  DenseMap<Value, unsigned> loopOf;
};
} // namespace

void NestBuilder::accumulate(Address &address, Value index,
                             int64_t scale) const {
  LinearForm &form = address.access.form;
  Operation *source = index.getDefiningOp();
  APInt constant;
  if (matchPattern(index, m_ConstantInt(&constant))) {
    form.offset += constant.getSExtValue() * scale;
  } else if (auto loop = loopOf.find(index); loop != loopOf.end()) {
    form.strides[loop->second] += scale;
  } else if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(source)) {
    accumulate(address, source->getOperand(0), scale);
    accumulate(address, source->getOperand(1),
               isa<arith::AddIOp>(source) ? scale : -scale);
  } else if (isa_and_nonnull<arith::MulIOp>(source) &&
             matchPattern(source->getOperand(1), m_ConstantInt(&constant))) {
    accumulate(address, source->getOperand(0), scale * constant.getSExtValue());
  } else {
    // Sums of loop indices cannot wrap in 32 bits, but sums of data may.
    if (auto cast = dyn_cast_or_null<arith::IndexCastOp>(source);
        cast && getElementBytes(cast.getIn().getType(), xlen) >= 4) {
      Address inner{address.access, {}};
      accumulate(inner, cast.getIn(), scale);
      if (inner.terms.empty()) {
        address.access = inner.access;
        return;
      }
    }
    address.terms.emplace_back(index, scale);
  }
}

std::optional<Address> NestBuilder::resolve(Value buffer,
                                            ValueRange indices) const {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type.hasStaticShape() || !type.getElementType().isIntOrIndexOrFloat() ||
      failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;

  Address address;
  Access &access = address.access;
  int64_t bytes = getElementBytes(type.getElementType(), xlen);
  access.type = type.getElementType();
  access.form.strides.resize(nest.loops.size());
  access.buffer = buffer;
  access.alignment = getAlignment(buffer, xlen).getDivisor();
  Value root = getRootBuffer(buffer);
  auto view = root.getDefiningOp<memref::ViewOp>();
  std::optional<int64_t> shift =
      view ? getConstantIntValue(view.getByteShift()) : std::nullopt;
  // The arena, allocations and constants are all aligned to a register.
  bool isAligned =
      shift || isa_and_nonnull<memref::AllocOp, memref::GetGlobalOp>(
                   root.getDefiningOp());
  if (isAligned && ShapedType::isStatic(offset)) {
    access.buffer = shift ? view.getSource() : root;
    access.alignment = kArenaAlignment;
    access.form.offset = shift.value_or(0) + (offset * bytes);
  }
  for (auto [index, stride] : llvm::zip_equal(indices, strides))
    accumulate(address, index, stride * bytes);
  return address;
}

SmallVector<Value> NestBuilder::getIndices(OpOperand &operand) {
  return *affine::expandAffineMap(
      builder, op.getLoc(), op.getMatchingIndexingMap(&operand),
      nest.getBody().getArguments().take_front(op.getNumLoops()));
}

Value NestBuilder::addArgument(const Access &access) {
  nest.accesses.push_back(access);
  Type type = access.kind == Access::Address ? builder.getType<PointerType>()
                                             : access.type;
  return nest.getBody().addArgument(type, op.getLoc());
}

/// Makes `load` an argument of the body, or else splits its address into the
/// part that is linear in the loops and the rest.
void NestBuilder::replaceLoad(memref::LoadOp load) {
  std::optional<Address> address = resolve(load.getMemRef(), load.getIndices());
  if (!address || load.getMemRef().getParentBlock() == &nest.getBody())
    return;
  if (address->terms.empty())
    return load.replaceAllUsesWith(addArgument(address->access));

  ImplicitLocOpBuilder b(load.getLoc(), load);
  address->access.kind = Access::Address;
  Value pointer = addArgument(address->access);
  for (auto [index, scale] : address->terms) {
    Value bytes = b.createOrFold<arith::MulIOp>(
        index, arith::ConstantIndexOp::create(b, scale));
    pointer = IndexOp::create(b, pointer.getType(), pointer, bytes);
  }
  load.replaceAllUsesWith(
      LoadOp::create(b, load.getType(), pointer, 0).getResult());
}

void NestBuilder::removeDeadCode() {
  Block &body = nest.getBody();
  for (Operation &each : llvm::make_early_inc_range(llvm::reverse(body)))
    if (each.use_empty() && !isa<linalg::YieldOp>(each))
      each.erase();
  for (size_t i = nest.getNumInputs(); i-- > 0;) {
    if (!body.getArgument(i).use_empty())
      continue;
    body.eraseArgument(i);
    nest.accesses.erase(nest.accesses.begin() + i);
  }
}

FailureOr<LoopNest> NestBuilder::build() {
  if (!op.hasPureBufferSemantics() || op.hasDynamicShape() ||
      op.getNumLoops() > kMaxLoops || op.getNumDpsInits() == 0)
    return failure();
  for (Operation &each : *op.getBlock())
    if (!each.hasTrait<OpTrait::IsTerminator>() &&
        !wouldOpBeTriviallyDead(&each))
      return failure();

  Location loc = op.getLoc();
  nest.body = std::make_shared<Region>();
  builder.createBlock(nest.body.get());
  for (auto [index, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    nest.loops.push_back({extent});
    Access counter{Access::Counter, {}, 1, {}, builder.getIndexType()};
    counter.form.strides.resize(op.getNumLoops());
    counter.form.strides[index] = 1;
    loopOf[addArgument(counter)] = index;
  }

  // Every input is first a load in the body, as a gather is.
  IRMapping mapping;
  SmallVector<Access> outputs;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value value = operand->get();
    if (op.isDpsInit(operand)) {
      std::optional<Address> address = resolve(value, getIndices(*operand));
      if (!address || !address->terms.empty() || address->access.type.isIndex())
        return failure();
      outputs.push_back(address->access);
      continue;
    }
    if (!op.isScalar(operand))
      value = memref::LoadOp::create(builder, loc, value, getIndices(*operand));
    mapping.map(op.getMatchingBlockArgument(operand), value);
  }
  // The outputs' arguments come last, so they are not known yet.
  Block placeholders;
  for (BlockArgument output : op.getRegionOutputArgs())
    mapping.map(output, placeholders.addArgument(output.getType(), loc));
  for (Operation &each : *op.getBlock())
    builder.clone(each, mapping);
  nest.getBody().walk([&](Operation *each) {
    builder.setInsertionPoint(each);
    if (auto index = dyn_cast<linalg::IndexOp>(each))
      index.replaceAllUsesWith(nest.getBody().getArgument(index.getDim()));
    else if (auto apply = dyn_cast<affine::AffineApplyOp>(each))
      apply.replaceAllUsesWith(affine::expandAffineMap(builder, loc,
                                                       apply.getAffineMap(),
                                                       apply.getMapOperands())
                                   ->front());
    else
      return;
    each->erase();
  });
  for (auto load : llvm::to_vector(nest.getBody().getOps<memref::LoadOp>()))
    if (!load.getType().isIndex())
      replaceLoad(load);

  for (auto [index, access] : llvm::enumerate(outputs))
    placeholders.getArgument(index).replaceAllUsesWith(addArgument(access));
  nest.starts.resize(outputs.size());
  removeDeadCode();

  // Results can stay in registers if each point of the other loops has its own.
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [index, loop] : llvm::enumerate(nest.loops)) {
    loop.isReduction = !maps.back().isFunctionOfDim(index);
    for (AffineMap map : ArrayRef(maps).take_back(outputs.size()))
      nest.isOrdered |=
          !map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
          map.isFunctionOfDim(index) == loop.isReduction;
    // A slice may have a stride of 0.
    for (const Access &output : outputs)
      nest.isOrdered |= !loop.isReduction && loop.extent > 1 &&
                        output.form.strides[index] == 0;
  }
  if (nest.isOrdered)
    for (Loop &loop : nest.loops)
      loop.isReduction = false;
  nest.simplify();
  return std::move(nest);
}

FailureOr<LoopNest> LoopNest::get(linalg::LinalgOp op, unsigned xlen) {
  return NestBuilder(op, xlen).build();
}

void LoopNest::permute(ArrayRef<size_t> order) {
  auto apply = [&](auto &values) {
    values = llvm::to_vector(
        llvm::map_range(order, [&](size_t i) { return values[i]; }));
  };
  apply(loops);
  for (Access &access : accesses)
    apply(access.form.strides);
}

void LoopNest::narrow(size_t loop, int64_t first, int64_t count) {
  loops[loop].extent = count;
  for (Access &access : accesses)
    access.form.offset += first * access.form.strides[loop];
}

void LoopNest::simplify() {
  SmallVector<size_t> order;
  for (auto [index, loop] : llvm::enumerate(loops))
    if (loop.extent != 1)
      order.push_back(index);
  if (!isOrdered) {
    // Reductions have a stride of 0, and keep their order.
    auto getKey = [&](size_t i) {
      return std::tuple(loops[i].isReduction,
                        -std::abs(accesses.back().form.strides[i]), i);
    };
    llvm::sort(order,
               [&](size_t a, size_t b) { return getKey(a) < getKey(b); });
  }

  SmallVector<size_t> kept;
  for (size_t inner : order) {
    auto continues = [&](const Access &access) {
      return access.form.strides[kept.back()] ==
             access.form.strides[inner] * loops[inner].extent;
    };
    if (!kept.empty() &&
        loops[kept.back()].isReduction == loops[inner].isReduction &&
        llvm::all_of(accesses, continues))
      loops[inner].extent *= loops[kept.pop_back_val()].extent;
    kept.push_back(inner);
  }
  permute(kept);
}

Streams::Streams(const LoopNest &nest) {
  for (auto [index, access] : llvm::enumerate(nest.accesses)) {
    auto *found = llvm::find_if(leaders, [&, &access = access](size_t i) {
      const Access &leader = nest.accesses[i];
      // Only ranges that overlap: neighbours in the arena are chance, and would
      // make a layer's count depend on the layers round it.
      int64_t range = 0;
      for (auto [loop, stride] : llvm::zip(nest.loops, leader.form.strides))
        range += std::abs(stride) * (loop.extent - 1);
      return leader.buffer == access.buffer &&
             leader.form.strides == access.form.strides &&
             std::abs(leader.form.offset - access.form.offset) <=
                 std::min(range, kMaxStreamGap);
    });
    streamOf.push_back(found - leaders.begin());
    if (found == leaders.end())
      leaders.push_back(index);
  }
}
