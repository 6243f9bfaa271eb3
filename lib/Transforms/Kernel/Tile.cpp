//===- Tile.cpp - Register tiles as kernels -------------------------------===//

#include "KernelBuilder.h"
#include "ModuleSymbols.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Transforms/Kernel/Passes.h"

#include <map>

namespace rvp {
#define GEN_PASS_DEF_TILE
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
class Tiler {
public:
  explicit Tiler(ModuleOp module)
      : symbols(module), options(getCodegenOptions(module)) {}

  /// Inserts the ops that do the work of `op` before it.
  LogicalResult rewrite(ConvOp op);

private:
  /// `places` are the fields of `arguments` that its own arguments go to.
  func::FuncOp getKernel(ConvOp op, const ConvProblem &problem,
                         const TilePlan &plan, const TileProgram &program,
                         ArrayRef<Value *> places, KernelArguments &arguments);
  /// Returns the bytes to the element that `map` gives for all zeros.
  int64_t getOrigin(TypedValue<ShapedType> buffer, AffineMap map) const {
    int64_t offset = 0;
    getByteStrides(map, buffer.getType(), Layout::of(buffer, options.target),
                   &offset);
    return offset;
  }

  ModuleSymbols symbols;
  CodegenOptions options;
  /// Layers of one shape share a kernel if their epilogues are the same too.
  std::map<std::vector<int64_t>, SmallVector<std::pair<ConvOp, func::FuncOp>>>
      kernels;
};
} // namespace

func::FuncOp Tiler::getKernel(ConvOp op, const ConvProblem &problem,
                              const TilePlan &plan, const TileProgram &program,
                              ArrayRef<Value *> places,
                              KernelArguments &arguments) {
  std::vector<int64_t> key = problem.getKey();
  llvm::append_range(key, plan.getKey());
  llvm::append_range(key, program.arithmetic.constants);
  llvm::append_values(key, op.getInputUnsigned(), op.getFilterUnsigned(),
                      problem.inputBytes == 2 && hasBoundedSums(op));
  auto &candidates = kernels[key];
  for (auto [other, kernel] : candidates)
    if (OperationEquivalence::isRegionEquivalentTo(
            &op.getEpilogue(), &other.getEpilogue(),
            OperationEquivalence::IgnoreLocations))
      return kernel;
  func::FuncOp kernel = symbols.createKernel(
      "kernel", places.size(),
      [&](ImplicitLocOpBuilder &builder, ValueRange args) {
        for (auto [place, argument] : llvm::zip_equal(places, args))
          *place = argument;
        buildKernel(builder, op, problem, program, arguments);
      });
  candidates.push_back({op, kernel});
  return kernel;
}

/// Returns the parameters of `op`, and then each JoinParameter.
static ArrayAttr addJoinParameters(ConvOp op) {
  SmallVector<int64_t> offsets = getChannelValues(op.getParameters()[1]);
  std::array<SmallVector<int64_t>, 3> values;
  for (auto [channel, own] : llvm::enumerate(offsets)) {
    values[kSameOffsets].push_back((own & 0xffff) + own * 0x10000);
    values[kOtherOffsets].push_back(
        (own & 0xffff) +
        offsets[std::min(channel + 2, offsets.size() - 1)] * 0x10000);
    values[kByteFactor].push_back(256);
  }
  SmallVector<Attribute> parameters(op.getParameters().getValue());
  for (ArrayRef<int64_t> each : values)
    parameters.push_back(getChannelAttr(op.getBias().getElementType(), each));
  return ArrayAttr::get(op.getContext(), parameters);
}

/// Returns the buffer of the constants of `op`, in `layout`.
static Value createWeights(ImplicitLocOpBuilder &builder, ConvOp op,
                           const WeightLayout &layout) {
  auto type = MemRefType::get({layout.getBytes()}, builder.getI8Type());
  WeightLayoutAttr attr = layout.toAttribute(op.getContext());
  auto isByChannel = [](const WeightTable &table) {
    return llvm::any_of(table.slots, [](const WeightSlot &slot) {
      return slot.kind == SlotKind::Bias;
    });
  };
  // Weights alone are the same op in every layer that has them.
  if (llvm::none_of(layout.tables, isByChannel))
    return PackedWeightsOp::create(
        builder, type, *op.getWeights(), attr,
        cast<DenseIntElementsAttr>(builder.getZeroAttr(op.getBias().getType())),
        builder.getArrayAttr({}), int64_t(0), op.getFilterZeroPoint());
  if (!op.getFilter())
    return PackedWeightsOp::create(
        builder, type, *op.getWeights(), attr, op.getBias(),
        op.getPlan()->getJoinResults() ? addJoinParameters(op)
                                       : op.getParameters(),
        op.getInputZeroPoint(), op.getFilterZeroPoint());
  Value buffer = memref::AllocOp::create(builder, type);
  PackFilterOp::create(builder, op.getFilter(), buffer, *op.getFilterMap(),
                       op.getFilterUnsigned(), attr, op.getBias(),
                       op.getParameters(), op.getInputZeroPoint(),
                       op.getFilterZeroPoint());
  return buffer;
}

