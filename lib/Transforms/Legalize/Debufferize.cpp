//===- Debufferize.cpp - From buffers back to tensors ---------------------===//
//
// The compiler lays out and places every buffer itself, so it starts from
// values. Each buffer stands for the tensor that was last written to it.
//
//===----------------------------------------------------------------------===//

#include "PrepareEntry.h"

#include "mlir/Dialect/Affine/ViewLikeInterfaceUtils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

static bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

static RankedTensorType getTensorType(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return RankedTensorType::get(type.getShape(), type.getElementType());
}

static bool isView(Operation *op) {
  return isa_and_present<memref::SubViewOp, memref::CastOp,
                         memref::AssumeAlignmentOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::TransposeOp>(op);
}

static Value getRoot(Value buffer) {
  while (isView(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

/// Returns the roots of the buffers that `op`, or an op in it, writes.
static SetVector<Value> getWrittenRoots(Operation *op) {
  SetVector<Value> roots;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (isBuffer(operand) && hasEffect<MemoryEffects::Write>(inner, operand))
        roots.insert(getRoot(operand));
  });
  return roots;
}

namespace {
class Debufferizer {
public:
  Debufferizer(func::FuncOp function, Refusals &refusals)
      : function(function), refusals(refusals), b(function.getLoc(), function) {
  }

  LogicalResult run();

private:
  void bindGlobals(const SetVector<Value> &written);
  void finishFunction(const SetVector<Value> &written);
  LogicalResult convert(Block &block);
  /// Returns why `op` cannot be converted, or nothing.
  std::string convert(Operation *op);
  LogicalResult convertControl(Operation *op);
  std::string convertStructured(DestinationStyleOpInterface op);
  void convertVectorAccess(Operation *op, Value buffer, ValueRange indices,
                           Value mask, Value other);

  /// Returns where an element of `buffer` is, before any subviews.
  std::pair<Value, SmallVector<Value>> locate(Value buffer,
                                              SmallVector<Value> indices);
  /// Returns the tensor that `buffer` holds.
  Value peek(Value buffer);
  /// The same, for an op that computes with its elements.
  Value read(Value buffer);
  void write(Value buffer, Value tensor);
  Value cast(Value tensor, Type type) {
    return b.createOrFold<tensor::CastOp>(type, tensor);
  }

  func::FuncOp function;
  Refusals &refusals;
  ImplicitLocOpBuilder b;
  DenseMap<Value, Value> current;
  /// The outputs that nothing has written yet.
  DenseSet<Value> unwritten;
  SmallVector<std::pair<Value, SymbolRefAttr>> variables;
  SmallVector<Operation *> dead;
};
} // namespace

std::pair<Value, SmallVector<Value>>
Debufferizer::locate(Value buffer, SmallVector<Value> indices) {
  IRRewriter rewriter(b);
  while (auto view = buffer.getDefiningOp<memref::SubViewOp>()) {
    SmallVector<Value> outer;
    affine::resolveIndicesIntoOpWithOffsetsAndStrides(
        rewriter, b.getLoc(), view.getMixedOffsets(), view.getMixedStrides(),
        view.getDroppedDims(), ValueRange(indices), outer);
    indices = std::move(outer);
    buffer = view.getSource();
  }
  return {buffer, indices};
}

Value Debufferizer::peek(Value buffer) {
  Operation *view = buffer.getDefiningOp();
  if (!isView(view))
    return current.lookup(buffer);
  Value whole = peek(view->getOperand(0));
  RankedTensorType type = getTensorType(buffer);
  return TypeSwitch<Operation *, Value>(view)
      .Case([&](memref::SubViewOp op) {
        return tensor::ExtractSliceOp::create(
            b, type, whole, op.getMixedOffsets(), op.getMixedSizes(),
            op.getMixedStrides());
      })
      .Case<memref::CollapseShapeOp, memref::ExpandShapeOp>([&](auto) {
        return createReshape(b, b.getLoc(), whole, type.getShape());
      })
      .Case([&](memref::TransposeOp op) {
        return createGather(b, b.getLoc(),
                            {whole, inversePermutation(op.getPermutation())},
                            type.getShape());
      })
      .Default([&](Operation *) { return cast(whole, type); });
}

Value Debufferizer::read(Value buffer) {
  if (Value root = getRoot(buffer); unwritten.erase(root))
    emitWarning(b.getLoc())
        << "argument " << mlir::cast<BlockArgument>(root).getArgNumber()
        << " is read before it is written; it is an output, so it starts as "
           "zeros, and an input needs an argument of its own";
  return peek(buffer);
}

void Debufferizer::write(Value buffer, Value tensor) {
  tensor = cast(tensor, getTensorType(buffer));
  Operation *view = buffer.getDefiningOp();
  if (!isView(view)) {
    unwritten.erase(buffer);
    current[buffer] = tensor;
    return;
  }
  Value parent = view->getOperand(0);
  if (auto op = dyn_cast<memref::SubViewOp>(view))
    tensor = tensor::InsertSliceOp::create(
        b, tensor, peek(parent), op.getMixedOffsets(), op.getMixedSizes(),
        op.getMixedStrides());
  else if (auto op = dyn_cast<memref::TransposeOp>(view))
    tensor = createGather(b, b.getLoc(), {tensor, op.getPermutation()},
                          getShapeOf(parent));
  else if (isa<memref::CollapseShapeOp, memref::ExpandShapeOp>(view))
    tensor = createReshape(b, b.getLoc(), tensor, getShapeOf(parent));
  write(parent, tensor);
}

/// Carries the buffers that a loop or a branch writes through it.
LogicalResult Debufferizer::convertControl(Operation *op) {
  SetVector<Value> roots = getWrittenRoots(op);
  roots.remove_if([&](Value root) { return !current.contains(root); });
  auto getTensors = [&] {
    return llvm::map_to_vector(roots, [&](Value root) { return peek(root); });
  };
  SmallVector<Value> before = getTensors();
  bool isBranch = isa<scf::IfOp>(op);
  if (isBranch && !roots.empty())
    scf::IfOp::ensureTerminator(op->getRegion(1), b, op->getLoc());

  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (auto [root, tensor] : llvm::zip_equal(roots, before))
        current[root] = isBranch
                            ? tensor
                            : block.addArgument(tensor.getType(), op->getLoc());
      if (failed(convert(block)))
        return failure();
      Operation *terminator = block.getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), getTensors());
    }
  }
  if (roots.empty())
    return success();

  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  if (!isBranch)
    state.addOperands(before);
  state.addTypes(ValueRange(before).getTypes());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  b.setInsertionPoint(op);
  ResultRange results = b.create(state)->getResults();
  for (auto [root, result] :
       llvm::zip_equal(roots, results.take_back(roots.size())))
    current[root] = result;
  op->replaceAllUsesWith(results.drop_back(roots.size()));
  op->erase();
  return success();
}

