//===- NarrowState.cpp - Keep a state as its reader wants it --------------===//

#include "Edges.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_NARROWSTATE
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Applies the op that reads `global` to what is stored there instead.
static void narrow(ml_program::GlobalOp global, ModuleOp module) {
  SmallVector<ml_program::GlobalStoreOp> stores;
  SmallVector<Operation *> loads;
  std::optional<SymbolTable::UseRange> uses =
      SymbolTable::getSymbolUses(global, module);
  if (!uses)
    return;
  for (const SymbolTable::SymbolUse &use : *uses) {
    if (auto store = dyn_cast<ml_program::GlobalStoreOp>(use.getUser()))
      stores.push_back(store);
    else
      loads.push_back(use.getUser());
  }
  auto initial = dyn_cast_if_present<DenseElementsAttr>(global.getValueAttr());
  if (!initial || loads.size() != 1 ||
      !isa<ml_program::GlobalLoadOp>(loads.front()))
    return;
  std::optional<EdgeOp> edge = EdgeOp::after(loads.front()->getResult(0));
  if (!edge || !llvm::all_equal(edge->op.getIndexingMapsArray()) ||
      !ConstantWriter::supports(edge->getResultType()) ||
      getWordWidth(edge->getResultType()) >=
          getWordWidth(edge->getSourceType()))
    return;

  Block &body = *edge->op.getBody();
  auto type =
      cast<RankedTensorType>(initial.getType()).clone(edge->getResultType());
  Evaluator code = *Evaluator::compile(body);
  ConstantWriter writer(type);
  for (auto [index, bits] : llvm::enumerate(
           initial
               .bitcast(IntegerType::get(module.getContext(),
                                         getWordWidth(edge->getSourceType())))
               .getValues<APInt>()))
    writer.set(int64_t(index), code.run({bits.getSExtValue(), 0}));
  global.setType(type);
  global.setValueAttr(writer.finish());

  for (ml_program::GlobalStoreOp store : stores) {
    OpBuilder builder(store);
    auto apply = [&](OpBuilder &nested, ValueRange elements) {
      IRMapping mapping;
      mapping.map(body.getArgument(0), elements[0]);
      visitUsedValuesDefinedAbove(
          edge->op.getRegion(), edge->op.getRegion(), [&](OpOperand *use) {
            nested.clone(*use->get().getDefiningOp(), mapping);
          });
      for (Operation &inner : body.without_terminator())
        nested.clone(inner, mapping);
      return mapping.lookup(body.getTerminator()->getOperand(0));
    };
    store.getValueMutable().set(createElementwise(builder, store.getLoc(), type,
                                                  store.getValue(), apply)
                                    .getResult(0));
    if (LayerOp layer = findLayer(store))
      layer.setPartial(true);
  }
  edge->bypass(type.getElementType());
}

namespace {
struct NarrowState : rvp::impl::NarrowStateBase<NarrowState> {
  void runOnOperation() override {
    for (auto global : getOperation().getOps<ml_program::GlobalOp>())
      narrow(global, getOperation());
  }
};
} // namespace
