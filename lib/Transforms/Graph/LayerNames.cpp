//===- LayerNames.cpp - Names for layers, inputs and outputs --------------===//

#include "PrepareEntry.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Graph/TensorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;
using llvm::formatv;

static StringAttr getGivenName(Operation &op) {
  auto named = op.getLoc()->findInstanceOf<NameLoc>();
  return named && !named.getName().empty() ? named.getName() : nullptr;
}

/// How well `op` describes a layer that an exporter has spread over several
/// ops.
static unsigned getProminence(Operation &op) {
  if (op.hasTrait<OpTrait::ConstantLike>() || isa<tensor::EmptyOp>(op))
    return 0;
  if (isa<tosa::ReshapeOp, tosa::TransposeOp, tosa::PadOp, linalg::FillOp>(op))
    return 1;
  return isa<tosa::RescaleOp, tosa::CastOp>(op) ? 2 : 3;
}

/// Staged and one-step builds must agree, so no name comes from a file or line.
void rvp::nameLayers(func::FuncOp function) {
  DenseMap<StringAttr, Operation *> mainOps;
  for (Operation &op : function.front().without_terminator()) {
    if (StringAttr name = getGivenName(op)) {
      Operation *&main = mainOps[name];
      if (!main || getProminence(op) > getProminence(*main))
        main = &op;
    }
  }
  llvm::StringMap<unsigned> ordinals;
  for (Operation &op : function.front().without_terminator()) {
    if (!getLayers(op.getLoc()).empty())
      continue;
    StringRef kind = op.getName().stripDialect();
    std::string name = formatv("{0}_{1}", kind, ordinals[kind]++);
    Operation *main = &op;
    if (StringAttr given = getGivenName(op)) {
      name = given.str();
      main = mainOps[given];
    }
    Location source = UnknownLoc::get(op.getContext());
    if (auto line = op.getLoc()->findInstanceOf<FileLineColLoc>())
      source = line;
    op.setLoc(getLayerLoc(name, main->getName().getStringRef(), source));
  }
}

/// Arm's TFLite converter lists the names in one string, with commas between.
void rvp::nameEdges(func::FuncOp function) {
  auto entry = function->getAttrOfType<DictionaryAttr>("tf.entry_function");
  auto getNames = [&](StringRef key, unsigned count) {
    SmallVector<StringRef> names;
    if (auto list = entry ? entry.getAs<StringAttr>(key) : nullptr)
      list.getValue().split(names, ',');
    names.resize(names.size() == count ? count : 0);
    return llvm::map_to_vector(names, [&](StringRef name) {
      return StringAttr::get(function.getContext(), name);
    });
  };
  for (auto [index, name] :
       llvm::enumerate(getNames("inputs", function.getNumArguments())))
    function.setArgAttr(index, kNameAttr, name);
  for (auto [index, name] :
       llvm::enumerate(getNames("outputs", function.getNumResults())))
    function.setResultAttr(index, kNameAttr, name);
}

/// Returns the op that made the first operand of `op`, before any reshapes.
static Operation *getSource(Operation *op) {
  do
    op = op->getOperand(0).getDefiningOp();
  while (isa_and_present<tosa::ReshapeOp>(op) || isReshape(op));
  return op;
}

static StringAttr getLayerName(Operation *op) {
  SmallVector<Layer> layers;
  if (op)
    layers = getLayers(op->getLoc());
  return layers.empty() ? nullptr : layers.back().name;
}

void rvp::listUnfinishedLayers(func::FuncOp function) {
  auto isTranspose =
      llvm::IsaAndPresentPred<tosa::TransposeOp, linalg::TransposeOp>;
  SetVector<Attribute> names;
  for (Operation &second : function.front()) {
    Operation *first = isTranspose(&second) ? getSource(&second) : nullptr;
    if (!isTranspose(first))
      continue;
    StringAttr name = getLayerName(first);
    if (name && name != getLayerName(&second) &&
        name == getLayerName(getSource(first)))
      names.insert(name);
  }
  if (!names.empty())
    function->setAttr(kUnfinishedAttr, ArrayAttr::get(function.getContext(),
                                                      names.getArrayRef()));
}