std::string Debufferizer::convertStructured(DestinationStyleOpInterface op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(*op);
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    bool isRead = linalgOp ? linalgOp.payloadUsesValueFromOperand(&operand)
                           : !op.isDpsInit(&operand);
    if (isBuffer(value))
      value = isRead ? read(value) : peek(value);
    operands.push_back(value);
  }
  if (op->getNumResults() != 0)
    return "it writes both tensors and buffers; use one kind";
  OperationState state(op->getLoc(), op->getName(), operands, {},
                       op->getAttrDictionary().getValue());
  for (OpOperand &init : op.getDpsInitsMutable())
    state.addTypes(operands[init.getOperandNumber()].getType());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *converted = b.create(state);
  for (auto [init, result] :
       llvm::zip_equal(op.getDpsInits(), converted->getResults()))
    write(init, result);
  return "";
}

/// `other` is the vector to store, or else that of the lanes that are masked.
void Debufferizer::convertVectorAccess(Operation *op, Value buffer,
                                       ValueRange indices, Value mask,
                                       Value other) {
  bool isLoad = op->getNumResults() == 1;
  auto type =
      mlir::cast<VectorType>((isLoad ? op->getResult(0) : other).getType());
  auto map = AffineMapAttr::get(AffineMap::getMinorIdentityMap(
      indices.size(), type.getRank(), op->getContext()));
  ArrayAttr inBounds = b.getBoolArrayAttr(SmallVector<bool>(type.getRank()));
  if (!isLoad)
    return write(buffer,
                 vector::TransferWriteOp::create(b, other, peek(buffer),
                                                 indices, map, mask, inBounds)
                     .getResult());
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));
  Value lanes = vector::TransferReadOp::create(b, type, read(buffer), indices,
                                               map, zero, mask, inBounds);
  if (mask)
    lanes = arith::SelectOp::create(b, mask, lanes, other);
  op->getResult(0).replaceAllUsesWith(lanes);
}

