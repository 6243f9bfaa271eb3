//===- KernelBuilder.cpp - A tile program as IR ---------------------------===//

#include "KernelBuilder.h"

#include "Expansion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace rvp;

static Value extend(ImplicitLocOpBuilder &builder, Value value, Type type,
                    bool isUnsigned) {
  if (value.getType() == type)
    return value;
  if (isUnsigned)
    return arith::ExtUIOp::create(builder, type, value);
  return arith::ExtSIOp::create(builder, type, value);
}

Value rvp::buildDot(ImplicitLocOpBuilder &builder, Value acc, Value lhs,
                    bool lhsUnsigned, Value rhs, bool rhsUnsigned) {
  Type wide = cast<VectorType>(lhs.getType()).clone(builder.getI32Type());
  lhs = extend(builder, lhs, wide, lhsUnsigned);
  rhs = extend(builder, rhs, wide, rhsUnsigned);
  AffineExpr lane = builder.getAffineDimExpr(0),
             k = builder.getAffineDimExpr(1);
  return vector::ContractionOp::create(
      builder, lhs, rhs, acc,
      ArrayRef<ArrayRef<AffineExpr>>{{lane, k}, {lane, k}, {lane}},
      ArrayRef{vector::IteratorType::parallel,
               vector::IteratorType::reduction});
}

namespace {
class KernelBuilder {
public:
  KernelBuilder(ImplicitLocOpBuilder &builder, ConvOp op,
                const ConvProblem &problem, const TileProgram &program,
                const KernelArguments &arguments)
      : builder(builder), op(op), problem(problem), program(program),
        arithmetic(program.arithmetic), registerStage(getRegisterStage(op)),
        isBounded(arithmetic.elements == 2 &&
                  (problem.isWide || hasBoundedSums(op))),
        arguments(arguments), pointers(arguments.pointers),
        variables(program.numVariables) {
    sumType = builder.getI32Type();
    wordType = op.getInput().getType().getElementType();
    if (arithmetic.isPacked) {
      sumType = VectorType::get({arithmetic.lanes}, sumType);
      wordType =
          VectorType::get({arithmetic.lanes, arithmetic.elements}, wordType);
    }
  }

  void build(const Nest &nest, const WeightTable &table);

private:
  void buildBody(const Nest &nest, const WeightTable &table);
  void buildStep(const TileOp &step, const WeightTable &table);
  Value load(const TileOp &step, Type type) {
    int64_t start = step.pointer == kInput ? problem.inputAlignment : 0;
    return LoadOp::create(builder, type, pointers[step.pointer],
                          step.address - start,
                          /*ordered=*/true);
  }
  Value getLane(Value sums, int64_t lane) {
    if (!isa<VectorType>(sums.getType()))
      return sums;
    return vector::ExtractOp::create(builder, sums, lane);
  }
  Value loadSlot(const TileOp &step, const WeightSlot &slot);
  Value accumulate(const TileOp &step);
  IRMapping mapParameters(const EpilogueStage &stage, const TileOp &step);
  Value rescale(const TileOp &step);
  void store(const TileOp &step);

  ImplicitLocOpBuilder &builder;
  ConvOp op;
  const ConvProblem &problem;
  const TileProgram &program;
  const Arithmetic &arithmetic;
  SmallVector<Operation *> registerStage;
  bool isBounded;
  Type sumType, wordType;
  const KernelArguments &arguments;
  /// Where they stand in the innermost open loop.
  std::array<Value, kNumPointers> pointers;
  std::vector<Value> variables;
};
} // namespace

Value KernelBuilder::loadSlot(const TileOp &step, const WeightSlot &slot) {
  Type scalar = builder.getIntegerType(8 * slot.laneBytes);
  if (slot.kind == SlotKind::Bias)
    return load(step, problem.isWide ? scalar : sumType);
  if (slot.kind == SlotKind::Parameter) {
    if (slot.index >= int64_t(op.getParameters().size()))
      return load(step, scalar);
    Value argument = op.getBody()->getArgument(slot.index + 1);
    bool inLanes = llvm::is_contained(registerStage, *argument.user_begin());
    return load(step, inLanes ? sumType : scalar);
  }
  if (arithmetic.isPacked)
    return load(step, wordType);
  return extend(builder, load(step, scalar), sumType, false);
}

