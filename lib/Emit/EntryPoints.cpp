//===- EntryPoints.cpp - The functions that firmware calls ----------------===//

#include "EntryPoints.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;

/// Returns `text` as the tail of a C identifier of readable length.
static std::string toIdentifier(StringRef text) {
  constexpr size_t kMaxLength = 80;
  std::string result;
  for (char c : text) {
    if (isAlnum(c))
      result += c;
    else if (!result.empty() && result.back() != '_')
      result += '_';
  }
  StringRef trimmed = StringRef(result).take_front(kMaxLength).rtrim('_');
  return trimmed.empty() ? "unnamed" : trimmed.str();
}

namespace {
class EntryPointBuilder {
public:
  EntryPointBuilder(Module &module, CompiledModel &model)
      : module(module), model(model), program(model.program),
        builder(module.getContext()) {}

  Error build();

private:
  Expected<Function *> findStep(StringRef name);
  Value *beginFunction(const Twine &suffix, Type *result);
  Value *getAddress(Value *arena, int64_t offset);
  void addMarker(Value *arena, size_t index);
  Function *buildRun(ArrayRef<Function *> regions);
  Function *buildReset(Function *clearState);
  void buildAccessors(StringRef kind, ArrayRef<TensorInfo> tensors);
  void buildSelfTest(Function *reset, Function *run);
  Function *getCurrentFunction() {
    return builder.GetInsertBlock()->getParent();
  }

  Module &module;
  CompiledModel &model;
  ProgramInfo &program;
  IRBuilder<> builder;
};
} // namespace

Expected<Function *> EntryPointBuilder::findStep(StringRef name) {
  Function *function = module.getFunction(name);
  auto *type =
      FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false);
  if (!function || function->isDeclaration() ||
      function->getFunctionType() != type)
    return createStringError("rvp.program names the function '" + name +
                             "', which the module must define as void(ptr)");
  return function;
}

/// Starts the public function `<name>_<suffix>` and returns its arena.
Value *EntryPointBuilder::beginFunction(const Twine &suffix, Type *result) {
  Function *function = Function::Create(
      FunctionType::get(result, builder.getPtrTy(), false),
      GlobalValue::ExternalLinkage, model.options.name + "_" + suffix, module);
  function->setDSOLocal(true);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  function->getArg(0)->setName("arena");
  return function->getArg(0);
}

Value *EntryPointBuilder::getAddress(Value *arena, int64_t offset) {
  return builder.CreateInBoundsPtrAdd(
      arena, builder.getIntN(model.target.xlen, offset));
}

void EntryPointBuilder::addMarker(Value *arena, size_t index) {
  std::string label = getMarkerLabel(index) + ":";
  if (model.options.markers != Markers::Counters) {
    builder.CreateCall(InlineAsm::get(
        FunctionType::get(builder.getVoidTy(), false), label, "", true));
    return;
  }
  // The same six instructions at any offset, so that their cost can be stated.
  // They follow the label, so both ways of counting give the same figures.
  int64_t offset = model.countersOffset + index * kCounterReadingBytes;
  std::string text =
      formatv("{0}\n"
              "\tlui\tt0, {1}\n"
              "\tadd\tt0, t0, $0\n"
              "\tcsrr\tt1, mcycle\n"
              "\tcsrr\tt2, minstret\n"
              "\tsw\tt1, {2}(t0)\n"
              "\tsw\tt2, {3}(t0)",
              label, (offset + 0x800) >> 12, SignExtend64<12>(offset),
              SignExtend64<12>(offset) + 4);
  auto *type = FunctionType::get(builder.getVoidTy(), arena->getType(), false);
  builder.CreateCall(
      InlineAsm::get(type, text, "r,~{x5},~{x6},~{x7},~{memory}", true), arena);
}

Function *EntryPointBuilder::buildRun(ArrayRef<Function *> regions) {
  Value *arena = beginFunction("run", builder.getVoidTy());
  for (auto [index, region] : enumerate(regions)) {
    if (model.options.markers != Markers::None)
      addMarker(arena, index);
    builder.CreateCall(region, arena);
  }
  addMarker(arena, regions.size());
  builder.CreateRetVoid();
  return getCurrentFunction();
}

Function *EntryPointBuilder::buildReset(Function *clearState) {
  Value *arena = beginFunction("reset", builder.getVoidTy());
  if (clearState)
    builder.CreateCall(clearState, arena);
  builder.CreateRetVoid();
  return getCurrentFunction();
}

