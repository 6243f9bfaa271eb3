//===- Emit.cpp - From the LLVM dialect to an object ----------------------===//

#include "rvp/Emit/Emit.h"
#include "Assembly.h"
#include "CodeGenerator.h"
#include "EntryPoints.h"
#include "Helpers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace rvp;

void rvp::registerTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

Error rvp::checkSymbolPrefix(StringRef name) {
  if (!name.empty() && !isDigit(name.front()) &&
      all_of(name, [](char c) { return isAlnum(c) || c == '_'; }))
    return Error::success();
  return createStringError("the name '" + name +
                           "' is not a C identifier: use letters, digits and "
                           "'_', and do not start with a digit");
}

namespace {
/// A module that is ready for the code generator.
struct PreparedModule {
  CompiledModel model;
  CodeGenerator generator;
  std::unique_ptr<Module> module;
};
} // namespace

static Expected<PreparedModule> prepare(mlir::ModuleOp source,
                                        const EmitOptions &options,
                                        LLVMContext &context) {
  if (Error error = checkSymbolPrefix(options.name))
    return error;
  std::optional<ProgramInfo> program = getProgramInfo(source);
  if (!program)
    return createStringError("the module has no rvp.program attribute; "
                             "lower it with rvp-opt --rvp-pipeline first");
  const CodegenOptions codegen = getCodegenOptions(source);
  CompiledModel model;
  model.target = codegen.target;
  model.options = options;
  model.program = std::move(*program);

  Expected<CodeGenerator> generator = CodeGenerator::create(model.target);
  if (!generator)
    return generator.takeError();
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, options.name);
  if (!module)
    return createStringError("the module is not all in the LLVM dialect");
  for (auto function : source.getOps<mlir::LLVM::LLVMFuncOp>())
    if (hasFlag(function, Flag::Kernel))
      module->getFunction(function.getName())->addFnAttr(kKernelFnAttr);
  if (Error error = addEntryPoints(*module, model))
    return error;
  generator->configure(*module);
  if (model.target.hasF && codegen.optimize != Optimize::Size &&
      codegen.optimize != Optimize::None && codegen.squeeze == 0)
    if (Error error = inlineHelpers(*module, model.target))
      return error;
  generator->optimize(*module);
  return PreparedModule{std::move(model), std::move(*generator),
                        std::move(module)};
}

/// Reads the sizes of the sections and the regions from `model.object`.
static Error measure(CompiledModel &model, const CallGraph &calls) {
  auto file = object::ObjectFile::createELFObjectFile(
      MemoryBufferRef(model.object, model.options.name));
  if (!file)
    return file.takeError();
  auto &elf = cast<object::ELFObjectFileBase>(**file);
  for (object::ELFSectionRef section : elf.sections())
    if (section.getFlags() & ELF::SHF_ALLOC)
      (section.isText() ? model.textBytes : model.rodataBytes) +=
          static_cast<int64_t>(section.getSize());

  StringMap<int64_t> sizes;
  for (object::ELFSymbolRef symbol : elf.symbols())
    sizes[cantFail(symbol.getName())] = static_cast<int64_t>(symbol.getSize());
  StringSet<> seen;
  model.regionCodeBytes.resize(model.program.regions.size());
  for (const MarkerInfo &marker : model.program.markers) {
    int64_t &bytes = model.regionCodeBytes[marker.region];
    calls.visitNew(marker.function, seen,
                   [&](StringRef function) { bytes += sizes[function]; });
  }
  return calls.getStackBytes().moveInto(model.stackBytes);
}

Expected<CompiledModel> rvp::compileModule(mlir::ModuleOp source,
                                           const EmitOptions &options) {
  LLVMContext context;
  Expected<PreparedModule> prepared = prepare(source, options, context);
  if (!prepared)
    return prepared.takeError();
  auto &[model, generator, module] = *prepared;

  CallGraph calls;
  std::vector<std::string> parts;
  // Only the code generator knows which helpers a module needs, and those may
  // need others in turn.
  while (true) {
    if (Error error =
            generator.generate(*module, calls).moveInto(parts.emplace_back()))
      return error;
    std::set<std::string> undefined = calls.getUndefined();
    if (undefined.empty())
      break;
    for (const char *helper : {"__addsf3", "__subsf3", "__mulsf3", "__divsf3"})
      model.hasSoftFloat |= undefined.count(helper) != 0;
    if (Error error =
            loadHelpers(undefined, model.target, context).moveInto(module))
      return error;
    generator.configure(*module);
  }

  model.assembly = joinAssembly(parts, model);
  if (Error error = generator.assemble(model.assembly).moveInto(model.object))
    return error;
  if (Error error = measure(model, calls))
    return error;
  return std::move(model);
}

Expected<std::string> rvp::emitLLVMIR(mlir::ModuleOp source,
                                      const EmitOptions &options) {
  LLVMContext context;
  Expected<PreparedModule> prepared = prepare(source, options, context);
  if (!prepared)
    return prepared.takeError();
  std::string text;
  raw_string_ostream(text) << *prepared->module;
  return text;
}
