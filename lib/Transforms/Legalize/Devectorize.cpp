//===- Devectorize.cpp - From ops on vectors to generics ------------------===//
//
// A vector of any shape becomes a tensor, and the compiler then chooses its own
// words. Only registers that are made from scalars for `rvp` ops stay vectors.
//
//===----------------------------------------------------------------------===//

#include "PrepareEntry.h"

#include "Transfers.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;
using vector::CombiningKind;

static bool isVector(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type && !type.isScalable();
}

static RankedTensorType getTensorType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return RankedTensorType::get(vector ? vector.getShape() : ArrayRef<int64_t>(),
                               getElementTypeOrSelf(type));
}

/// Whether `op` only hands its operands on.
static bool isCarrier(Operation *op) {
  return isa<scf::SCFDialect, func::FuncDialect>(op->getDialect());
}

/// Returns a kind that has the same identity as `kind`.
static arith::AtomicRMWKind getAtomicKind(CombiningKind kind, bool isFloat) {
  using K = arith::AtomicRMWKind;
  switch (kind) {
  case CombiningKind::ADD:
  case CombiningKind::OR:
  case CombiningKind::XOR:
  case CombiningKind::MAXUI:
    return isFloat ? K::addf : K::addi;
  case CombiningKind::MUL:
    return isFloat ? K::mulf : K::muli;
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return K::andi;
  case CombiningKind::MINSI:
    return K::mins;
  case CombiningKind::MAXSI:
    return K::maxs;
  case CombiningKind::MINNUMF:
    return K::minnumf;
  case CombiningKind::MAXNUMF:
    return K::maxnumf;
  case CombiningKind::MINIMUMF:
    return K::minimumf;
  case CombiningKind::MAXIMUMF:
    return K::maximumf;
  }
  llvm_unreachable("every kind has an identity");
}

