//===- Annotations.cpp - What the pipeline records in the IR --------------===//

#include "rvp/Dialect/RVP/Annotations.h"

#include "mlir/IR/Builders.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;
namespace json = llvm::json;

constexpr llvm::StringLiteral kTargetAttr = "rvp.target";
constexpr llvm::StringLiteral kProgramAttr = "rvp.program";

static StringRef getTargetField(Operation *module, StringRef name) {
  auto fields = module->getAttrOfType<DictionaryAttr>(kTargetAttr);
  auto text = fields ? fields.getAs<StringAttr>(name) : StringAttr();
  return text ? text.getValue() : StringRef();
}

static llvm::Expected<Target> getTarget(Operation *module) {
  return Target::get(getTargetField(module, "march"),
                     getTargetField(module, "mcpu"),
                     getTargetField(module, "mabi"));
}

CodegenOptions rvp::getCodegenOptions(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  auto field = [&](StringRef name) { return getTargetField(module, name); };

  CodegenOptions options;
  llvm::Expected<Target> target = getTarget(module);
  if (!target) {
    // The dialect's verifier has reported it.
    llvm::consumeError(target.takeError());
    target = Target::get("");
  }
  options.target = llvm::cantFail(std::move(target));
  options.packed = options.target.hasP() && field("simd") != "scalar";
  options.optimizeSize = field("optimize") == "size";
  options.preserveInputs = field("inputs") == "preserve";
  return options;
}

void rvp::setCodegenOptions(ModuleOp module, const CodegenOptions &options) {
  Builder builder(module);
  NamedAttrList fields;
  auto set = [&](StringRef name, StringRef text) {
    if (!text.empty())
      fields.set(name, builder.getStringAttr(text));
  };
  set("march", options.target.getISAString());
  set("mcpu", options.target.cpu);
  set("mabi", options.target.abi);
  set("simd", options.packed ? "packed" : "scalar");
  set("optimize", options.optimizeSize ? "size" : "");
  set("inputs", options.preserveInputs ? "preserve" : "");
  module->setAttr(kTargetAttr, fields.getDictionary(module.getContext()));
}

LogicalResult RVPDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  if (attribute.getName() != kTargetAttr)
    return success();
  if (!isa<DictionaryAttr>(attribute.getValue()))
    return op->emitError() << kTargetAttr << " must be a dictionary";
  llvm::Expected<Target> target = getTarget(op);
  if (!target)
    return op->emitError() << llvm::toString(target.takeError());
  return success();
}

static Attribute toAttribute(const json::Value &value, Builder &builder) {
  if (const json::Object *object = value.getAsObject()) {
    NamedAttrList fields;
    for (const auto &[key, field] : *object)
      fields.set(key.str(), toAttribute(field, builder));
    return fields.getDictionary(builder.getContext());
  }
  if (const json::Array *array = value.getAsArray())
    return builder.getArrayAttr(llvm::map_to_vector(
        *array, [&](const json::Value &v) { return toAttribute(v, builder); }));
  if (std::optional<StringRef> text = value.getAsString())
    return builder.getStringAttr(*text);
  if (std::optional<bool> flag = value.getAsBoolean())
    return builder.getBoolAttr(*flag);
  if (std::optional<int64_t> integer = value.getAsInteger())
    return builder.getI64IntegerAttr(*integer);
  if (std::optional<double> number = value.getAsNumber())
    return builder.getF64FloatAttr(*number);
  return builder.getUnitAttr();
}

static json::Value fromAttribute(Attribute attr) {
  if (auto fields = dyn_cast<DictionaryAttr>(attr)) {
    json::Object object;
    for (NamedAttribute field : fields)
      object[field.getName().str()] = fromAttribute(field.getValue());
    return object;
  }
  if (auto array = dyn_cast<ArrayAttr>(attr))
    return json::Array(llvm::map_range(array, fromAttribute));
  if (auto text = dyn_cast<StringAttr>(attr))
    return text.str();
  if (auto flag = dyn_cast<BoolAttr>(attr))
    return flag.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(attr))
    return integer.getValue().getSExtValue();
  if (auto number = dyn_cast<FloatAttr>(attr))
    return number.getValueAsDouble();
  return nullptr;
}

std::optional<ProgramInfo> rvp::getProgramInfo(ModuleOp module) {
  Attribute attr = module->getAttr(kProgramAttr);
  ProgramInfo info;
  json::Path::Root root;
  if (!attr || !fromJSON(fromAttribute(attr), info, root))
    return std::nullopt;
  return info;
}

void rvp::setProgramInfo(ModuleOp module, const ProgramInfo &info) {
  Builder builder(module);
  module->setAttr(kProgramAttr, toAttribute(toJSON(info), builder));
}

Location rvp::getLayerLoc(StringRef name, StringRef op, Location source) {
  MLIRContext *context = source.getContext();
  return NameLoc::get(StringAttr::get(context, name),
                      NameLoc::get(StringAttr::get(context, op), source));
}

SmallVector<Layer> rvp::getLayers(Location loc) {
  SmallVector<Layer> layers;
  loc->walk([&](Location part) {
    auto name = dyn_cast<NameLoc>(part);
    auto op = name ? dyn_cast<NameLoc>(name.getChildLoc()) : NameLoc();
    if (!op)
      return WalkResult::advance();
    Layer layer{name.getName(), op.getName()};
    if (llvm::none_of(layers, [&](const Layer &other) {
          return other.name == layer.name && other.op == layer.op;
        }))
      layers.push_back(layer);
    return WalkResult::skip();
  });
  return layers;
}
