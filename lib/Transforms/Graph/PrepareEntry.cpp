//===- PrepareEntry.cpp - Leave one checked function ----------------------===//

#include "Refusals.h"
#include "Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Graph/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace rvp {
#define GEN_PASS_DEF_PREPAREENTRY
#include "rvp/Transforms/Graph/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;
using llvm::formatv;

constexpr int64_t kMaxOps = 1'000'000;
constexpr unsigned kMaxCallDepth = 64;

//===----------------------------------------------------------------------===//
// The entry function
//===----------------------------------------------------------------------===//

static FailureOr<func::FuncOp> chooseEntry(ModuleOp module, StringRef entry) {
  SmallVector<func::FuncOp> defined, visible;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == (entry.empty() ? "main" : entry))
      return function;
    defined.push_back(function);
    if (function.isPublic())
      visible.push_back(function);
  }
  ArrayRef<func::FuncOp> choices = visible.empty() ? defined : visible;
  if (entry.empty() && choices.size() == 1)
    return choices.front();

  InFlightDiagnostic error = emitError(module.getLoc());
  if (choices.empty())
    return error << "the model defines no func.func to compile";
  if (entry.empty())
    error << "the model has several functions and none is @main";
  else
    error << "the model has no function @" << entry;
  error << "; choose with --entry from: ";
  llvm::interleaveComma(choices, error, [&](func::FuncOp function) {
    error << function.getName();
  });
  return error;
}

namespace {
/// Inlines all calls, after checking that the result is of a bounded size.
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : symbols(module) {}

  LogicalResult run(func::FuncOp entry) {
    if (failed(countOps(entry, 0)))
      return failure();
    inlineCalls(entry);
    return success();
  }

private:
  FailureOr<int64_t> countOps(func::FuncOp function, unsigned depth);
  void inlineCalls(func::FuncOp function);

  SymbolTable symbols;
  DenseMap<Operation *, int64_t> opCounts;
};
} // namespace

FailureOr<int64_t> CallInliner::countOps(func::FuncOp function,
                                         unsigned depth) {
  if (auto known = opCounts.find(function); known != opCounts.end())
    return known->second;
  auto refuse = [&] {
    return emitError(function.getLoc()) << "@" << function.getName() << " ";
  };
  if (function.isExternal())
    return refuse() << "is called but has no body; define it in the model";
  if (!function.getBody().hasOneBlock())
    return refuse() << "has branches, and that control flow is not "
                       "supported; use arith.select or scf.if";
  if (depth > kMaxCallDepth)
    return refuse() << "is recursive, or nested past the limit of "
                    << kMaxCallDepth << " calls; unroll the calls";

  int64_t count = 0;
  WalkResult walk = function.walk([&](Operation *op) {
    ++count;
    auto call = dyn_cast<func::CallOp>(op);
    if (!call)
      return WalkResult::advance();
    FailureOr<int64_t> inner =
        countOps(symbols.lookup<func::FuncOp>(call.getCallee()), depth + 1);
    if (failed(inner))
      return WalkResult::interrupt();
    count += *inner;
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  if (count > kMaxOps)
    return refuse() << "has " << count << " operations, over the limit of "
                    << kMaxOps << "; split the model";
  return opCounts[function] = count;
}

void CallInliner::inlineCalls(func::FuncOp function) {
  function.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    inlineCalls(callee);
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping);
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  });
}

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
static void nameLayers(func::FuncOp function) {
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

//===----------------------------------------------------------------------===//
// Constants and types
//===----------------------------------------------------------------------===//

static Type getStorageType(Type type) {
  auto quantized = dyn_cast<quant::QuantizedType>(type);
  if (!quantized)
    return type;
  return IntegerType::get(
      type.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

/// Returns the blob of `resource` as a dense attribute, or null and a `cause`.
static DenseElementsAttr loadResource(DenseResourceElementsAttr resource,
                                      std::string &cause) {
  StringRef key = resource.getRawHandle().getKey();
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!blob) {
    cause = formatv("the resource '{0}' has no data in the file; export the "
                    "model without eliding its constants",
                    key);
    return nullptr;
  }
  ShapedType type = resource.getType();
  type = type.clone(getStorageType(type.getElementType()));
  ArrayRef<char> data = blob->getData();
  if (type.hasStaticShape() && type.getElementType().isIntOrFloat()) {
    size_t count = 1;
    for (size_t size : type.getShape())
      count = llvm::SaturatingMultiply(count, size);
    unsigned width = type.getElementTypeBitWidth();
    if (width == 1 && data.size() == count)
      return DenseElementsAttr::get(
          type, SmallVector<bool>(data.begin(), data.end()));
    size_t elementBytes = llvm::divideCeil(width, 8);
    if (width > 1 &&
        data.size() == llvm::SaturatingMultiply(count, elementBytes))
      return DenseElementsAttr::getFromRawBuffer(type, data);
  }
  cause = formatv("the resource '{0}' has {1} bytes, which is not the size of "
                  "{2}; export the model again",
                  key, data.size(), type);
  return nullptr;
}

/// Covers the first values of variables too.
static void makeConstantsDense(ModuleOp module, Refusals &refusals) {
  module.walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>() && op->getParentOp() != module)
      return;
    for (NamedAttribute attr : op->getAttrDictionary()) {
      if (!isa<ElementsAttr>(attr.getValue()) ||
          isa<DenseElementsAttr>(attr.getValue()))
        continue;
      std::string cause = "the constant is not dense; write out its elements";
      DenseElementsAttr dense;
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr.getValue()))
        dense = loadResource(resource, cause);
      if (dense)
        op->setAttr(attr.getName(), dense);
      else
        refusals.add(op, cause);
    }
  });
}