LogicalResult Tiler::rewrite(ConvOp op) {
  if (!op.getPlan() || !op.hasPureBufferSemantics())
    return op.emitOpError(
        "needs buffers and the plan that rvp-plan-tiles records");
  for (Type type : op->getOperandTypes())
    if (!ShapedType::isStaticShape(
            cast<MemRefType>(type).getStridesAndOffset().first))
      return op.emitOpError("needs static strides, but got ") << type;
  TilePlan plan = TilePlan::get(op.getPlanAttr());
  Layout input = Layout::of(op.getInput(), options.target);
  input.hasSlack = op.getInputHasSlack();
  ConvProblem problem = withLayouts(
      describeConv(op, options), op, input,
      Layout::of(op.getOutput(), options.target),
      op.getSide() ? Layout::of(op.getSide(), options.target) : Layout());
  std::optional<TileProgram> program = buildTileProgram(problem, plan);
  if (!program)
    return op.emitOpError() << "cannot be tiled as " << plan.describe()
                            << ": it takes too many registers or too much "
                               "code, or its loads are not aligned";

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  KernelArguments arguments;
  SmallVector<Value *> places;
  SmallVector<Value> buffers;
  SmallVector<int64_t> offsets;
  auto pass = [&](Value &place, Value buffer, int64_t offset = 0) {
    places.push_back(&place);
    buffers.push_back(buffer);
    offsets.push_back(offset);
  };
  pass(arguments.pointers[kInput], op.getInput(),
       getOrigin(op.getInput(), op.getInputMap()));
  for (auto [layout, id] :
       llvm::zip(getWeightLayouts(problem, *program),
                 std::array{plan.narrow ? kStored : kConstants, kChannels}))
    pass(arguments.pointers[id], createWeights(builder, op, layout));
  if (op.getSide())
    pass(arguments.pointers[kSide], op.getSide(),
         getOrigin(op.getSide(), *op.getSideMap()));
  for (LookupOp lookup : op.getBody()->getOps<LookupOp>())
    pass(arguments.lookup,
         symbols.createConstant(builder, "table",
                                cast<DenseElementsAttr>(lookup.getTable())),
         -lookup.getFirst());
  size_t numReads = buffers.size();
  pass(arguments.pointers[kOutput], op.getOutput(),
       getOrigin(op.getOutput(), op.getOutputMap()));
  if (plan.narrow) {
    Value scratch = memref::AllocOp::create(
        builder, MemRefType::get({program->scratchBytes}, builder.getI8Type()));
    pass(arguments.pointers[kConstants], scratch);
    pass(arguments.scratch, scratch);
  }

  StringRef reason;
  if (options.packed && !plan.packed)
    reason = problem.packed ? "too few products lie side by side to fill a word"
                            : "P has no dot product for these operands";
  // A plain sum multiplies nothing.
  bool isSum = problem.scalar.constants == SmallVector<int64_t, 2>{1};
  auto work = WorkAttr::get(op.getContext(), isSum ? 0 : problem.getMacs(),
                            /*runs=*/1, plan.describe(), reason);
  func::FuncOp kernel =
      getKernel(op, problem, plan, *program, places, arguments);
  auto launch = LaunchOp::create(
      builder, kernel.getName(), ArrayRef(buffers).take_front(numReads),
      ArrayRef(buffers).drop_front(numReads), offsets, work);
  if (hasFlag(op, Flag::Flipped))
    setFlag(launch, Flag::Flipped);
  return success();
}

namespace {
struct Tile : rvp::impl::TileBase<Tile> {
  void runOnOperation() override {
    SmallVector<ConvOp> ops;
    getOperation().walk([&](ConvOp op) { ops.push_back(op); });
    Tiler tiler(getOperation());
    for (ConvOp op : ops)
      if (failed(tiler.rewrite(op)))
        return signalPassFailure();
    for (ConvOp op : ops)
      op.erase();
  }
};
} // namespace
