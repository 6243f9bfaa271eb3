//===- BindEntry.cpp - Buffers for inputs, outputs and state --------------===//

#include "Arena.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_BINDENTRY
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// A scalar is held as a tensor of rank 0.
static RankedTensorType asTensorType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor : RankedTensorType::get({}, type);
}

static LogicalResult checkType(Location loc, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  if (tensor && !tensor.hasStaticShape())
    return emitError(loc, "dynamic shapes are not supported, but found ")
           << type;
  if (isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
          element) ||
      (element.isInteger() && element.getIntOrFloatBitWidth() <= 64))
    return success();
  return emitError(loc, "inputs, outputs and state must hold integers of up to "
                        "64 bits, f16, bf16, f32 or f64, but found ")
         << type;
}

/// Returns the type in which the caller sees a value of `type`.
static RankedTensorType getCallerType(Type type) {
  RankedTensorType tensor = asTensorType(type);
  Type element = tensor.getElementType();
  if (!element.isSignlessIntOrIndex() || element.isInteger(1))
    return tensor;
  return tensor.clone(IntegerType::get(
      type.getContext(), 8 * getElementBytes(element, /*xlen=*/64)));
}

/// Converts between a value's own type and its caller's.
static Value convert(OpBuilder &builder, Location loc, Value value, Type type,
                     bool isUnsigned) {
  RankedTensorType to = asTensorType(type);
  if (!isa<TensorType>(value.getType()))
    value = tensor::FromElementsOp::create(
        builder, loc, asTensorType(value.getType()), value);
  if (value.getType() != to) {
    Value init =
        bufferization::AllocTensorOp::create(builder, loc, to, ValueRange());
    auto body = [&](OpBuilder &body, Location loc, ValueRange args) {
      Type element = to.getElementType();
      Value result =
          args[0].getType().isIndex() || element.isIndex()
              ? arith::IndexCastOp::create(body, loc, element, args[0])
              : convertScalarToDtype(body, loc, args[0], element, isUnsigned);
      linalg::YieldOp::create(body, loc, result);
    };
    value =
        linalg::MapOp::create(builder, loc, value, init, body)->getResult(0);
  }
  if (type != to)
    value = tensor::ExtractOp::create(builder, loc, value, ValueRange());
  return value;
}

/// Returns the last op of `block` that may read the memory of `tensor`, or
/// `atLeast` if that comes later.
static Operation *findLastReader(Block &block, Value tensor,
                                 Operation *atLeast) {
  Operation *last = atLeast;
  SetVector<Value> aliases;
  aliases.insert(tensor);
  for (size_t i = 0; i < aliases.size(); ++i) {
    for (Operation *user : aliases[i].getUsers()) {
      Operation *op = block.findAncestorOpInBlock(*user);
      if (last->isBeforeInBlock(op))
        last = op;
      // These write their results, and the state is not writable.
      if (isa<DestinationStyleOpInterface, bufferization::AllocTensorOp>(op))
        continue;
      for (Value result : op->getResults())
        if (isa<TensorType>(result.getType()))
          aliases.insert(result);
    }
  }
  return last;
}

namespace {
class EntryBinder {
public:
  explicit EntryBinder(func::FuncOp entry)
      : entry(entry), block(entry.front()), builder(entry.getContext()) {}

  void bindInputs();
  void bindOutputs();
  LogicalResult bindState();
  /// Gives the function its new signature.
  void finish();

private:
  struct State {
    Value buffer;
    /// The tensor at the start of a run, and after the stores seen so far.
    Value initial, current;
    /// A copy of what the last store wrote, and the layer of that store.
    Operation *stored = nullptr;
    LayerOp writer;
  };

  Value addPort(Location loc, RankedTensorType type, PortAttr port,
                DictionaryAttr attributes = nullptr);
  PortAttr getPortAttr(Role role, ElementsAttr initial = nullptr) {
    return PortAttr::get(builder.getContext(), role, initial);
  }
  Value read(Value buffer, bool writable);
  void write(Location loc, Value tensor, Value buffer);
  FailureOr<State *> getState(Operation *access, Type type);

  func::FuncOp entry;
  Block &block;
  OpBuilder builder;
  SymbolTableCollection symbols;
  SmallVector<DictionaryAttr> ports;
  llvm::MapVector<Operation *, State> states;
};

struct BindEntry : rvp::impl::BindEntryBase<BindEntry> {
  void runOnOperation() override;
};
} // namespace

Value EntryBinder::addPort(Location loc, RankedTensorType type, PortAttr port,
                           DictionaryAttr attributes) {
  NamedAttrList list(attributes);
  list.set(PortAttr::name, port);
  ports.push_back(list.getDictionary(builder.getContext()));
  builder.setInsertionPointToStart(&block);
  return block.addArgument(
      MemRefType::get(type.getShape(), type.getElementType()), loc);
}

Value EntryBinder::read(Value buffer, bool writable) {
  return bufferization::ToTensorOp::create(
      builder, buffer.getLoc(),
      memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
      /*restrict=*/true, writable);
}

void EntryBinder::write(Location loc, Value tensor, Value buffer) {
  bufferization::MaterializeInDestinationOp::create(builder, loc, tensor,
                                                    buffer)
      .setWritable(true);
}