namespace {
class Devectorizer {
public:
  explicit Devectorizer(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  /// Replaces `op`, or leaves it to be refused.
  void convert(Operation *op);
  /// Gives the users that are left the vectors that they need.
  void finish();

private:
  void retype(Value value);
  /// Returns the tensor for the result of `op`, or null.
  Value build(Operation *op, Value mask);
  Value buildElementwise(Operation *op);
  Value buildMovement(Operation *op);
  Value buildMask(VectorType type, ArrayRef<OpFoldResult> sizes);
  Value buildGather(vector::GatherOp op);
  Value buildRegisterOp(Operation *op);
  void convertDeinterleave(vector::DeinterleaveOp op);
  /// Combines into `init` the product of `inputs`, wherever `mask` is set.
  Value reduce(SmallVector<Indexed> inputs, Indexed init, CombiningKind kind,
               Value mask);

  /// The tensor for a vector, or that of rank 0 for a scalar.
  Value get(Value value);
  Value getIdentity(CombiningKind kind, Type type);
  Lanes split(Value value);
  Value join(Type type, const Lanes &lanes) {
    return tensor::FromElementsOp::create(b, getTensorType(type), lanes);
  }
  SmallVector<OpFoldResult> getIndices(ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(b.getContext(), values);
  }
  AffineMap identity(int64_t rank) { return b.getMultiDimIdentityMap(rank); }
  void standIn(Value vector, Value tensor);

  ImplicitLocOpBuilder b;
  SmallVector<UnrealizedConversionCastOp> standIns;
};
} // namespace

Value Devectorizer::get(Value value) {
  if (!isVector(value))
    return createBox(b, b.getLoc(), value);
  RankedTensorType type = getTensorType(value.getType());
  DenseElementsAttr elements;
  if (matchPattern(value, m_Constant(&elements)))
    return arith::ConstantOp::create(b, elements.reshape(type));
  if (value.getDefiningOp<ub::PoisonOp>())
    return tensor::EmptyOp::create(b, type, ValueRange());
  if (auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
      cast && cast.getNumOperands() == 1 &&
      cast.getOperand(0).getType() == type)
    return cast.getOperand(0);
  // Its producer will be refused.
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

Lanes Devectorizer::split(Value value) {
  Value tensor = get(value);
  auto type = cast<ShapedType>(tensor.getType());
  Lanes lanes;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    lanes.push_back(b.createOrFold<tensor::ExtractOp>(
        tensor,
        getValueOrCreateConstantIndexOp(
            b, b.getLoc(),
            getIndices(delinearize(i, computeStrides(type.getShape()))))));
  return lanes;
}

Value Devectorizer::getIdentity(CombiningKind kind, Type type) {
  Type element = getElementTypeOrSelf(type);
  Value scalar = arith::getIdentityValue(
      getAtomicKind(kind, isa<FloatType>(element)), element, b, b.getLoc());
  return createElementwise(b, b.getLoc(), getTensorType(type), {},
                           [&](OpBuilder &, ValueRange) { return scalar; })
      .getResult(0);
}

Value Devectorizer::reduce(SmallVector<Indexed> inputs, Indexed init,
                           CombiningKind kind, Value mask) {
  Location loc = b.getLoc();
  if (ArrayRef<int64_t> box = getMaskedBox(mask); !box.empty()) {
    for (Indexed &input : inputs)
      input.value = createPrefix(b, input.value, input.map.compose(box));
    SmallVector<int64_t> sizes = init.map.compose(box);
    Value part = reduce(inputs, {createPrefix(b, init.value, sizes), init.map},
                        kind, nullptr);
    return b.createOrFold<tensor::InsertSliceOp>(
        part, init.value, getIndices(SmallVector<int64_t>(sizes.size(), 0)),
        getIndices(sizes), getIndices(SmallVector<int64_t>(sizes.size(), 1)));
  }
  size_t numFactors = inputs.size();
  if (mask)
    inputs.push_back({mask, identity(init.map.getNumDims())});
  return createGeneric(
      b, loc, inputs, init, [&](OpBuilder &body, ValueRange in) {
        Value acc = in.back(), term;
        for (Value factor : in.take_front(numFactors)) {
          factor = convertScalarToDtype(body, loc, factor, acc.getType(),
                                        /*isUnsignedCast=*/false);
          term = term ? vector::makeArithReduction(
                            body, loc, CombiningKind::MUL, term, factor)
                      : factor;
        }
        return vector::makeArithReduction(body, loc, kind, term, acc, nullptr,
                                          mask ? in[numFactors] : Value());
      });
}

Value Devectorizer::buildElementwise(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0).getType());
  SmallVector<Indexed> inputs;
  AffineMap all = identity(type.getRank());
  for (Value operand : op->getOperands())
    inputs.push_back(
        {get(operand), isVector(operand) ? all : all.getSubMap({})});
  Value empty = tensor::EmptyOp::create(b, type, ValueRange());
  return createGeneric(
      b, b.getLoc(), inputs, {empty, all},
      [&](OpBuilder &body, ValueRange in) -> Value {
        in = in.drop_back();
        if (isa<vector::FMAOp>(op))
          return math::FmaOp::create(body, op->getLoc(), in[0], in[1], in[2]);
        // The loops are packed again from what the lanes compute.
        if (getLaneOp(op) || isa<AddOp, SubOp>(op))
          return buildTwin(body, op, llvm::map_to_vector(in, [](Value lane) {
                             return Lanes{lane};
                           }))[0];
        Operation *lane = body.clone(*op);
        lane->setOperands(in);
        lane->getResult(0).setType(type.getElementType());
        return lane->getResult(0);
      });
}

Value Devectorizer::buildRegisterOp(Operation *op) {
  if (isLanewise(op))
    return buildElementwise(op);
  if (isa<CombineOp>(op))
    return join(
        op->getResult(0).getType(),
        buildTwin(b, op, {split(op->getOperand(0)), split(op->getOperand(1))}));
  // Both sums run over the lanes of each word.
  Value sums = get(op->getOperand(0));
  int64_t words = cast<ShapedType>(sums.getType()).getNumElements();
  SmallVector<Indexed> inputs;
  for (Value operand : op->getOperands().drop_front()) {
    int64_t lanes = cast<VectorType>(operand.getType()).getNumElements();
    inputs.push_back(
        {createReshape(b, b.getLoc(), get(operand), {words, lanes / words}),
         identity(2)});
  }
  Value result = createGeneric(
      b, b.getLoc(), inputs,
      {createReshape(b, b.getLoc(), sums, words), identity(2).getSubMap(0)},
      [&](OpBuilder &body, ValueRange in) {
        return buildTwin(body, op, {{in[2]}, {in[0]}, {in[1]}})[0];
      });
  return createReshape(b, b.getLoc(), result, getShapeOf(sums));
}

