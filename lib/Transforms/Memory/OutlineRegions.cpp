//===- OutlineRegions.cpp - A function for each region --------------------===//

#include "Describe.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Memory/ArenaPlanner.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_OUTLINEREGIONS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
/// Builds one function that takes the arena.
class ArenaFunction {
public:
  ArenaFunction(func::FuncOp entry, SymbolTable &symbols, Location loc,
                const Twine &name);

  /// Moves `op` from the entry function to the end of this one.
  void append(Operation *op);
  /// Adds the code that gives a state its first value.
  void appendReset(memref::AllocOp state);
  std::string getName() { return function.getName().str(); }

private:
  /// Repeats a constant, buffer, view or address of the entry function here.
  Value import(Value value);

  func::FuncOp entry, function;
  SymbolTable &symbols;
  OpBuilder builder;
  IRMapping imported;
};

struct OutlineRegions : rvp::impl::OutlineRegionsBase<OutlineRegions> {
  void runOnOperation() override;
};
} // namespace

ArenaFunction::ArenaFunction(func::FuncOp entry, SymbolTable &symbols,
                             Location loc, const Twine &name)
    : entry(entry), symbols(symbols), builder(entry) {
  Type arena =
      MemRefType::get({getCount(entry, kArenaBytesAttr)}, builder.getI8Type());
  function = func::FuncOp::create(builder, loc, name.str(),
                                  builder.getFunctionType(arena, {}));
  symbols.insert(function);
  builder.setInsertionPointToEnd(function.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder, loc));
}

Value ArenaFunction::import(Value value) {
  if (value.getParentBlock() != &entry.front() || imported.contains(value))
    return imported.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  Location loc = function.getLoc();
  if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    Value offset =
        arith::ConstantIndexOp::create(builder, loc, getCount(op, kOffsetAttr));
    imported.map(value, memref::ViewOp::create(builder, loc, alloc.getType(),
                                               function.getArgument(0), offset,
                                               ValueRange()));
  } else {
    for (Value operand : op->getOperands())
      import(operand);
    builder.clone(*op, imported)->setLoc(loc);
  }
  return imported.lookup(value);
}

void ArenaFunction::append(Operation *op) {
  op->walk([&](Operation *nested) {
    for (OpOperand &operand : nested->getOpOperands())
      operand.set(import(operand.get()));
  });
  op->moveBefore(function.front().getTerminator());
  op->removeAttr(kRegionAttr);
  op->removeAttr(kLiveBytesAttr);
}

void ArenaFunction::appendReset(memref::AllocOp state) {
  Location loc = function.getLoc();
  auto value = state->getAttrOfType<ElementsAttr>(kStateAttr);
  Value source;
  if (auto splat = dyn_cast<SplatElementsAttr>(value)) {
    source = arith::ConstantOp::create(builder, loc,
                                       splat.getSplatValue<TypedAttr>());
  } else {
    OpBuilder outside(function);
    auto global = memref::GlobalOp::create(
        outside, loc, "initial_state", outside.getStringAttr("private"),
        state.getType(), value, /*constant=*/true, /*alignment=*/nullptr);
    source = memref::GetGlobalOp::create(builder, loc, state.getType(),
                                         symbols.insert(global));
  }
  createCopy(builder, loc, source, import(state));
}

void OutlineRegions::runOnOperation() {
  ModuleOp module = getOperation();
  func::FuncOp entry = getEntryFunction(module);
  if (!entry)
    return signalPassFailure();
  if (!entry->hasAttr(kArenaBytesAttr)) {
    emitError(entry.getLoc(), "expected rvp-plan-arena to have run");
    return signalPassFailure();
  }

  CodegenOptions options = getCodegenOptions(module);
  ProgramInfo program;
  program.march = options.target.getISAString();
  program.mcpu = options.target.cpu;
  program.mabi = options.target.abi;
  program.packed = options.packed;
  program.preservesInputs = options.preserveInputs;
  program.arenaBytes = getCount(entry, kArenaBytesAttr);
  program.arenaAlign = kArenaAlignment;
  program.stateBytes = getCount(entry, kStateBytesAttr);
  program.inputs = describeTensors(entry, kInputsAttr, kInputAttr);
  program.outputs = describeTensors(entry, kOutputsAttr, kOutputAttr);

  markFlippedCopies(entry);
  SymbolTable symbols(module);
  SmallVector<RegionOps> regions = getRegions(entry);
  program.regions = describeRegions(entry, regions, options.target.xlen);
  for (auto [index, ops, region] : llvm::enumerate(regions, program.regions)) {
    ArenaFunction function(entry, symbols, ops.back()->getLoc(),
                           "region" + Twine(index));
    for (Operation *op : ops)
      function.append(op);
    region.function = function.getName();
  }
  if (program.stateBytes != 0) {
    ArenaFunction reset(entry, symbols, entry.getLoc(), "reset_state");
    for (auto alloc : entry.getOps<memref::AllocOp>())
      if (alloc->hasAttr(kStateAttr))
        reset.appendReset(alloc);
    program.resetFunction = reset.getName();
  }
  symbols.erase(entry);
  setProgramInfo(module, program);
}
