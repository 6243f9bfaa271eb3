//===- VectorizeContractions.cpp - Register tiles as kernels --------------===//

#include "KernelBuilder.h"
#include "WeightPacking.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Transforms/Contraction/Passes.h"

#include <map>

namespace rvp {
#define GEN_PASS_DEF_VECTORIZECONTRACTIONS
#include "rvp/Transforms/Contraction/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
class Vectorizer {
public:
  explicit Vectorizer(ModuleOp module)
      : symbols(module), options(getCodegenOptions(module)) {}

  /// Inserts the calls that do the work of `op` before it.
  LogicalResult rewrite(ConvOp op);

private:
  using BodyFn = function_ref<void(ImplicitLocOpBuilder &, ValueRange)>;

  func::FuncOp createKernel(StringRef name, ValueRange arguments, BodyFn body);
  func::FuncOp getKernel(ConvOp op, const ConvProblem &problem,
                         const TilePlan &plan, const TileProgram &program,
                         ValueRange arguments);
  Value getConstant(ImplicitLocOpBuilder &builder, StringRef name,
                    ArrayRef<char> bytes);
  Value packFilter(ImplicitLocOpBuilder &builder, ConvOp op,
                   const ConvProblem &problem, const TileProgram &program);
  std::string getName(StringRef stem) {
    return (stem + "_" + Twine(counts[stem]++)).str();
  }

  SymbolTable symbols;
  CodegenOptions options;
  llvm::StringMap<unsigned> counts;
  /// Layers of one shape share a kernel if their epilogues are the same too.
  std::map<std::vector<int64_t>, SmallVector<std::pair<ConvOp, func::FuncOp>>>
      kernels;
};
} // namespace

static Value getAddress(ImplicitLocOpBuilder &builder, Value buffer) {
  return AddressOp::create(builder, builder.getType<PointerType>(), buffer);
}

/// Returns the address of the element that `map` gives for all zeros.
static Value getOrigin(ImplicitLocOpBuilder &builder,
                       TypedValue<ShapedType> buffer, AffineMap map) {
  int64_t offset = 0;
  getByteStrides(map, buffer.getType(), Layout::of(buffer), &offset);
  Value address = getAddress(builder, buffer);
  return builder.createOrFold<AdvanceOp>(address.getType(), address, offset);
}

func::FuncOp Vectorizer::createKernel(StringRef name, ValueRange arguments,
                                      BodyFn body) {
  MLIRContext *context = symbols.getOp()->getContext();
  ImplicitLocOpBuilder builder(UnknownLoc::get(context), context);
  auto kernel = func::FuncOp::create(builder, getName(name),
                                     builder.getFunctionType(arguments, {}));
  kernel.setPrivate();
  kernel->setAttr(kKernelAttr, builder.getUnitAttr());
  symbols.insert(kernel);
  builder.setInsertionPointToStart(kernel.addEntryBlock());
  body(builder, kernel.getArguments());
  func::ReturnOp::create(builder);
  return kernel;
}

func::FuncOp Vectorizer::getKernel(ConvOp op, const ConvProblem &problem,
                                   const TilePlan &plan,
                                   const TileProgram &program,
                                   ValueRange arguments) {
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
  func::FuncOp kernel = createKernel(
      "kernel", arguments, [&](ImplicitLocOpBuilder &builder, ValueRange args) {
        buildKernel(builder, op, problem, program, args);
      });
  candidates.push_back({op, kernel});
  return kernel;
}

Value Vectorizer::getConstant(ImplicitLocOpBuilder &builder, StringRef name,
                              ArrayRef<char> bytes) {
  auto type = MemRefType::get({int64_t(bytes.size())}, builder.getI8Type());
  auto value = DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(type.getShape(), type.getElementType()), bytes);
  OpBuilder detached(builder.getContext());
  auto global =
      memref::GlobalOp::create(detached, builder.getLoc(), getName(name),
                               builder.getStringAttr("private"), type, value,
                               /*constant=*/true, builder.getI64IntegerAttr(8));
  StringAttr symbol = symbols.insert(global);
  return getAddress(
      builder, memref::GetGlobalOp::create(builder, type, symbol.getValue()));
}