Value Devectorizer::buildMask(VectorType type, ArrayRef<OpFoldResult> sizes) {
  Location loc = b.getLoc();
  SmallVector<Value> bounds = getValueOrCreateConstantIndexOp(b, loc, sizes);
  auto body = [&](OpBuilder &nested, ValueRange) {
    Value all = arith::ConstantIntOp::create(nested, loc, 1, 1);
    for (auto [dim, bound] : llvm::enumerate(bounds)) {
      Value index = type.getRank()
                        ? Value(linalg::IndexOp::create(nested, loc, dim))
                        : arith::ConstantIndexOp::create(nested, loc, 0);
      all = nested.createOrFold<arith::AndIOp>(
          loc, all,
          arith::CmpIOp::create(nested, loc, arith::CmpIPredicate::slt, index,
                                bound));
    }
    return all;
  };
  return createElementwise(b, loc, getTensorType(type), {}, body).getResult(0);
}

Value Devectorizer::buildGather(vector::GatherOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getBase().getType());
  if (!type || !type.hasStaticShape())
    return nullptr;
  // A lane's offset may run on into later rows.
  Location loc = b.getLoc();
  Value flat = createReshape(b, loc, op.getBase(), type.getNumElements());
  Value start = arith::ConstantIndexOp::create(b, 0);
  for (auto [index, size] : llvm::zip_equal(op.getOffsets(), type.getShape()))
    start = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(start,
                                      arith::ConstantIndexOp::create(b, size)),
        index);
  auto body = [&](OpBuilder &nested, ValueRange in) -> Value {
    Value offset =
        getValueOrCreateCastToIndexLike(nested, loc, start.getType(), in[0]);
    Value element = tensor::ExtractOp::create(
        nested, loc, flat,
        nested.createOrFold<arith::AddIOp>(loc, offset, start));
    return arith::SelectOp::create(nested, loc, in[1], element, in[2]);
  };
  return createElementwise(
             b, loc, getTensorType(op.getType()),
             {get(op.getIndices()), get(op.getMask()), get(op.getPassThru())},
             body)
      .getResult(0);
}

void Devectorizer::convertDeinterleave(vector::DeinterleaveOp op) {
  Value source = get(op.getSource());
  ArrayRef<int64_t> shape = op.getResultVectorType().getShape();
  SmallVector<int64_t> offsets(shape.size(), 0), strides(shape.size(), 1);
  strides.back() = 2;
  for (OpResult half : op->getResults()) {
    offsets.back() = half.getResultNumber();
    standIn(half, tensor::ExtractSliceOp::create(b, source, getIndices(offsets),
                                                 getIndices(shape),
                                                 getIndices(strides)));
  }
  op.erase();
}

