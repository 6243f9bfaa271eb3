//===- LayerNames.cpp - Names for layers, inputs and outputs --------------===//

#include "PrepareEntry.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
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

bool rvp::mayHoldLayers(Operation *op) {
  if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp, tosa::IfOp, tosa::WhileOp>(op))
    return false;
  return op
      ->walk([&](Operation *inner) {
        bool computes =
            isa<linalg::LinalgOp>(inner) ||
            ((isa<tosa::TosaOp>(inner) ||
              inner->hasTrait<OpTrait::Elementwise>()) &&
             getProminence(*inner) > 0 &&
             llvm::any_of(inner->getResultTypes(), llvm::IsaPred<TensorType>));
        return WalkResult(failure(inner != op && computes));
      })
      .wasInterrupted();
}

/// Ops with no name of their own join the layer at `outer`, if that is given.
/// Staged and one-step builds must agree, so no name comes from a file or line.
static void nameOps(Block &block, LocationAttr outer,
                    llvm::StringMap<unsigned> &ordinals) {
  DenseMap<StringAttr, Operation *> mainOps;
  for (Operation &op : block.without_terminator()) {
    if (StringAttr name = getGivenName(op)) {
      Operation *&main = mainOps[name];
      if (!main || getProminence(op) > getProminence(*main))
        main = &op;
    }
  }

  for (Operation &op : block.without_terminator()) {
    StringAttr given = getGivenName(op);
    if (!given && outer) {
      op.setLoc(outer);
    } else if (!getLayerName(op.getLoc())) {
      StringRef kind = op.getName().stripDialect();
      std::string name = formatv("{0}_{1}", kind, ordinals[kind]++);
      Operation *main = given ? mainOps[given] : &op;
      Location source = UnknownLoc::get(op.getContext());
      if (auto line = op.getLoc()->findInstanceOf<FileLineColLoc>())
        source = line;
      op.setLoc(getLayerLoc(given ? given.getValue() : name,
                            main->getName().getStringRef(), source));
    }
    if (mayHoldLayers(&op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          nameOps(inner,
                  given || outer ? LocationAttr(op.getLoc()) : LocationAttr(),
                  ordinals);
  }
}

void rvp::nameLayers(func::FuncOp function) {
  llvm::StringMap<unsigned> ordinals;
  nameOps(function.front(), nullptr, ordinals);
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