void EntryPointBuilder::buildAccessors(StringRef kind,
                                       ArrayRef<TensorInfo> tensors) {
  for (auto [index, tensor] : enumerate(tensors)) {
    Value *arena = beginFunction(kind + Twine(index), builder.getPtrTy());
    builder.CreateRet(getAddress(arena, tensor.offset));
  }
}

void EntryPointBuilder::buildSelfTest(Function *reset, Function *run) {
  const EmitOptions &options = model.options;
  Type *pointer = builder.getPtrTy();
  Type *size = builder.getIntNTy(model.target.xlen);
  // Calls memcpy or memcmp on a tensor and its sample.
  auto callOnSample = [&](StringRef callee, Type *result, Value *tensor,
                          StringRef bytes) {
    Constant *data =
        ConstantDataArray::getString(module.getContext(), bytes, false);
    auto *sample = new GlobalVariable(module, data->getType(), true,
                                      GlobalValue::PrivateLinkage, data,
                                      options.name + "_sample");
    sample->setSection((".rodata." + options.name + kSelfTestSection).str());
    return builder.CreateCall(
        module.getOrInsertFunction(callee, result, pointer, pointer, size),
        {tensor, sample, ConstantInt::get(size, bytes.size())});
  };

  Value *arena = beginFunction("self_test", builder.getInt32Ty());
  getCurrentFunction()->addRetAttr(Attribute::SExt);
  getCurrentFunction()->setSection(
      (".text." + options.name + kSelfTestSection).str());
  builder.CreateCall(reset, arena);
  for (auto [input, bytes] : zip_equal(program.inputs, options.sampleInputs))
    callOnSample("memcpy", pointer, getAddress(arena, input.offset), bytes);
  builder.CreateCall(run, arena);
  Value *difference = builder.getInt32(0);
  for (auto [output, bytes] : zip_equal(program.outputs, options.sampleOutputs))
    difference = builder.CreateOr(
        difference, callOnSample("memcmp", builder.getInt32Ty(),
                                 getAddress(arena, output.offset), bytes));
  builder.CreateCall(reset, arena);
  builder.CreateRet(builder.CreateZExt(builder.CreateIsNull(difference),
                                       builder.getInt32Ty()));
}

Error EntryPointBuilder::build() {
  SmallVector<Function *> regions;
  for (const RegionInfo &region : program.regions)
    if (Error error =
            findStep(region.function).moveInto(regions.emplace_back()))
      return error;
  Function *clearState = nullptr;
  if (!program.resetFunction.empty())
    if (Error error = findStep(program.resetFunction).moveInto(clearState))
      return error;

  // The module's symbols give up their names until the public ones are taken.
  MapVector<GlobalValue *, std::string> names;
  for (auto [function, region] : zip_equal(regions, program.regions))
    names.insert({function, region.name});
  for (GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration())
      continue;
    auto *variable = dyn_cast<GlobalVariable>(&object);
    if (variable && !variable->isConstant())
      return createStringError("the global '" + object.getName() +
                               "' is writable; all state must be in the arena");
    names.insert({&object, object.getName().str()});
    object.setName("");
    object.setLinkage(GlobalValue::InternalLinkage);
    object.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  }

  if (model.options.markers == Markers::Counters) {
    model.countersOffset = alignTo(program.arenaBytes, kCounterReadingBytes);
    program.arenaBytes =
        model.countersOffset + (regions.size() + 1) * kCounterReadingBytes;
    program.arenaAlign = std::max<int64_t>(program.arenaAlign, 4);
  }
  Function *run = buildRun(regions);
  Function *reset = buildReset(clearState);
  buildAccessors("input", program.inputs);
  buildAccessors("output", program.outputs);
  if (model.options.selfTest)
    buildSelfTest(reset, run);

  for (auto &[value, name] : names)
    value->setName(model.options.name + "_" + toIdentifier(name));
  for (auto [function, region] : zip_equal(regions, program.regions))
    region.function = function->getName();
  if (clearState)
    program.resetFunction = clearState->getName();
  return Error::success();
}

std::string rvp::getMarkerLabel(size_t index) {
  return ".Lregion" + std::to_string(index);
}

Error rvp::addEntryPoints(Module &module, CompiledModel &model) {
  return EntryPointBuilder(module, model).build();
}
