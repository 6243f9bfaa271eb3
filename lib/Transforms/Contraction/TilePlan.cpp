//===- TilePlan.cpp - The choices that make a register tile ---------------===//

#include "rvp/Transforms/Contraction/TilePlan.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;

namespace {
struct NamedField {
  llvm::StringLiteral name;
  TilePlan::Field field;
};
} // namespace

static constexpr std::array<NamedField, TilePlan::kNumFields> kFields{{
    {"packed", &TilePlan::packed},
    {"block_rows", &TilePlan::blockRows},
    {"block_columns", &TilePlan::blockColumns},
    {"groups", &TilePlan::groups},
    {"channels", &TilePlan::channels},
    {"tile_rows", &TilePlan::tileRows},
    {"tile_columns", &TilePlan::tileColumns},
    {"order", &TilePlan::order},
    {"depth_chunk", &TilePlan::depthChunk},
    {"roll_rows", &TilePlan::rollRows},
    {"walk_down", &TilePlan::walkDown},
    {"hoist", &TilePlan::hoist},
    {"peel_rows", &TilePlan::peelRows},
    {"peel_columns", &TilePlan::peelColumns},
    {"share_weights", &TilePlan::shareWeights},
}};

TilePlan::Key TilePlan::getKey() const {
  Key key;
  for (auto [entry, named] : llvm::zip_equal(key, kFields))
    entry = int32_t(this->*named.field);
  return key;
}

std::string TilePlan::describe() const {
  std::string text = llvm::formatv("{0}x{1} pixels x {2} channels", blockRows,
                                   blockColumns, groups * channels);
  if (tileRows != blockRows || tileColumns != blockColumns)
    text += llvm::formatv(", unrolled to {0}x{1}", tileRows, tileColumns);
  if (depthChunk)
    text += llvm::formatv(", {0} inputs a trip", depthChunk);
  return text;
}

DictionaryAttr TilePlan::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  NamedAttrList fields;
  for (auto [name, field] : kFields)
    if (this->*field != TilePlan().*field)
      fields.set(name, builder.getI64IntegerAttr(this->*field));
  return fields.getDictionary(context);
}

std::optional<TilePlan> TilePlan::fromAttribute(Attribute attr) {
  auto fields = dyn_cast_if_present<DictionaryAttr>(attr);
  if (!fields)
    return std::nullopt;
  TilePlan plan;
  for (auto [name, field] : kFields) {
    auto value = fields.getAs<IntegerAttr>(name);
    if (!value)
      continue;
    // The defaults are also the least values.
    if (value.getInt() < plan.*field)
      return std::nullopt;
    plan.*field = value.getInt();
  }
  return plan;
}
