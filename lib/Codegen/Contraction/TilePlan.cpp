//===- TilePlan.cpp - The choices that make a register tile ---------------===//

#include "rvp/Codegen/Contraction/TilePlan.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;

TilePlan TilePlan::get(TilePlanAttr attr) {
  return {attr.getPacked(),      attr.getBlockRows(),   attr.getBlockColumns(),
          attr.getGroups(),      attr.getChannels(),    attr.getTileRows(),
          attr.getTileColumns(), attr.getOrder(),       attr.getDepthChunk(),
          attr.getRollRows(),    attr.getWalkDown(),    attr.getHoist(),
          attr.getPeelRows(),    attr.getPeelColumns(), attr.getShareWeights(),
          attr.getSplit(),       attr.getNarrow(),      attr.getSpare(),
          attr.getJoinResults(), attr.getPairBiases()};
}

TilePlanAttr TilePlan::toAttribute(MLIRContext *context) const {
  return TilePlanAttr::get(
      context, packed, blockRows, blockColumns, groups, channels, tileRows,
      tileColumns, order, depthChunk, rollRows, walkDown, hoist, peelRows,
      peelColumns, shareWeights, split, narrow, spare, joinResults, pairBiases);
}

TilePlan::Key TilePlan::getKey() const {
  auto join = [](auto... fields) { return Key{int32_t(fields)...}; };
  return join(packed, blockRows, blockColumns, groups, channels, tileRows,
              tileColumns, order, depthChunk, rollRows, walkDown, hoist,
              peelRows, peelColumns, shareWeights, split, narrow, spare,
              joinResults, pairBiases);
}

std::string TilePlan::describe() const {
  std::string text = llvm::formatv("{0}x{1} pixels x {2} channels", blockRows,
                                   blockColumns, groups * channels);
  if (tileRows != blockRows || tileColumns != blockColumns)
    text += llvm::formatv(", unrolled to {0}x{1}", tileRows, tileColumns);
  if (depthChunk)
    text += llvm::formatv(", {0} inputs a trip", depthChunk);
  if (narrow)
    text += ", weights expanded as they are needed";
  return text;
}