void EntryBinder::bindInputs() {
  CodegenOptions options = getCodegenOptions(entry);
  bool writable = !options.preserveInputs;
  for (unsigned index : llvm::seq(entry.getNumArguments())) {
    Value argument = block.getArgument(index);
    Location loc = argument.getLoc();
    Value buffer =
        addPort(loc, getCallerType(argument.getType()),
                getPortAttr(Role::Input), entry.getArgAttrDict(index));
    Value tensor = read(buffer, writable);
    if (options.externalInputs &&
        !isWholeWords(cast<ShapedType>(buffer.getType())))
      tensor = bufferization::AllocTensorOp::create(
          builder, loc, cast<RankedTensorType>(tensor.getType()), ValueRange(),
          tensor);
    argument.replaceAllUsesWith(
        convert(builder, loc, tensor, argument.getType(), false));
  }
  block.eraseArguments(0, entry.getNumArguments());
}

void EntryBinder::bindOutputs() {
  Operation *terminator = block.getTerminator();
  for (auto [index, value] : llvm::enumerate(terminator->getOperands())) {
    RankedTensorType type = getCallerType(value.getType());
    Location loc = value.getLoc();
    Value buffer = addPort(loc, type, getPortAttr(Role::Output),
                           entry.getResultAttrDict(index));
    // Next to the producer, the copy is part of its layer.
    builder.setInsertionPointAfterValue(value);
    bool isUnsigned = entry.getResultAttr(index, kUnsignedAttr) != nullptr;
    write(loc, convert(builder, loc, value, type, isUnsigned), buffer);
  }
  terminator->setOperands({});
}

void EntryBinder::finish() {
  entry.setFunctionType(builder.getFunctionType(block.getArgumentTypes(), {}));
  entry.removeResAttrsAttr();
  entry.setAllArgAttrs(ports);
}

FailureOr<EntryBinder::State *> EntryBinder::getState(Operation *access,
                                                      Type type) {
  if (access->getBlock() != &block)
    return emitError(access->getLoc(), "a variable cannot be used inside ")
           << access->getParentOp()->getName();
  if (failed(checkType(access->getLoc(), type)))
    return failure();
  auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(
      access, access->getAttrOfType<SymbolRefAttr>("global"));
  State &state = states[global];
  if (state.buffer)
    return &state;

  RankedTensorType tensor = asTensorType(type);
  Attribute value = global.getValueAttr();
  if (!value)
    value = builder.getZeroAttr(tensor);
  if (isa<IntegerAttr, FloatAttr>(value))
    value = DenseElementsAttr::get(tensor, value);
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != tensor)
    return emitError(global.getLoc(), "variable '")
           << global.getSymName() << "' must start as a constant " << tensor;
  state.buffer =
      addPort(global.getLoc(), tensor, getPortAttr(Role::State, elements));
  state.initial = state.current = read(state.buffer, /*writable=*/false);
  return &state;
}

LogicalResult EntryBinder::bindState() {
  WalkResult walk = entry.walk([&](Operation *op) {
    bool isStore = isa<ml_program::GlobalStoreOp>(op);
    if (!isStore &&
        !isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(op))
      return WalkResult::advance();
    Value value = isStore ? op->getOperand(0) : op->getResult(0);
    FailureOr<State *> found = getState(op, value.getType());
    if (failed(found))
      return WalkResult::interrupt();
    State &state = **found;
    Location loc = op->getLoc();
    builder.setInsertionPoint(op);
    if (isStore) {
      RankedTensorType type = asTensorType(value.getType());
      state.current = convert(builder, loc, value, type, false);
      // The value may be a view of a state that is overwritten before this one.
      if (state.stored)
        state.stored->erase();
      builder.setInsertionPointAfterValue(state.current);
      state.stored = bufferization::AllocTensorOp::create(
          builder, loc, type, ValueRange(), state.current);
      state.writer = findLayer(op);
    } else {
      value.replaceAllUsesWith(
          convert(builder, loc, state.current, value.getType(), false));
    }
    op->erase();
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();

  for (auto &[global, state] : states) {
    if (!state.stored)
      continue;
    // The copy is a further part of the layer that stored the value.
    Operation *next = findLastReader(block, state.initial, state.stored);
    while (!isa<LayerOp, func::ReturnOp>(next))
      next = next->getNextNode();
    builder.setInsertionPoint(next);
    if (state.writer)
      cast<LayerOp>(builder.clone(*state.writer)).setPartial(true);
    write(state.stored->getLoc(), state.stored->getResult(0), state.buffer);
  }
  return success();
}

void BindEntry::runOnOperation() {
  ModuleOp module = getOperation();
  func::FuncOp entry = getEntryFunction(module);
  if (!entry)
    return signalPassFailure();
  for (Type type : llvm::concat<const Type>(entry.getArgumentTypes(),
                                            entry.getResultTypes()))
    if (failed(checkType(entry.getLoc(), type)))
      return signalPassFailure();

  EntryBinder binder(entry);
  binder.bindInputs();
  binder.bindOutputs();
  LogicalResult bound = binder.bindState();
  binder.finish();
  if (failed(bound))
    return signalPassFailure();
  for (auto global :
       llvm::make_early_inc_range(module.getOps<ml_program::GlobalOp>()))
    global.erase();
}
