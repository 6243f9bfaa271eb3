//===- CodeGenerator.cpp - LLVM's RISC-V back end, tuned for tiles --------===//
//
// A kernel arrives in its final order and may need every register, so the
// passes that move code or lengthen live ranges must leave it alone.
//
// The back end prints text, which is then assembled in one piece. That is
// faster than a parser for each inline instruction, and the listing and the
// object cannot differ.
//
//===----------------------------------------------------------------------===//

#include "CodeGenerator.h"

#include "AllocationOrder.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using rvp::CodeGenerator;
using rvp::kKernelFnAttr;

/// The loops are unrolled already, so nothing here unrolls, vectorizes or
/// forms library calls.
static constexpr StringLiteral kFunctionPipeline =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,instcombine<no-verify-fixpoint>,"
    "simplifycfg";

/// Passes of the back end that never run.
static constexpr StringLiteral kDroppedPasses[] = {
    "early-tailduplication", "global-merge",  "machine-combiner",
    "machine-scheduler",     "post-RA-sched", "postmisched",
    "tailduplication"};

/// Passes of the back end that cannot skip one function, so any kernel drops
/// them.
static constexpr StringLiteral kLoopPasses[] = {"loop-reduce",
                                                "loop-term-fold"};

/// Passes of the back end that run on all functions but kernels.
static constexpr StringLiteral kNonKernelPasses[] = {
    "consthoist",   "early-machinelicm", "machine-cse",
    "machine-sink", "machinelicm",       "postra-machine-sink"};

namespace {
/// Notes each function's frame and calls once both are final.
class FrameRecorder : public MachineFunctionPass {
public:
  explicit FrameRecorder(rvp::CallGraph &calls)
      : MachineFunctionPass(id), calls(calls) {}

  StringRef getPassName() const override { return "Record frames"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    constexpr uint64_t kStackAlign = 16;
    const MachineFrameInfo &frame = function.getFrameInfo();
    rvp::CallGraph::Node &node = calls.add(function.getName());
    uint64_t align = std::max(frame.getMaxAlign().value(), kStackAlign);
    node.frameBytes = frame.getStackSize() + align - kStackAlign;
    node.isBounded = !frame.hasVarSizedObjects();
    // Elsewhere a call may push the return address.
    if (!function.getTarget().getTargetTriple().isRISCV())
      node.frameBytes += kStackAlign;
    if (calls.paths)
      calls.paths->add(function);
    for (const MachineBasicBlock &block : function)
      for (const MachineInstr &instruction : block)
        if (instruction.isCall())
          recordCall(instruction.getOperand(0), node);
    return false;
  }

private:
  static void recordCall(const MachineOperand &callee,
                         rvp::CallGraph::Node &node) {
    if (callee.isGlobal())
      node.callees.insert(callee.getGlobal()->getName().str());
    else if (callee.isSymbol())
      node.callees.insert(callee.getSymbolName());
    else
      node.isBounded = false;
  }

  static inline char id = 0;
  rvp::CallGraph &calls;
};

/// The back end's own pipeline, less the passes that would spoil a kernel.
class TunedPassManager : public legacy::PassManager, public OptPassGate {
public:
  TunedPassManager(const Module &module, rvp::CallGraph &calls) : calls(calls) {
    for (const Function &function : module)
      if (function.hasFnAttribute(kKernelFnAttr))
        kernels.insert(("function (" + function.getName() + ")").str());
  }

  void add(Pass *pass) override {
    const PassInfo *info =
        PassRegistry::getPassRegistry()->getPassInfo(pass->getPassID());
    StringRef argument = info ? info->getPassArgument() : "";
    if (is_contained(kDroppedPasses, argument) ||
        (is_contained(kLoopPasses, argument) && !kernels.empty())) {
      delete pass;
      return;
    }
    if (argument.ends_with("-asm-printer")) {
      legacy::PassManager::add(new FrameRecorder(calls));
      recordsFrames = true;
    }
    legacy::PassManager::add(pass);
  }

  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef pass, StringRef unit) const override {
    return !is_contained(kNonKernelPasses, pass) || !kernels.contains(unit);
  }

  bool recordsFrames = false;

private:
  rvp::CallGraph &calls;
  StringSet<> kernels;
};

/// Keeps the back end's errors, which would otherwise end the process.
struct ErrorCollector : DiagnosticHandler {
  explicit ErrorCollector(std::string &errors) : errors(errors) {}

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() == DS_Error && errors.empty()) {
      raw_string_ostream os(errors);
      DiagnosticPrinterRawOStream printer(os);
      info.print(printer);
    }
    return true;
  }

  std::string &errors;
};
} // namespace

std::vector<StringRef> CodeGenerator::getTunedPasses() {
  std::vector<StringRef> names;
  append_range(names, kDroppedPasses);
  append_range(names, kLoopPasses);
  append_range(names, kNonKernelPasses);
  return names;
}