Value Devectorizer::buildMovement(Operation *op) {
  Location loc = op->getLoc();
  RankedTensorType type = getTensorType(op->getResult(0).getType());
  ArrayRef<int64_t> shape = type.getShape();
  int64_t rank = type.getRank();
  // The part of `whole` at `leading` offsets whose last sizes are `sizes`.
  auto locate = [&](Value whole, SmallVector<OpFoldResult> leading,
                    ArrayRef<int64_t> sizes) {
    size_t all = getShapeOf(whole).size();
    leading.resize(all, b.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(all, b.getIndexAttr(1)), full = ones;
    llvm::copy(getIndices(sizes), full.end() - sizes.size());
    return std::tuple(leading, full, ones);
  };
  auto extract = [&](Value from, ArrayRef<OpFoldResult> position) -> Value {
    auto [offsets, sizes, strides] = locate(from, to_vector(position), shape);
    return tensor::ExtractSliceOp::create(b, type, get(from), offsets, sizes,
                                          strides);
  };
  auto insert = [&](Value part, Value into,
                    ArrayRef<OpFoldResult> position) -> Value {
    part = get(part);
    auto [offsets, sizes, strides] =
        locate(into, to_vector(position), getShapeOf(part));
    return tensor::InsertSliceOp::create(b, part, get(into), offsets, sizes,
                                         strides);
  };
  auto getOffsets = [&](ArrayAttr offsets) {
    return getIndices(extractFromIntegerArrayAttr<int64_t>(offsets));
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](vector::ShapeCastOp cast) {
        return createReshape(b, loc, get(cast.getSource()), shape);
      })
      .Case([&](vector::BroadcastOp broadcast) {
        Value source = get(broadcast.getSource());
        if (!getShapeOf(source).empty() &&
            computeProduct(getShapeOf(source)) == type.getNumElements())
          return createReshape(b, loc, source, shape);
        SmallVector<AffineExpr> results;
        for (auto [i, size] : llvm::enumerate(getShapeOf(source))) {
          int64_t dim = rank - int64_t(getShapeOf(source).size() - i);
          results.push_back(size == shape[dim] ? b.getAffineDimExpr(dim)
                                               : b.getAffineConstantExpr(0));
        }
        return createGather(
            b, loc, {source, AffineMap::get(rank, 0, results, b.getContext())},
            shape);
      })
      .Case([&](vector::TransposeOp transpose) {
        AffineMap map = AffineMap::getPermutationMap(
            invertPermutationVector(transpose.getPermutation()),
            b.getContext());
        return createGather(b, loc, {get(transpose.getVector()), map}, shape);
      })
      .Case([&](vector::ExtractOp from) {
        return extract(from.getSource(), from.getMixedPosition());
      })
      .Case([&](vector::ExtractStridedSliceOp from) {
        return extract(from.getSource(), getOffsets(from.getOffsets()));
      })
      .Case([&](vector::InsertOp into) {
        return insert(into.getValueToStore(), into.getDest(),
                      into.getMixedPosition());
      })
      .Case([&](vector::InsertStridedSliceOp into) {
        return insert(into.getValueToStore(), into.getDest(),
                      getOffsets(into.getOffsets()));
      })
      .Case([&](vector::FromElementsOp from) {
        return join(from.getType(), from.getElements());
      })
      .Case([&](vector::BitCastOp cast) {
        return join(cast.getType(),
                    bitcastLanes(b, loc, split(cast.getSource()),
                                 type.getElementType()));
      })
      .Case([&](vector::ShuffleOp shuffle) {
        Lanes all = split(shuffle.getV1()), lanes;
        all.append(split(shuffle.getV2()));
        int64_t row = type.getNumElements() / shape[0];
        for (int64_t i : shuffle.getMask())
          llvm::append_range(
              lanes, ArrayRef(all).slice(std::max<int64_t>(i, 0) * row, row));
        return join(shuffle.getType(), lanes);
      })
      .Case([&](vector::InterleaveOp pairs) {
        SmallVector<int64_t> column(getShapeOf(pairs.getLhs()));
        column.push_back(1);
        SmallVector<Value> sides;
        for (Value side : pairs.getOperands())
          sides.push_back(createReshape(b, loc, get(side), column));
        return createReshape(
            b, loc, tensor::ConcatOp::create(b, column.size() - 1, sides),
            shape);
      })
      .Case([&](vector::GatherOp gather) { return buildGather(gather); })
      .Case([&](vector::StepOp) {
        return arith::ConstantOp::create(
            b, b.getIndexTensorAttr(llvm::to_vector(llvm::seq(shape[0]))));
      })
      .Case([&](vector::CreateMaskOp mask) {
        return buildMask(mask.getType(), getAsOpFoldResult(mask.getOperands()));
      })
      .Case([&](vector::ConstantMaskOp mask) {
        ArrayRef<int64_t> sizes = mask.getMaskDimSizes();
        return rank == 0 || llvm::is_contained(sizes, 0)
                   ? buildMask(mask.getType(), getIndices(sizes))
                   : createBoxMask(b, shape, sizes);
      })
      .Default(Value());
}

Value Devectorizer::build(Operation *op, Value mask) {
  auto getMask = [&](Value own) { return own ? get(own) : mask; };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](vector::TransferReadOp read) {
        return readTransfer(b, read, getMask(read.getMask()));
      })
      .Case([&](vector::TransferWriteOp write) {
        return writeTransfer(b, write, get(write.getValueToStore()),
                             getMask(write.getMask()));
      })
      .Case([&](vector::ContractionOp sum) {
        SmallVector<AffineMap> maps = sum.getIndexingMapsArray();
        return reduce(
            {{get(sum.getLhs()), maps[0]}, {get(sum.getRhs()), maps[1]}},
            {get(sum.getAcc()), maps[2]}, sum.getKind(), mask);
      })
      .Case([&](vector::OuterProductOp sum) {
        int64_t rank = sum.getResultVectorType().getRank();
        AffineMap all = identity(rank);
        return reduce({{get(sum.getLhs()), all.getSubMap(0)},
                       {get(sum.getRhs()), all.dropResult(0)}},
                      {sum.getAcc() ? get(sum.getAcc())
                                    : getIdentity(sum.getKind(), sum.getType()),
                       all},
                      sum.getKind(), mask);
      })
      .Case([&](vector::MultiDimReductionOp sum) {
        AffineMap all = identity(sum.getSourceVectorType().getRank());
        return reduce(
            {{get(sum.getSource()), all}},
            {get(sum.getAcc()), all.dropResults(sum.getReductionDims())},
            sum.getKind(), mask);
      })
      .Case([&](vector::ReductionOp sum) {
        int64_t rank = sum.getSourceVectorType().getRank();
        return reduce({{get(sum.getVector()), identity(rank)}},
                      {sum.getAcc() ? get(sum.getAcc())
                                    : getIdentity(sum.getKind(), sum.getType()),
                       AffineMap::get(rank, 0, b.getContext())},
                      sum.getKind(), mask);
      })
      .Case([&](vector::MaskOp masking) {
        Operation *masked = masking.getMaskableOp();
        if (!masked || masking.getPassthru())
          return Value();
        return build(masked, get(masking.getMask()));
      })
      .Default([&](Operation *) {
        if (mask)
          return Value();
        if (isRegisterOp(op))
          return buildRegisterOp(op);
        return op->hasTrait<OpTrait::Elementwise>() ? buildElementwise(op)
                                                    : buildMovement(op);
      });
}

