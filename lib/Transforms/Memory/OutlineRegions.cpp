//===- OutlineRegions.cpp - A function and a marker for each layer --------===//

#include "Describe.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace rvp {
#define GEN_PASS_DEF_OUTLINEREGIONS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Counters and conditions are cheaper than a call, and stay between regions.
static bool isBookkeeping(Operation *op) {
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  return isa<memref::LoadOp>(op) ||
         (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
          llvm::all_of(op->getOperandTypes(), isInteger) &&
          llvm::all_of(op->getResultTypes(), isInteger));
}

namespace {

/// Moves ops into a new function of the arena and of the scalars that they
/// need, and calls that in their place.
class Outliner {
public:
  Outliner(func::FuncOp entry, SymbolTable &symbols, Location loc,
           const Twine &name)
      : builder(loc, entry), operands{entry.getArgument(0)} {
    function = func::FuncOp::create(
        builder, name.str(),
        builder.getFunctionType(operands.front().getType(), {}));
    function.setPrivate();
    symbols.insert(function);
    builder.setInsertionPointToEnd(function.addEntryBlock());
    imported.map(operands.front(), function.getArgument(0));
  }

  func::CallOp outline(ArrayRef<Operation *> ops);

  func::FuncOp function;

private:
  /// Repeats a constant or a view here, or takes a scalar as an argument.
  Value import(Value value);

  ImplicitLocOpBuilder builder;
  SmallVector<Value> operands;
  IRMapping imported;
};

/// Ops that become one call, and the run whose result it leaves.
struct Call {
  LayerOp layer;
  SmallVector<Operation *> ops;
  const LayerRun *main = nullptr;
  int64_t liveBytes = 0;
};

struct OutlineRegions : rvp::impl::OutlineRegionsBase<OutlineRegions> {
  void runOnOperation() override;
};

} // namespace

Value Outliner::import(Value value) {
  if (imported.contains(value) ||
      function.getBody().isAncestor(value.getParentRegion()))
    return imported.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (op && isFree(op)) {
    for (Value operand : op->getOperands())
      import(operand);
    builder.clone(*op, imported)->setLoc(builder.getLoc());
  } else {
    operands.push_back(value);
    imported.map(value,
                 function.front().addArgument(value.getType(), value.getLoc()));
  }
  return imported.lookup(value);
}

func::CallOp Outliner::outline(ArrayRef<Operation *> ops) {
  // The call goes where the first op is, since views after that one may need
  // its results.
  Block *block = ops.front()->getBlock();
  Operation *before = ops.front()->getPrevNode();
  for (Operation *op : ops) {
    op->moveBefore(&function.front(), function.front().end());
    builder.setInsertionPoint(op);
    op->walk([&](Operation *nested) {
      for (OpOperand &operand : nested->getOpOperands())
        operand.set(import(operand.get()));
    });
  }

  auto isOutside = [&](OpOperand &use) {
    return !function->isAncestor(use.getOwner());
  };
  SmallVector<Value> results;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  builder.setInsertionPointToEnd(&function.front());
  func::ReturnOp::create(builder, results);
  function.setFunctionType(
      builder.getFunctionType(ValueRange(operands), ValueRange(results)));

  builder.setInsertionPoint(block, before ? std::next(before->getIterator())
                                          : block->begin());
  auto call = func::CallOp::create(builder, function, operands);
  for (auto [inside, outside] : llvm::zip_equal(results, call.getResults()))
    inside.replaceUsesWithIf(outside, isOutside);
  return call;
}

/// Joins the runs of one layer that have no other work between them.
static SmallVector<Call> formCalls(ArrayRef<LayerRun> runs) {
  SmallVector<Call> calls;
  auto continuesLast = [&](LayerOp layer, Operation *first) {
    if (calls.empty() || !layer || !calls.back().layer ||
        calls.back().layer.getId() != layer.getId())
      return false;
    Operation *op = calls.back().ops.back()->getNextNode();
    while (op && (isFree(op) || isa<LayerOp>(op)))
      op = op->getNextNode();
    return op == first;
  };
  for (const LayerRun &run : runs) {
    if (llvm::all_of(run.ops, isBookkeeping))
      continue;
    LayerOp layer = run.layer;
    if (!continuesLast(layer, run.ops.front()))
      calls.push_back({layer, {}});
    Call &call = calls.back();
    llvm::append_range(call.ops, run.ops);
    if (!call.main || (layer && !layer.getPartial()))
      call.main = &run;
    if (layer)
      call.liveBytes =
          std::max<int64_t>(call.liveBytes, layer.getLiveBytes().value_or(0));
  }
  return calls;
}