Expected<CodeGenerator> CodeGenerator::create(const rvp::Target &target) {
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTarget();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVAsmPrinter();
  LLVMInitializeRISCVAsmParser();
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();

  Triple triple(target.getLLVMTriple());
  std::string error;
  const llvm::Target *backEnd = TargetRegistry::lookupTarget(triple, error);
  if (!backEnd)
    return createStringError(error);

  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  if (target.isHost)
    return CodeGenerator(
        backEnd->createTargetMachine(triple, "", "", options, Reloc::PIC_));
  options.MCOptions.ABIName = target.abi;
  options.DisableIntegratedAS = true;
  // Frames are described in .debug_frame, which takes no flash.
  options.ForceDwarfFrameSection = true;
  // The run function saves registers once, for all the functions below it.
  options.EnableIPRA = true;
  // Either model reaches every address of a 32-bit core.
  CodeModel::Model model =
      target.xlen == 32 ? CodeModel::Small : CodeModel::Medium;
  return CodeGenerator(backEnd->createTargetMachine(
      triple, "", target.getLLVMFeatures(), options, Reloc::Static, model));
}

void CodeGenerator::configure(Module &module) const {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr(Attribute::NoUnwind);
    function.addFnAttr(Attribute::NoRecurse);
    function.addFnAttr(Attribute::NoRedZone);
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr("no-builtins");
    function.addFnAttr("no-jump-tables", "true");
    // A backtrace has to pass through the region.
    function.addFnAttr("disable-tail-calls", "true");
  }
}

void CodeGenerator::optimize(Module &module) const {
  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager sccAnalyses;
  ModuleAnalysisManager moduleAnalyses;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(sccAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses, sccAnalyses,
                               moduleAnalyses);

  FunctionPassManager functionPasses;
  cantFail(builder.parsePassPipeline(functionPasses, kFunctionPipeline));
  for (Function &function : module)
    if (!function.isDeclaration() && !function.hasFnAttribute(kKernelFnAttr))
      functionPasses.run(function, functionAnalyses);

  ModulePassManager modulePasses;
  cantFail(builder.parsePassPipeline(modulePasses, "constmerge,globaldce"));
  modulePasses.run(module, moduleAnalyses);
}

Expected<std::string> CodeGenerator::generate(Module &module,
                                              rvp::CallGraph &calls,
                                              CodeGenFileType type) const {
  SmallString<0> text;
  raw_svector_ostream os(text);
  std::string errors;
  {
    TunedPassManager passes(module, calls);
    addAllocationOrder(passes, module.getContext());
    if (machine->addPassesToEmitFile(passes, os, nullptr, type))
      return createStringError("this LLVM cannot write code for " +
                               machine->getTargetTriple().str());
    if (!passes.recordsFrames)
      return createStringError(
          "this LLVM has no pass called *-asm-printer, so the stack cannot "
          "be measured");

    LLVMContext &context = module.getContext();
    OptPassGate &oldGate = context.getOptPassGate();
    context.setOptPassGate(passes);
    context.setDiagnosticHandler(std::make_unique<ErrorCollector>(errors));
    passes.run(module);
    context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
    context.setOptPassGate(oldGate);
  }
  if (!errors.empty())
    return createStringError("cannot generate code: " + errors);
  return std::string(text);
}

Expected<std::string> CodeGenerator::assemble(StringRef assembly) const {
  std::string errors;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(assembly), SMLoc());
  sources.setDiagHandler(
      [](const SMDiagnostic &diagnostic, void *opaque) {
        auto &first = *static_cast<std::string *>(opaque);
        if (first.empty() && diagnostic.getKind() == SourceMgr::DK_Error)
          first = (diagnostic.getMessage() + " in '" +
                   diagnostic.getLineContents().trim().take_front(80) + "'")
                      .str();
      },
      &errors);

  const llvm::Target &backEnd = machine->getTarget();
  const MCTargetOptions &options = machine->Options.MCOptions;
  const MCSubtargetInfo &subtarget = *machine->getMCSubtargetInfo();
  const MCInstrInfo &instructions = *machine->getMCInstrInfo();
  MCContext context(machine->getTargetTriple(), machine->getMCAsmInfo(),
                    machine->getMCRegisterInfo(), &subtarget, &sources,
                    &options);
  context.setDiagnosticHandler([&](const SMDiagnostic &diagnostic, bool,
                                   const SourceMgr &,
                                   std::vector<const MDNode *> &) {
    sources.PrintMessage(nulls(), diagnostic);
  });
  std::unique_ptr<MCObjectFileInfo> fileInfo(
      backEnd.createMCObjectFileInfo(context, /*PIC=*/false));
  context.setObjectFileInfo(fileInfo.get());
  // Old versions of GNU ld and of GDB know nothing newer.
  context.setDwarfVersion(2);

  SmallString<0> object;
  raw_svector_ostream os(object);
  std::unique_ptr<MCAsmBackend> assembler(backEnd.createMCAsmBackend(
      subtarget, *machine->getMCRegisterInfo(), options));
  std::unique_ptr<MCObjectWriter> writer = assembler->createObjectWriter(os);
  std::unique_ptr<MCCodeEmitter> encoder(
      backEnd.createMCCodeEmitter(instructions, context));
  std::unique_ptr<MCStreamer> streamer(backEnd.createMCObjectStreamer(
      machine->getTargetTriple(), context, std::move(assembler),
      std::move(writer), std::move(encoder), subtarget));
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(sources, context, *streamer, *machine->getMCAsmInfo()));
  std::unique_ptr<MCTargetAsmParser> targetParser(
      backEnd.createMCAsmParser(subtarget, *parser, instructions, options));
  parser->setTargetParser(*targetParser);
  if (parser->Run(/*NoInitialTextSection=*/false) || context.hadError())
    return createStringError("cannot assemble the model: " + errors);
  return std::string(object);
}