Value Vectorizer::packFilter(ImplicitLocOpBuilder &builder, ConvOp op,
                             const ConvProblem &problem,
                             const TileProgram &program) {
  Value buffer = memref::AllocOp::create(
      builder, MemRefType::get({program.constantBytes}, builder.getI8Type()));
  SmallVector<Value> arguments{getAddress(builder, op.getFilter()),
                               getAddress(builder, buffer)};
  func::FuncOp kernel = createKernel(
      "pack", arguments, [&](ImplicitLocOpBuilder &inner, ValueRange args) {
        buildFilterPacking(inner, op, problem, program, args[0], args[1]);
      });
  func::CallOp::create(builder, kernel, arguments);
  return getAddress(builder, buffer);
}

LogicalResult Vectorizer::rewrite(ConvOp op) {
  std::optional<TilePlan> plan =
      TilePlan::fromAttribute(op->getAttr(kPlanAttr));
  if (!plan || !op.hasPureBufferSemantics())
    return op.emitOpError("needs buffers and the plan that rvp-tile records");
  Layout input = Layout::of(op.getInput());
  input.hasSlack = op->hasAttr(kSlackAttr);
  ConvProblem problem = withLayouts(describeConv(op, options), op, input,
                                    Layout::of(op.getOutput()));
  std::optional<TileProgram> program = buildTileProgram(problem, *plan);
  if (!program)
    return op.emitOpError() << "cannot be tiled as " << plan->describe()
                            << ": it takes too many registers or too much "
                               "code, or its loads are not aligned";

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value pools =
      problem.isDynamic
          ? packFilter(builder, op, problem, *program)
          : getConstant(builder, "weights", packWeights(op, problem, *program));
  SmallVector<Value> arguments{
      getOrigin(builder, op.getInput(), op.getInputMap()),
      getOrigin(builder, op.getOutput(), op.getOutputMap()), pools};
  for (LookupOp lookup : op.getBody()->getOps<LookupOp>()) {
    SmallVector<char> table(
        llvm::map_range(getChannelValues(lookup.getTable()),
                        [](int64_t entry) { return char(entry); }));
    arguments.push_back(getConstant(builder, "table", table));
  }
  auto call = func::CallOp::create(
      builder, getKernel(op, problem, *plan, *program, arguments), arguments);

  // A plain sum multiplies nothing.
  bool isSum = problem.scalar.constants == SmallVector<int64_t, 2>{1};
  call->setAttr(kMacsAttr,
                builder.getI64IntegerAttr(isSum ? 0 : problem.getMacs()));
  call->setAttr(kTileAttr, builder.getStringAttr(plan->describe()));
  if (!problem.isDynamic)
    call->setAttr(kWeightBytesAttr,
                  builder.getI64IntegerAttr(program->constantBytes));
  if (Attribute flipped = op->getAttr(kFlippedAttr))
    call->setAttr(kFlippedAttr, flipped);
  if (options.packed && !plan->packed)
    call->setAttr(kReasonAttr,
                  builder.getStringAttr(
                      problem.packed
                          ? "too few products lie side by side to fill a word"
                          : "P has no dot product for these operands"));
  return success();
}

namespace {
struct VectorizeContractions
    : rvp::impl::VectorizeContractionsBase<VectorizeContractions> {
  void runOnOperation() override {
    SmallVector<ConvOp> ops;
    getOperation().walk([&](ConvOp op) { ops.push_back(op); });
    Vectorizer vectorizer(getOperation());
    for (ConvOp op : ops)
      if (failed(vectorizer.rewrite(op)))
        return signalPassFailure();
    for (ConvOp op : ops)
      op.erase();
  }
};
} // namespace