Value KernelBuilder::accumulate(const TileOp &step) {
  Value acc = variables[step.operands[0]];
  Value term = variables[step.operands[1]];
  if (!arithmetic.isPacked) {
    if (step.operands.size() == 3)
      term = arith::MulIOp::create(builder, term, variables[step.operands[2]]);
    return arith::AddIOp::create(builder, acc, term);
  }
  // Only bytes that were packed at run time can be unsigned.
  bool weightsUnsigned = problem.isDynamic && op.getFilterUnsigned() &&
                         arithmetic.weightBytes == 1 && !step.byConstant;
  Value sums = buildDot(builder, acc, variables[step.operands[2]],
                        weightsUnsigned, term, op.getInputUnsigned());
  if (isBounded)
    setFlag(sums.getDefiningOp(), Flag::Bounded);
  return sums;
}

IRMapping KernelBuilder::mapParameters(const EpilogueStage &stage,
                                       const TileOp &step) {
  IRMapping mapping;
  for (auto [parameter, operand] :
       llvm::zip_equal(stage.parameters, llvm::drop_begin(step.operands)))
    mapping.map(op.getBody()->getArgument(parameter.index + 1),
                variables[operand]);
  return mapping;
}

Value KernelBuilder::rescale(const TileOp &step) {
  IRMapping mapping = mapParameters(problem.registerStage, step);
  Value result = variables[step.operands.front()];
  mapping.map(op.getBody()->getArgument(0), result);
  for (Operation *inner : registerStage) {
    result = builder.clone(*inner, mapping)->getResult(0);
    result.setType(sumType);
  }
  return result;
}

void KernelBuilder::store(const TileOp &step) {
  IRMapping mapping = mapParameters(problem.laneStage, step);
  Value source = op.getBody()->getArgument(0);
  if (!registerStage.empty())
    source = registerStage.back()->getResult(0);
  mapping.map(source, getLane(variables[step.operands.front()], step.lane));
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (auto lookup = dyn_cast<LookupOp>(inner)) {
      Value entries = arguments.lookup;
      Value entry = IndexOp::create(builder, entries.getType(), entries,
                                    mapping.lookup(lookup.getIndex()));
      mapping.map(lookup.getResult(),
                  LoadOp::create(builder, lookup.getType(), entry, 0, true)
                      .getResult());
    } else if (!llvm::is_contained(registerStage, &inner)) {
      builder.clone(inner, mapping);
    }
  }
  Value result = mapping.lookup(op.getBody()->getTerminator()->getOperand(0));
  StoreOp::create(builder, result, pointers[kOutput], step.address,
                  /*ordered=*/true);
}

