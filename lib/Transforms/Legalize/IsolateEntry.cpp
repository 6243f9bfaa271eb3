//===- IsolateEntry.cpp - Choose one function and inline the rest ---------===//

#include "PrepareEntry.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace rvp;

constexpr int64_t kMaxOps = 1'000'000;
constexpr unsigned kMaxCallDepth = 64;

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

FailureOr<func::FuncOp> rvp::isolateEntry(ModuleOp module, StringRef name) {
  // A transform script has done its work, or was never to run here.
  constexpr StringLiteral kHoldsScript = "transform.with_named_sequence";
  module->removeAttr(kHoldsScript);
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (op.getName().getDialectNamespace() == "transform" ||
        (isa<ModuleOp>(op) && op.hasAttr(kHoldsScript) &&
         cast<ModuleOp>(op).getOps<func::FuncOp>().empty()))
      op.erase();
  FailureOr<func::FuncOp> entry = chooseEntry(module, name);
  if (failed(entry) || failed(CallInliner(module).run(*entry)))
    return failure();
  for (auto other : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (other != *entry)
      other.erase();
  entry->setPublic();
  return entry;
}