/// Moves into attributes what the type of an argument or result says beyond its
/// bits. Names are taken from the attributes that exporters write.
static DictionaryAttr describeEdge(Type type, DictionaryAttr given) {
  Builder builder(type.getContext());
  NamedAttrList attrs(given);
  Type element = getElementTypeOrSelf(type);
  if (getStorageType(element).isUnsignedInteger())
    attrs.set(kUnsignedAttr, builder.getUnitAttr());
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element)) {
    attrs.set(kScaleAttr, builder.getF64FloatAttr(uniform.getScale()));
    attrs.set(kZeroPointAttr,
              builder.getI64IntegerAttr(uniform.getZeroPoint()));
  }
  for (StringRef key : {"ml_program.identifier", "tf_saved_model.index_path"}) {
    Attribute name = attrs.erase(key);
    if (auto path = dyn_cast_if_present<ArrayAttr>(name); path && !path.empty())
      name = path[0];
    if (isa_and_present<StringAttr>(name) && !attrs.get(kNameAttr))
      attrs.set(kNameAttr, name);
  }
  return attrs.getDictionary(type.getContext());
}

/// Arm's TFLite converter lists the names in one string, with commas between.
static void nameEdges(func::FuncOp function) {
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

static void stripQuantizedTypes(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    function.setArgAttrs(index,
                         describeEdge(type, function.getArgAttrDict(index)));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    function.setResultAttrs(
        index, describeEdge(type, function.getResultAttrDict(index)));
  convertElementTypes(function, getStorageType);
  function.walk([](quant::StorageCastOp cast) {
    OpBuilder builder(cast);
    cast->replaceAllUsesWith(UnrealizedConversionCastOp::create(
        builder, cast.getLoc(), cast.getType(), cast.getInput()));
    cast.erase();
  });
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static bool isDynamic(Type type) {
  auto shaped = dyn_cast<TensorType>(type);
  return shaped && !shaped.hasStaticShape();
}

static unsigned countDynamicResults(func::FuncOp function) {
  unsigned count = 0;
  function.walk([&](Operation *op) {
    if (!isa<tensor::CastOp>(op))
      count += llvm::count_if(op->getResultTypes(), isDynamic);
  });
  return count;
}

/// Lets TOSA ops and the signature see the sizes that casts hide.
static void exposeStaticShapes(func::FuncOp function) {
  function.walk([](tensor::CastOp cast) {
    if (isDynamic(cast.getType()) && !isDynamic(cast.getSource().getType()))
      cast.getResult().replaceUsesWithIf(cast.getSource(), [](OpOperand &use) {
        return isa<func::ReturnOp, tosa::TosaOp>(use.getOwner());
      });
    if (cast->use_empty())
      cast.erase();
  });
  Operation *terminator = function.front().getTerminator();
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     terminator->getOperandTypes()));
}

static void fixBatchSize(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || type.getRank() == 0 || !type.isDynamicDim(0))
      continue;
    SmallVector<int64_t> shape(type.getShape());
    shape[0] = 1;
    argument.setType(type.clone(shape));
    auto cast =
        tensor::CastOp::create(builder, argument.getLoc(), type, argument);
    argument.replaceAllUsesExcept(cast, cast);
  }
  exposeStaticShapes(function);
}

namespace {
struct PrepareEntry : rvp::impl::PrepareEntryBase<PrepareEntry> {
  using Base::Base;

  LogicalResult inferShapes(func::FuncOp function) {
    fixBatchSize(function);
    OpPassManager infer(func::FuncOp::getOperationName());
    infer.addPass(tosa::createTosaInferShapesPass());
    infer.addPass(createCanonicalizerPass());
    // TOSA's ops and linalg's learn their shapes in different passes.
    for (unsigned before = -1, left = countDynamicResults(function);
         left > 0 && left < before;
         before = std::exchange(left, countDynamicResults(function))) {
      if (failed(runPipeline(infer, function)))
        return failure();
      exposeStaticShapes(function);
    }
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<func::FuncOp> function = chooseEntry(module, entry);
    if (failed(function) || failed(CallInliner(module).run(*function)))
      return signalPassFailure();
    for (auto other : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (other != *function)
        other.erase();
    function->setPublic();
    nameLayers(*function);
    nameEdges(*function);

    Refusals refusals(*function);
    makeConstantsDense(module, refusals);
    stripQuantizedTypes(*function);
    if (failed(inferShapes(*function)))
      return signalPassFailure();
    checkSupported(*function, refusals);
    if (failed(refusals.report()))
      signalPassFailure();
  }
};
} // namespace