void KernelBuilder::buildStep(const TileOp &step, const WeightTable &table) {
  auto operand = [&](unsigned i) { return variables[step.operands[i]]; };
  Value result;
  switch (step.kind) {
  case TileOp::LoadInput:
    result = load(step, wordType);
    if (!arithmetic.isPacked)
      result = extend(builder, result, sumType, op.getInputUnsigned());
    break;
  case TileOp::LoadSlot:
    result = loadSlot(step, table.slots[step.slot]);
    break;
  case TileOp::LoadSide:
    result = load(step, builder.getIntegerType(8 * problem.sideBytes));
    if (step.lane && result.getType() != sumType)
      result = vector::BroadcastOp::create(builder, sumType, result);
    break;
  case TileOp::CopyPair: {
    auto copy =
        CopyPairOp::create(builder, sumType, sumType, operand(0), operand(1));
    result = copy.getFirstCopy();
    variables[step.result + 1] = copy.getSecondCopy();
    break;
  }
  case TileOp::RescalePair: {
    auto word = [&](unsigned i) { return getLane(operand(i), 0); };
    Value high = MulHOp::create(builder, word(2), word(3));
    high = arith::ShLIOp::create(builder, high,
                                 arith::ConstantIntOp::create(builder, 16, 32));
    result = ClipHalvesOp::create(
        builder, builder.getI32Type(),
        MulHAddOp::create(builder, high, word(0), word(1)), operand(4));
    break;
  }
  case TileOp::RescaleOnto: {
    Operation *clip = builder.clone(*registerStage.back());
    builder.setInsertionPoint(clip);
    clip->setOperand(
        0, MulHAddOp::create(builder, operand(2), operand(0), operand(1)));
    builder.setInsertionPointAfter(clip);
    result = clip->getResult(0);
    result.setType(sumType);
    break;
  }
  case TileOp::StoreWord:
    StoreOp::create(
        builder, MulAddOp::create(builder, operand(0), operand(1), operand(2)),
        pointers[kOutput], step.address, /*ordered=*/true);
    return;
  case TileOp::Expand:
    return buildExpansion(builder, program.weightTables[step.slot],
                          program.storage, arithmetic.isPacked,
                          AdvanceOp::create(builder,
                                            pointers[kStored].getType(),
                                            pointers[kStored], step.address),
                          arguments.scratch);
  case TileOp::Combine:
    result = CombineOp::create(builder, step.width, operand(0), step.lowHalf,
                               operand(1), step.highHalf);
    break;
  case TileOp::Clear:
    result = arith::ConstantOp::create(builder, builder.getZeroAttr(sumType));
    break;
  case TileOp::Accumulate:
    result = accumulate(step);
    break;
  case TileOp::Widen:
    result =
        arith::AddIOp::create(builder, operand(0),
                              extend(builder, getLane(operand(1), step.lane),
                                     builder.getI64Type(), false));
    break;
  case TileOp::Rescale:
    result = rescale(step);
    break;
  case TileOp::Store:
    return store(step);
  }
  variables[step.result] = result;
}

void KernelBuilder::buildBody(const Nest &nest, const WeightTable &table) {
  for (const TileOp &step : nest.steps)
    buildStep(step, table);
  for (const Nest &child : nest.children)
    build(child, table);
}

void KernelBuilder::build(const Nest &nest, const WeightTable &table) {
  if (nest.trips == 1)
    return buildBody(nest, table);

  auto getCarried = [&] {
    return llvm::map_to_vector(nest.carried,
                               [&](int32_t id) { return variables[id]; });
  };
  SmallVector<Value *> moving;
  SmallVector<Value> state;
  SmallVector<int64_t> steps;
  for (auto [pointer, stride] : llvm::zip_equal(pointers, nest.strides)) {
    if (!pointer)
      continue;
    moving.push_back(&pointer);
    state.push_back(pointer);
    steps.push_back(stride);
  }
  auto setCarried = [&](ValueRange values) {
    for (auto [id, value] :
         llvm::zip_equal(nest.carried, values.drop_front(steps.size())))
      variables[id] = value;
  };

  std::array<Value, kNumPointers> outside = pointers;
  llvm::append_range(state, getCarried());
  ValueRange operands = state;
  auto loop = LoopOp::create(builder, operands.getTypes(), nest.trips,
                             operands.take_front(steps.size()), steps,
                             operands.drop_front(steps.size()));
  Block *body = builder.createBlock(
      &loop.getRegion(), {}, operands.getTypes(),
      SmallVector<Location>(state.size(), builder.getLoc()));
  for (auto [pointer, argument] : llvm::zip(moving, body->getArguments()))
    *pointer = argument;
  setCarried(body->getArguments());
  buildBody(nest, table);
  YieldOp::create(builder, getCarried());
  builder.setInsertionPointAfter(loop);
  pointers = outside;
  setCarried(loop.getResults());
}

void rvp::buildKernel(ImplicitLocOpBuilder &builder, ConvOp op,
                      const ConvProblem &problem, const TileProgram &program,
                      const KernelArguments &arguments) {
  KernelBuilder kernel(builder, op, problem, program, arguments);
  for (auto [nest, table] : llvm::zip_equal(program.nests, program.tables))
    kernel.build(nest, table);
}
