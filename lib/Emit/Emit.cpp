//===- Emit.cpp - From the LLVM dialect to an object ----------------------===//

#include "rvp/Emit/Emit.h"
#include "Assembly.h"
#include "Checkpoints.h"
#include "CodeGenerator.h"
#include "EntryPoints.h"
#include "Helpers.h"
#include "Slices.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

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
  model.slice = codegen.slice;
  if (model.target.isHost && options.markers == Markers::Counters)
    return createStringError(
        "--markers=counters reads RISC-V's counters, so it "
        "cannot go with --march=host");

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
  if (model.target.hasF && !model.target.isHost &&
      codegen.optimize != Optimize::Size &&
      codegen.optimize != Optimize::None && codegen.squeeze == 0)
    if (Error error = inlineHelpers(*module, model.target))
      return error;
  generator->optimize(*module);
  return PreparedModule{std::move(model), std::move(*generator),
                        std::move(module)};
}

/// Reads the sizes of the sections and the regions from `model.object`.
static Error measure(CompiledModel &model, const CallGraph &calls) {
  auto file = object::ObjectFile::createObjectFile(
      MemoryBufferRef(model.object, model.options.name));
  if (!file)
    return file.takeError();
  for (object::SectionRef section : (*file)->sections())
    if (section.isText() || section.isData())
      (section.isText() ? model.textBytes : model.rodataBytes) +=
          static_cast<int64_t>(section.getSize());
  StringMap<int64_t> sizes;
  for (auto [symbol, size] : object::computeSymbolSizes(**file))
    sizes[cantFail(symbol.getName())] = static_cast<int64_t>(size);
  StringSet<> seen;
  model.regionCodeBytes.resize(model.program.regions.size());
  for (const MarkerInfo &marker : model.program.markers) {
    int64_t &bytes = model.regionCodeBytes[marker.region];
    calls.visitNew(marker.function, seen,
                   [&](StringRef function) { bytes += sizes[function]; });
  }
  return calls.getStackBytes().moveInto(model.stackBytes);
}

/// Returns the assembly of `module`, and then that of its helpers. Only the
/// code generator knows which those are, and they may need others in turn.
static Expected<std::vector<std::string>>
generateParts(std::unique_ptr<Module> module, const CodeGenerator &generator,
              CompiledModel &model, CallGraph &calls) {
  LLVMContext &context = module->getContext();
  std::vector<std::string> parts;
  while (true) {
    if (Error error =
            generator.generate(*module, calls).moveInto(parts.emplace_back()))
      return error;
    std::set<std::string> undefined = calls.getUndefined();
    undefined.erase(kResumeFunction.str());
    if (undefined.empty())
      return parts;
    for (const char *helper : {"__addsf3", "__subsf3", "__mulsf3", "__divsf3"})
      model.hasSoftFloat |= undefined.count(helper) != 0;
    if (Error error =
            loadHelpers(undefined, model.target, context).moveInto(module))
      return error;
    generator.configure(*module);
    if (calls.paths)
      boundHelperLoops(*module);
  }
}

/// As `generateParts`, with checkpoints that are as far apart as will do.
static Expected<std::vector<std::string>>
generateSlices(PreparedModule &prepared, CallGraph &calls) {
  CompiledModel &model = prepared.model;
  bool usesFloats =
      model.target.hasF && any_of(*prepared.module, [](Function &function) {
        return any_of(instructions(function), [](Instruction &instruction) {
          return instruction.getType()->isFloatingPointTy() ||
                 any_of(instruction.operand_values(), [](Value *operand) {
                   return operand->getType()->isFloatingPointTy();
                 });
        });
      });
  constexpr int64_t kLeastSpacing = 16, kMostSpacing = 1 << 16;
  for (int64_t spacing =
           std::clamp(model.slice / 8, kLeastSpacing, kMostSpacing);
       ; spacing = std::max(spacing / 4, kLeastSpacing)) {
    std::unique_ptr<Module> module = CloneModule(*prepared.module);
    Function &run = *module->getFunction(model.options.name + "_run");
    // A checkpoint must know whether a step is running, which this store says.
    IRBuilder<> builder(find_if(run.front(), [](Instruction &instruction) {
                          return instruction.isVolatile();
                        })->getNextNode());
    int64_t scratchBytes = addCheckpoints(
        run,
        builder.CreatePtrAdd(run.getArg(0), builder.getIntN(model.target.xlen,
                                                            model.sliceOffset)),
        kSuspendFunction, spacing, model.target);
    calls = CallGraph();
    calls.paths.emplace();
    auto parts =
        generateParts(std::move(module), prepared.generator, model, calls);
    if (!parts)
      return parts;
    Expected<int64_t> least =
        finishSlices(*parts, model, calls, usesFloats, scratchBytes);
    if (!least)
      return least.takeError();
    if (*least <= model.slice)
      return parts;
    if (spacing == kLeastSpacing)
      return createStringError(
          formatv("--slice={0} is too short: a step of this model may need "
                  "about {1} instructions",
                  model.slice, *least));
  }
}

/// The host's object has its helpers inside, so that the C library's cannot
/// change a bit.
static Error generateForHost(PreparedModule &prepared, CallGraph &calls) {
  auto &[model, generator, module] = prepared;
  for (auto type :
       {CodeGenFileType::AssemblyFile, CodeGenFileType::ObjectFile}) {
    while (true) {
      calls = CallGraph();
      if (Error error = generator.generate(*CloneModule(*module), calls, type)
                            .moveInto(type == CodeGenFileType::ObjectFile
                                          ? model.object
                                          : model.assembly))
        return error;
      std::set<std::string> undefined = calls.getUndefined();
      if (undefined.empty())
        break;
      if (Error error = linkHelpers(*module, undefined, model.target))
        return error;
      generator.configure(*module);
    }
  }
  return Error::success();
}

static Error generateForCore(PreparedModule &prepared, CallGraph &calls) {
  auto &[model, generator, module] = prepared;
  auto parts = model.slice != 0
                   ? generateSlices(prepared, calls)
                   : generateParts(std::move(module), generator, model, calls);
  if (!parts)
    return parts.takeError();
  model.assembly = joinAssembly(*parts, model);
  return generator.assemble(model.assembly).moveInto(model.object);
}

Expected<CompiledModel> rvp::compileModule(mlir::ModuleOp source,
                                           const EmitOptions &options) {
  LLVMContext context;
  Expected<PreparedModule> prepared = prepare(source, options, context);
  if (!prepared)
    return prepared.takeError();
  CompiledModel &model = prepared->model;
  CallGraph calls;
  if (Error error = model.target.isHost ? generateForHost(*prepared, calls)
                                        : generateForCore(*prepared, calls))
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