std::string Debufferizer::convert(Operation *op) {
  std::string cause;
  auto replace = [&](Value value) {
    op->getResult(0).replaceAllUsesWith(value);
  };
  TypeSwitch<Operation *>(op)
      .Case<memref::DeallocOp, memref::GetGlobalOp>([](auto) {})
      .Case<memref::AllocOp, memref::AllocaOp>([&](auto alloc) {
        current[alloc] = tensor::EmptyOp::create(b, getTensorType(alloc),
                                                 alloc.getDynamicSizes());
      })
      .Case([&](bufferization::ToBufferOp from) {
        write(from.getBuffer(), from.getTensor());
      })
      .Case([&](bufferization::ToTensorOp to) {
        replace(cast(read(to.getBuffer()), to.getType()));
      })
      .Case([&](bufferization::CloneOp clone) {
        write(clone, read(clone.getInput()));
      })
      .Case([&](bufferization::MaterializeInDestinationOp copy) {
        write(copy.getDest(), copy.getSource());
      })
      .Case([&](memref::CopyOp copy) {
        write(copy.getTarget(), read(copy.getSource()));
      })
      .Case([&](memref::DimOp dim) {
        replace(b.createOrFold<tensor::DimOp>(peek(dim.getSource()),
                                              dim.getIndex()));
      })
      .Case([&](memref::LoadOp load) {
        auto [buffer, indices] = locate(load.getMemRef(), load.getIndices());
        replace(tensor::ExtractOp::create(b, read(buffer), indices));
      })
      .Case([&](memref::StoreOp store) {
        auto [buffer, indices] = locate(store.getMemRef(), store.getIndices());
        write(buffer, tensor::InsertOp::create(b, store.getValue(),
                                               peek(buffer), indices));
      })
      .Case([&](vector::TransferReadOp load) {
        Value tensor = read(load.getBase());
        Operation *copy = b.clone(*load);
        copy->setOperand(0, tensor);
        replace(copy->getResult(0));
      })
      .Case([&](vector::TransferWriteOp store) {
        write(store.getBase(),
              vector::TransferWriteOp::create(
                  b, store.getValueToStore(), peek(store.getBase()),
                  store.getIndices(), store.getPermutationMapAttr(),
                  store.getMask(), store.getInBoundsAttr())
                  .getResult());
      })
      .Case([&](vector::LoadOp load) {
        convertVectorAccess(op, load.getBase(), load.getIndices(), {}, {});
      })
      .Case([&](vector::MaskedLoadOp load) {
        convertVectorAccess(op, load.getBase(), load.getIndices(),
                            load.getMask(), load.getPassThru());
      })
      .Case([&](vector::StoreOp store) {
        convertVectorAccess(op, store.getBase(), store.getIndices(), {},
                            store.getValueToStore());
      })
      .Case([&](vector::MaskedStoreOp store) {
        convertVectorAccess(op, store.getBase(), store.getIndices(),
                            store.getMask(), store.getValueToStore());
      })
      .Case([&](DestinationStyleOpInterface structured) {
        cause = convertStructured(structured);
      })
      .Default([&](Operation *) {
        bool isStatic = llvm::all_of(op->getResults(), [](Value result) {
          return !isBuffer(result) || getTensorType(result).hasStaticShape();
        });
        if (!isView(op) ||
            !(isStatic || isa<memref::SubViewOp, memref::CastOp>(op)))
          cause = (op->getName().getStringRef() +
                   " is not supported on these buffers; use subviews, "
                   "reshapes of fixed sizes, loads, stores and linalg")
                      .str();
      });
  dead.push_back(op);
  return cause;
}

LogicalResult Debufferizer::convert(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isa<func::ReturnOp>(op))
      break;
    SmallVector<Value> values(op.getOperands());
    llvm::append_range(values, op.getResults());
    bool usesBuffers = llvm::any_of(values, isBuffer);
    if (!usesBuffers && isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)) {
      if (failed(convertControl(&op)))
        return failure();
      continue;
    }
    std::string cause;
    if (llvm::any_of(values, [](Value value) {
          return isa<UnrankedMemRefType>(value.getType());
        }))
      cause = "a buffer has no rank; give it a fixed shape";
    for (Region &region : op.getRegions())
      for (Block &inner : region) {
        if (llvm::any_of(inner, [](Operation &nested) {
              return !getWrittenRoots(&nested).empty();
            }))
          cause = "its body writes a buffer; yield the value instead";
        else if (!isa<scf::SCFDialect>(op.getDialect()) || !usesBuffers)
          if (failed(convert(inner)))
            return failure();
      }
    b.setLoc(op.getLoc());
    b.setInsertionPoint(&op);
    if (cause.empty() && usesBuffers)
      cause = convert(&op);
    if (!cause.empty()) {
      refusals.add(&op, cause);
      return failure();
    }
  }
  return success();
}