/// Returns, by a layer's id, the operators of the layers fused into it.
static DenseMap<uint64_t, SmallVector<StringRef>>
listFusedOperators(func::FuncOp entry) {
  std::map<uint64_t, LayerOp> fused;
  entry.walk([&](LayerOp layer) {
    if (layer.getInto())
      fused.try_emplace(layer.getId(), layer);
  });
  DenseMap<uint64_t, SmallVector<StringRef>> operators;
  for (auto [id, layer] : fused) {
    SmallVector<StringRef> own = operators.lookup(id);
    own.push_back(layer.getKind());
    llvm::append_range(operators[*layer.getInto()], own);
  }
  return operators;
}

/// Whether a simulator that stops after `call` finds the layer's result.
static bool leavesResult(const Call &call) {
  LayerOp layer = call.main->layer;
  Operation *main = call.main->getMainOp();
  if (!layer || layer.getPartial() || layer.getInto() || !main ||
      !isa<func::FuncOp, BandsOp>(layer->getParentOp()) ||
      (isa<BandsOp>(main->getParentOp()) &&
       main->getBlock() != layer->getBlock()))
    return false;
  // Where nothing needs the result, what is left only updates the state.
  Value result = getRootBuffer(getResultBuffer(main));
  if (Operation *view = result.getDefiningOp())
    if (auto port = getAnnotation<PortAttr>(view);
        port && port.getRole() == Role::Output)
      return true;
  return llvm::any_of(getAccesses(result), [&](OpOperand *access) {
    LayerOp reader = findLayer(access->getOwner());
    return reader && reader.getId() != layer.getId();
  });
}

void OutlineRegions::runOnOperation() {
  ModuleOp module = getOperation();
  func::FuncOp entry = getEntryFunction(module);
  if (!entry)
    return signalPassFailure();
  std::optional<ProgramInfo> program = getProgramInfo(module);
  if (!program || entry.getNumArguments() != 1) {
    emitError(entry.getLoc(), "expected rvp-plan-arena to have run");
    return signalPassFailure();
  }
  unsigned xlen = getCodegenOptions(module).target.xlen;
  markFlippedCopies(entry);
  SmallVector<LayerRun> runs = getLayerRuns(entry);
  auto fusedOperators = listFusedOperators(entry);

  SymbolTable symbols(module);
  std::map<int64_t, int64_t> regionOf;
  std::map<int64_t, DenseSet<Attribute>> weights;
  for (Call &call : formCalls(runs)) {
    LayerOp layer = call.layer;
    auto [known, isNew] = regionOf.try_emplace(layer ? layer.getId() : -1,
                                               program->regions.size());
    if (isNew) {
      RegionInfo &region = program->regions.emplace_back();
      SmallVector<StringRef> operators =
          fusedOperators.lookup(layer ? layer.getId() : INT64_MAX);
      operators.push_back(layer ? layer.getKind() : "copy");
      region.name = layer ? layer.getName() : "copy_0";
      region.op = llvm::join(operators, "+");
    }
    RegionInfo &region = program->regions[known->second];
    MarkerInfo &marker = program->markers.emplace_back();
    marker.region = known->second;
    marker.macs = countMacs(call.ops);
    if (leavesResult(call))
      describeResult(*call.main, *program, xlen, marker);
    if (marker.output) {
      marker.output->name = region.name;
      region.output = marker.output;
      if (marker.extent != 0)
        region.output->shape[marker.axis] = marker.extent;
    }
    if (region.shapes.empty() || marker.output ||
        (marker.macs != 0 && region.macs == 0))
      region.shapes = describeShapes(*call.main);
    if (layer)
      region.droppedChannels = std::max<int64_t>(
          region.droppedChannels, layer.getDropped().value_or(0));
    if (layer && layer.getReason())
      region.reason = *layer.getReason();
    // The rows that a last band does again are no work of the model's.
    int64_t runs = countRuns(call.ops.front(), /*unknownTrips=*/1);
    BandAttr band = layer ? getAnnotation<BandAttr>(layer) : nullptr;
    region.macs += band ? marker.macs / band.getRows() * band.getExtent()
                        : marker.macs * runs;
    region.weightBytes +=
        countWeightBytes(call.ops, weights[marker.region], xlen);
    region.liveBytes = std::max(region.liveBytes, call.liveBytes);

    size_t index = program->markers.size() - 1;
    Outliner outliner(entry, symbols, layer ? layer.getLoc() : entry.getLoc(),
                      "region" + Twine(index));
    func::CallOp op = outliner.outline(call.ops);
    annotate(outliner.function,
             WorkAttr::get(&getContext(), marker.macs, countRuns(op), "", ""));
    marker.function = op.getCallee();
    OpBuilder builder(op);
    MarkerOp::create(builder, op.getLoc(), index);
  }

  for (BufferInfo &buffer : program->buffers) {
    auto getRegion = [&](int64_t layer) {
      auto found = regionOf.find(layer);
      return found == regionOf.end() ? 0 : found->second;
    };
    std::tie(buffer.first, buffer.last) =
        std::minmax({getRegion(buffer.first), getRegion(buffer.last)});
  }
  entry.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<LayerOp>(op) || (isFree(op) && op->use_empty()))
      op->erase();
  });
  setProgramInfo(module, *program);
}