void Devectorizer::standIn(Value vector, Value tensor) {
  auto cast = UnrealizedConversionCastOp::create(b, vector.getType(), tensor);
  vector.replaceAllUsesExcept(cast.getResult(0), cast);
  standIns.push_back(cast);
}

void Devectorizer::retype(Value value) {
  if (!isVector(value))
    return;
  b.setInsertionPointAfterValue(value);
  standIn(value, value);
  value.setType(getTensorType(value.getType()));
}

void Devectorizer::convert(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  if (isCarrier(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (isVector(operand.get()))
        operand.set(get(operand.get()));
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        retype(argument);
    for (Value result : op->getResults())
      retype(result);
    return;
  }
  if (auto lanes = dyn_cast<vector::ToElementsOp>(op)) {
    op->replaceAllUsesWith(split(lanes.getSource()));
    return op->erase();
  }
  if (auto halves = dyn_cast<vector::DeinterleaveOp>(op))
    return convertDeinterleave(halves);
  Value tensor = op->getNumResults() == 1 ? build(op, nullptr) : Value();
  if (!tensor)
    return;
  Value result = op->getResult(0);
  if (isVector(result))
    standIn(result, tensor);
  else if (isa<TensorType>(result.getType()))
    result.replaceAllUsesWith(tensor);
  else
    result.replaceAllUsesWith(
        b.createOrFold<tensor::ExtractOp>(tensor, ValueRange()));
  op->erase();
}

void Devectorizer::finish() {
  for (UnrealizedConversionCastOp cast : standIns) {
    Value vector = cast.getResult(0);
    for (OpOperand &use : llvm::make_early_inc_range(vector.getUses())) {
      b.setLoc(use.getOwner()->getLoc());
      b.setInsertionPoint(use.getOwner());
      use.set(
          vector::FromElementsOp::create(b, vector.getType(), split(vector)));
    }
    cast.erase();
  }
}

bool rvp::devectorize(func::FuncOp function) {
  SmallVector<Operation *> ops;
  llvm::EquivalenceClasses<Operation *> groups;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<linalg::LinalgOp>(op) || op->hasTrait<OpTrait::ConstantLike>())
      return WalkResult::skip();
    if (llvm::any_of(op->getOperands(), isVector) ||
        llvm::any_of(op->getResults(), isVector) ||
        (op == function && llvm::any_of(function.getArguments(), isVector))) {
      ops.push_back(op);
      groups.insert(op);
      for (Value operand : op->getOperands())
        if (isVector(operand) && !matchPattern(operand, m_Constant()))
          groups.unionSets(op, operand.getDefiningOp()
                                   ? operand.getDefiningOp()
                                   : operand.getParentBlock()->getParentOp());
    }
    return isa<vector::MaskOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  DenseSet<Operation *> withRegisters, withMemory;
  for (Operation *op : ops) {
    if (isRegisterOp(op))
      withRegisters.insert(groups.getLeaderValue(op));
    if (isCarrier(op) ||
        isa<VectorTransferOpInterface, vector::MaskOp, vector::GatherOp>(op))
      withMemory.insert(groups.getLeaderValue(op));
  }
  llvm::erase_if(ops, [&](Operation *op) {
    Operation *leader = groups.getLeaderValue(op);
    return withRegisters.contains(leader) && !withMemory.contains(leader);
  });

  Devectorizer devectorizer(function.getContext());
  for (Operation *op : ops)
    devectorizer.convert(op);
  devectorizer.finish();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.front().getTerminator()->getOperandTypes()));
  return !ops.empty();
}