/// A global that is written is a variable, and any other a constant.
void Debufferizer::bindGlobals(const SetVector<Value> &written) {
  auto module = function->getParentOfType<ModuleOp>();
  for (auto global :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    for (auto use : function.getOps<memref::GetGlobalOp>()) {
      if (use.getName() != global.getName())
        continue;
      RankedTensorType type = getTensorType(use);
      auto value = dyn_cast_if_present<TypedAttr>(global.getInitialValueAttr());
      if (global.isExternal())
        refusals.add(use, "the global '" + use.getName() +
                              "' has no value; define it in the model");
      value = value ? value : b.getZeroAttr(type);
      if (!written.contains(use)) {
        current[use] = arith::ConstantOp::create(b, use.getLoc(), value);
        continue;
      }
      OpBuilder outside(global);
      ml_program::GlobalOp::create(outside, global.getLoc(), global.getName(),
                                   type, /*is_mutable=*/true, value,
                                   b.getStringAttr("private"));
      variables.emplace_back(use, use.getNameAttr());
      current[use] = ml_program::GlobalLoadOp::create(b, use.getLoc(), type,
                                                      use.getNameAttr());
    }
    global.erase();
  }
}

/// Returns the written arguments, in their order, and then the results.
void Debufferizer::finishFunction(const SetVector<Value> &written) {
  Block &body = function.front();
  Operation *terminator = body.getTerminator();
  b.setLoc(terminator->getLoc());
  b.setInsertionPoint(terminator);
  for (auto [buffer, name] : variables)
    ml_program::GlobalStoreOp::create(b, name, peek(buffer));

  SmallVector<Value> results;
  SmallVector<DictionaryAttr> inputAttrs, outputAttrs;
  auto isReturned = [&](Value root) {
    return llvm::any_of(terminator->getOperands(), [&](Value value) {
      return getRoot(value) == root && getShapeOf(value) == getShapeOf(root);
    });
  };
  BitVector outputs(body.getNumArguments());
  for (BlockArgument argument : body.getArguments()) {
    DictionaryAttr attrs = function.getArgAttrDict(argument.getArgNumber());
    outputs[argument.getArgNumber()] = written.contains(argument);
    if (!written.contains(argument)) {
      inputAttrs.push_back(attrs);
    } else if (!isReturned(argument)) {
      results.push_back(peek(argument));
      outputAttrs.push_back(attrs);
    }
  }
  for (auto [index, value] : llvm::enumerate(terminator->getOperands())) {
    results.push_back(isBuffer(value) ? peek(value) : value);
    outputAttrs.push_back(function.getResultAttrDict(index));
  }
  terminator->setOperands(results);

  for (Operation *op : llvm::reverse(dead))
    op->erase();
  body.eraseArguments(outputs);
  for (Value argument : body.getArguments())
    if (isBuffer(argument))
      argument.setType(getTensorType(argument));
  function.setType(b.getFunctionType(body.getArgumentTypes(),
                                     terminator->getOperandTypes()));
  function.setAllArgAttrs(inputAttrs);
  function.setAllResultAttrs(outputAttrs);
}

LogicalResult Debufferizer::run() {
  Block &body = function.front();
  // All uses of a global are to have one root.
  DenseMap<Attribute, Operation *> globals;
  for (auto use : collect<memref::GetGlobalOp>(function)) {
    if (Operation *first = globals.lookup(use.getNameAttr())) {
      use->replaceAllUsesWith(first);
      use.erase();
      continue;
    }
    globals[use.getNameAttr()] = use;
    use->moveBefore(&body.front());
  }

  SetVector<Value> written = getWrittenRoots(function);
  b.setInsertionPointToStart(&body);
  bindGlobals(written);
  SmallVector<std::pair<Value, Value>> inputs;
  for (BlockArgument argument : body.getArguments()) {
    if (!isBuffer(argument))
      continue;
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !type.getElementType().isIntOrIndexOrFloat() ||
        (written.contains(argument) && !type.hasStaticShape())) {
      refusals.add("argument " + std::to_string(argument.getArgNumber()),
                   "a buffer needs a fixed shape and scalar elements");
      return failure();
    }
    if (written.contains(argument)) {
      unwritten.insert(argument);
      current[argument] =
          arith::ConstantOp::create(b, b.getZeroAttr(getTensorType(argument)));
      continue;
    }
    // It stands for the argument until that has its new type.
    current[argument] = UnrealizedConversionCastOp::create(
                            b, getTensorType(argument), ValueRange())
                            .getResult(0);
    inputs.emplace_back(current[argument], argument);
  }
  if (failed(convert(body)))
    return failure();
  finishFunction(written);
  for (auto [standIn, argument] : inputs) {
    standIn.replaceAllUsesWith(argument);
    standIn.getDefiningOp()->erase();
  }
  return success();
}

LogicalResult rvp::debufferize(func::FuncOp function, Refusals &refusals) {
  return Debufferizer(function, refusals).run();
}
