//===- Helpers.cpp - Arithmetic that a core lacks -------------------------===//

#include "Helpers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

alignas(4) static constexpr unsigned char kBitcode32[] = {
#include "Runtime32.inc"
};
alignas(4) static constexpr unsigned char kBitcode64[] = {
#include "Runtime64.inc"
};

Expected<std::unique_ptr<Module>>
rvp::loadHelpers(const std::set<std::string> &names, const Target &target,
                 LLVMContext &context) {
  StringRef bitcode = target.xlen == 32 ? toStringRef(ArrayRef(kBitcode32))
                                        : toStringRef(ArrayRef(kBitcode64));
  Expected<std::unique_ptr<Module>> parsed =
      parseBitcodeFile(MemoryBufferRef(bitcode, "runtime"), context);
  if (!parsed)
    return parsed;
  Module &module = **parsed;

  for (const std::string &name : names) {
    Function *function = module.getFunction(name);
    if (!function || function->isDeclaration())
      return createStringError("the model needs the function '" + name +
                               "', which the compiler does not provide");
  }
  // The bitcode is for the least core; the model's target takes its place.
  module.eraseNamedMetadata(module.getOrInsertModuleFlagsMetadata());
  for (Function &function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    if (!names.count(function.getName().str()))
      function.deleteBody();
  }
  for (GlobalVariable &table : make_early_inc_range(module.globals())) {
    table.removeDeadConstantUsers();
    if (table.use_empty())
      table.eraseFromParent();
    else
      table.setLinkage(GlobalValue::PrivateLinkage);
  }
  return parsed;
}

Error rvp::linkHelpers(Module &module, const std::set<std::string> &names,
                       const Target &target) {
  Expected<std::unique_ptr<Module>> helpers =
      loadHelpers(names, target, module.getContext());
  if (!helpers)
    return helpers.takeError();
  (*helpers)->setTargetTriple(module.getTargetTriple());
  (*helpers)->setDataLayout(module.getDataLayout());
  // The linker would not find a local function by its name.
  SmallVector<std::string> locals(names.begin(), names.end());
  for (Function &function : module) {
    if (!function.hasLocalLinkage())
      continue;
    locals.push_back(function.getName().str());
    function.setLinkage(GlobalValue::ExternalLinkage);
  }
  if (Linker::linkModules(module, std::move(*helpers)))
    return createStringError("cannot link the runtime into the model");
  for (const std::string &name : locals)
    module.getFunction(name)->setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

Error rvp::inlineHelpers(Module &module, const Target &target) {
  std::set<std::string> names;
  for (const char *name : {"expf", "tanhf"})
    if (Function *function = module.getFunction(name);
        function && function->isDeclaration())
      names.insert(name);
  SmallVector<CallInst *> calls;
  for (Function &function : module) {
    if (names.empty() || function.isDeclaration())
      continue;
    LoopInfo loops((DominatorTree(function)));
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction);
          call && names.count(call->getCalledOperand()->getName().str()) &&
          loops.getLoopFor(call->getParent()))
        calls.push_back(call);
  }
  if (calls.empty())
    return Error::success();
  if (Error error = linkHelpers(module, names, target))
    return error;
  for (CallInst *call : calls) {
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
  for (const std::string &name : names)
    module.getFunction(name)->deleteBody();
  return Error::success();
}
