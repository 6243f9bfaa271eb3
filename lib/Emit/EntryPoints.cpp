//===- EntryPoints.cpp - The functions that firmware calls ----------------===//

#include "EntryPoints.h"

#include "Slices.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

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
  Value *beginFunction(const Twine &suffix, Type *result,
                       unsigned numPointers = 1);
  Value *getAddress(Value *arena, int64_t offset);
  Value *getTensorAddress(Value *arena, int64_t offset);
  void buildSetters();
  Function *buildAccounting();
  void addMarker(Value *arena, size_t index, Function *account);
  Error finishRun(Function *run);
  Function *buildReset(Function *clearState);
  Value *getProgress(Value *arena);
  void buildStep(Function *run);
  void assignLayerSections(ArrayRef<Function *> parts);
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
Value *EntryPointBuilder::beginFunction(const Twine &suffix, Type *result,
                                        unsigned numPointers) {
  Function *function = Function::Create(
      FunctionType::get(
          result, SmallVector<Type *>(numPointers, builder.getPtrTy()), false),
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

Value *EntryPointBuilder::getTensorAddress(Value *arena, int64_t offset) {
  for (const MemoryInfo &memory : reverse(program.memories))
    if (offset >= memory.offset)
      return getAddress(builder.CreateLoad(builder.getPtrTy(),
                                           getAddress(arena, memory.slot)),
                        offset - memory.offset);
  return getAddress(arena, offset);
}

void EntryPointBuilder::buildSetters() {
  for (const MemoryInfo &memory : program.memories) {
    Value *arena = beginFunction("set_" + memory.name, builder.getVoidTy(), 2);
    builder.CreateStore(getCurrentFunction()->getArg(1),
                        getAddress(arena, memory.slot));
    builder.CreateRetVoid();
  }
}

/// Builds the function that charges the counters' rise to the region that ends,
/// and notes the one that starts. Its arguments are the table, the offset of
/// that region's entry and the counters. Outside all regions, the entry is a
/// spare one, after which lies the offset of the current entry.
Function *EntryPointBuilder::buildAccounting() {
  Type *word = builder.getInt32Ty();
  Function *account = Function::Create(
      FunctionType::get(builder.getVoidTy(),
                        {builder.getPtrTy(), word, word, word}, false),
      GlobalValue::InternalLinkage, model.options.name + "_account", module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", account));
  Value *table = account->getArg(0), *starting = account->getArg(1);
  Value *current = getAddress(table, int64_t(program.regions.size() + 1) *
                                         kCounterReadingBytes);
  Value *ending = builder.CreateLoad(word, current);
  builder.CreateStore(starting, current);
  for (auto [entry, opcode] :
       {std::pair(ending, Instruction::Add), {starting, Instruction::Sub}}) {
    for (unsigned counter : {0, 1}) {
      Value *sum = getAddress(builder.CreatePtrAdd(table, entry),
                              counter * sizeof(uint32_t));
      builder.CreateStore(builder.CreateBinOp(opcode,
                                              builder.CreateLoad(word, sum),
                                              account->getArg(2 + counter)),
                          sum);
    }
  }
  builder.CreateRetVoid();
  return account;
}

void EntryPointBuilder::addMarker(Value *arena, size_t index,
                                  Function *account) {
  std::string text = (kMarkerComment + Twine(index)).str();
  // A label that is convergent is never copied.
  if (!account) {
    builder
        .CreateCall(InlineAsm::get(
            FunctionType::get(builder.getVoidTy(), false), text, "", true))
        ->setConvergent();
    return;
  }

  // The reads follow the label at once, so both ways of counting agree.
  Type *word = builder.getInt32Ty();
  CallInst *counters = builder.CreateCall(
      InlineAsm::get(FunctionType::get(StructType::get(word, word), false),
                     text + "\n\tcsrr\t$0, mcycle\n\tcsrr\t$1, minstret",
                     "=r,=r,~{memory}", true));
  counters->setConvergent();
  int64_t region = index < program.markers.size()
                       ? program.markers[index].region
                       : int64_t(program.regions.size());
  builder.CreateCall(account, {getAddress(arena, model.countersOffset),
                               builder.getInt32(region * kCounterReadingBytes),
                               builder.CreateExtractValue(counters, 0),
                               builder.CreateExtractValue(counters, 1)});
}

/// Makes `run` public, and gives it the markers that the options ask for.
Error EntryPointBuilder::finishRun(Function *run) {
  run->setName(model.options.name + "_run");
  run->setLinkage(GlobalValue::ExternalLinkage);
  run->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  Value *arena = run->getArg(0);
  Function *account = nullptr;
  if (model.options.markers == Markers::Counters) {
    int64_t bytes = int64_t(program.regions.size() + 2) * kCounterReadingBytes;
    model.countersOffset =
        int64_t(alignTo(program.arenaBytes, kCounterReadingBytes));
    program.arenaBytes = model.countersOffset + bytes;
    account = buildAccounting();
    builder.SetInsertPoint(&run->front().front());
    for (int64_t offset = 0; offset < bytes; offset += sizeof(uint32_t))
      builder.CreateStore(
          builder.getInt32(offset == bytes - kCounterReadingBytes
                               ? offset - kCounterReadingBytes
                               : 0),
          getAddress(arena, model.countersOffset + offset));
  }

  if (Function *marker = module.getFunction(kMarkerFunction)) {
    for (User *user : make_early_inc_range(marker->users())) {
      auto *call = dyn_cast<CallInst>(user);
      auto *index = call && call->arg_size() == 1
                        ? dyn_cast<ConstantInt>(call->getArgOperand(0))
                        : nullptr;
      if (!index || index->uge(program.markers.size()) ||
          call->getFunction() != run)
        return createStringError("a marker must be in the run function, and be "
                                 "one of those in rvp.program");
      builder.SetInsertPoint(call);
      if (model.options.markers != Markers::None && !model.target.isHost)
        addMarker(arena, index->getZExtValue(), account);
      call->eraseFromParent();
    }
    marker->eraseFromParent();
  }
  for (BasicBlock &block : *run) {
    if (!isa<ReturnInst>(block.getTerminator()) || model.target.isHost)
      continue;
    builder.SetInsertPoint(block.getTerminator());
    addMarker(arena, program.markers.size(), account);
  }
  return Error::success();
}

/// Returns the address of the word that is 0 between inferences, 1 during a
/// step, and between steps what `kResumeFunction` left.
Value *EntryPointBuilder::getProgress(Value *arena) {
  const MemoryInfo *state = program.findMemory("state");
  return getTensorAddress(arena, state ? state->offset : 0);
}

void EntryPointBuilder::buildStep(Function *run) {
  Type *word = builder.getInt32Ty(), *pointer = builder.getPtrTy();
  Value *arena = beginFunction("step", word);
  getCurrentFunction()->addRetAttr(Attribute::SExt);
  if (model.target.isHost) {
    builder.CreateCall(run, arena);
    builder.CreateRet(builder.getInt32(1));
    return;
  }
  model.sliceOffset = int64_t(alignTo(program.arenaBytes, program.arenaAlign));
  Value *progress = getProgress(arena);
  Value *before = builder.CreateLoad(word, progress);
  builder.CreateStore(builder.getInt32(1), progress);
  CallInst *after = builder.CreateCall(
      module.getOrInsertFunction(kResumeFunction, word, pointer, pointer, word),
      {arena, getAddress(arena, model.sliceOffset), before});
  after->addParamAttr(2, Attribute::SExt);
  builder.CreateStore(after, progress);
  builder.CreateRet(builder.CreateZExt(builder.CreateIsNull(after), word));

  // A plain run gives up an inference that is suspended.
  builder.SetInsertPoint(&run->front().front());
  arena = run->getArg(0);
  progress = getProgress(arena);
  Value *isStepping = builder.CreateAnd(builder.CreateLoad(word, progress), 1);
  builder.CreateStore(isStepping, progress);
  builder.CreateStore(isStepping,
                      getAddress(arena, model.sliceOffset + kSliceIsStepping),
                      /*isVolatile=*/true);
}

/// What several layers share goes with the first.
void EntryPointBuilder::assignLayerSections(ArrayRef<Function *> parts) {
  for (auto [function, marker] : zip_equal(parts, program.markers)) {
    SetVector<Value *> reached;
    reached.insert(function);
    for (size_t i = 0; i < reached.size(); ++i) {
      auto *object = dyn_cast<GlobalObject>(reached[i]);
      if (object && (object->hasSection() || object->isDeclaration()))
        continue;
      if (object)
        object->setSection(Twine(isa<Function>(object) ? ".text." : ".rodata.")
                               .concat(model.options.name +
                                       kLayerSection.str() +
                                       std::to_string(marker.region))
                               .str());
      if (auto *code = dyn_cast<Function>(reached[i]))
        for (Instruction &instruction : instructions(code))
          reached.insert_range(make_filter_range(instruction.operand_values(),
                                                 IsaPred<Constant>));
      else if (!object)
        reached.insert_range(cast<User>(reached[i])->operand_values());
    }
  }
}

Function *EntryPointBuilder::buildReset(Function *clearState) {
  Value *arena = beginFunction("reset", builder.getVoidTy());
  if (clearState)
    builder.CreateCall(clearState, arena);
  if (model.slice != 0)
    builder.CreateStore(builder.getInt32(0), getProgress(arena));
  builder.CreateRetVoid();
  return getCurrentFunction();
}

void EntryPointBuilder::buildAccessors(StringRef kind,
                                       ArrayRef<TensorInfo> tensors) {
  for (auto [index, tensor] : enumerate(tensors)) {
    Value *arena = beginFunction(kind + Twine(index), builder.getPtrTy());
    builder.CreateRet(getTensorAddress(arena, tensor.offset));
  }
}

void EntryPointBuilder::buildSelfTest(Function *reset, Function *run) {
  const EmitOptions &options = model.options;
  Type *pointer = builder.getPtrTy();
  Type *size = builder.getIntNTy(model.target.xlen);
  auto addSample = [&](StringRef bytes) {
    Constant *data =
        ConstantDataArray::getString(module.getContext(), bytes, false);
    auto *sample = new GlobalVariable(module, data->getType(), true,
                                      GlobalValue::PrivateLinkage, data,
                                      options.name + "_sample");
    sample->setAlignment(Align(program.arenaAlign));
    if (!model.target.isHost)
      sample->setSection((".rodata." + options.name + kSelfTestSection).str());
    return sample;
  };
  // Calls memcpy or memcmp on a tensor and its sample.
  auto callOnSample = [&](StringRef callee, Type *result, Value *tensor,
                          StringRef bytes) {
    return builder.CreateCall(
        module.getOrInsertFunction(callee, result, pointer, pointer, size),
        {tensor, addSample(bytes), ConstantInt::get(size, bytes.size())});
  };

  Value *arena = beginFunction("self_test", builder.getInt32Ty());
  getCurrentFunction()->addRetAttr(Attribute::SExt);
  if (!model.target.isHost)
    getCurrentFunction()->setSection(
        (".text." + options.name + kSelfTestSection).str());
  builder.CreateCall(reset, arena);
  // An input in the caller's memory may only be read.
  SmallVector<std::pair<Value *, Value *>> callersInputs;
  for (auto [index, input, bytes] :
       enumerate(program.inputs, options.sampleInputs)) {
    const MemoryInfo *memory = program.findMemory("input" + utostr(index));
    if (!memory) {
      callOnSample("memcpy", pointer, getTensorAddress(arena, input.offset),
                   bytes);
      continue;
    }
    Value *slot = getAddress(arena, memory->slot);
    callersInputs.emplace_back(builder.CreateLoad(pointer, slot), slot);
    builder.CreateStore(addSample(bytes), slot);
  }
  builder.CreateCall(run, arena);
  for (auto [address, slot] : callersInputs)
    builder.CreateStore(address, slot);
  Value *difference = builder.getInt32(0);
  for (auto [output, bytes] : zip_equal(program.outputs, options.sampleOutputs))
    difference = builder.CreateOr(
        difference,
        callOnSample("memcmp", builder.getInt32Ty(),
                     getTensorAddress(arena, output.offset), bytes));
  builder.CreateCall(reset, arena);
  builder.CreateRet(builder.CreateZExt(builder.CreateIsNull(difference),
                                       builder.getInt32Ty()));
}

Error EntryPointBuilder::build() {
  Function *run = nullptr;
  if (Error error = findStep(program.runFunction).moveInto(run))
    return error;
  SmallVector<Function *> parts;
  for (const MarkerInfo &marker : program.markers) {
    parts.push_back(module.getFunction(marker.function));
    if (!parts.back() || parts.back()->isDeclaration())
      return createStringError("rvp.program names the function '" +
                               marker.function +
                               "', which the module must define");
  }
  Function *clearState = nullptr;
  if (!program.resetFunction.empty())
    if (Error error = findStep(program.resetFunction).moveInto(clearState))
      return error;

  // The module's symbols give up their names until the public ones are taken.
  MapVector<GlobalValue *, std::string> names;
  for (auto [function, marker] : zip_equal(parts, program.markers))
    names.insert({function, program.regions[marker.region].name});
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

  names.erase(run);
  if (Error error = finishRun(run))
    return error;
  Function *reset = buildReset(clearState);
  if (model.slice != 0)
    buildStep(run);
  if (model.options.layerSections && !model.target.isHost)
    assignLayerSections(parts);
  buildSetters();
  buildAccessors("input", program.inputs);
  buildAccessors("output", program.outputs);
  if (model.options.selfTest)
    buildSelfTest(reset, run);

  for (auto &[value, name] : names)
    value->setName(model.options.name + "_" + toIdentifier(name));
  for (auto [function, marker] : zip_equal(parts, program.markers)) {
    marker.function = function->getName();
    if (std::string &first = program.regions[marker.region].function;
        first.empty())
      first = marker.function;
  }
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
