//===- Startup.cpp - The program round a model, for simulators ------------===//
//
// The code is runtime/Startup.s. This file gives it the model's figures and
// tables.
//
//===----------------------------------------------------------------------===//

#include "Startup.h"
#include "Assembly.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace rvp;

static constexpr unsigned char kStartupText[] = {
#include "Startup.inc"
};

/// Prints the table `label`: for each tensor its offset in the arena, its size
/// and its sample's offset from the table, if there are samples.
static void printTensorTable(raw_ostream &os, StringRef label,
                             ArrayRef<TensorInfo> tensors,
                             ArrayRef<std::string> samples) {
  os << "\t.p2align 2\n" << label << ":\n";
  for (auto [index, tensor] : enumerate(tensors)) {
    os << "\t.word " << tensor.offset << ", " << tensor.getNumBytes() << ", ";
    if (samples.empty())
      os << "0\n";
    else
      os << ".L" << label << index << " - " << label << '\n';
  }
  os << ".L" << label << "_end:\n";
  for (auto [index, bytes] : enumerate(samples)) {
    os << ".L" << label << index << ":\n";
    printBytes(os, bytes);
  }
}

std::string rvp::getStartupAssembly(const CompiledModel &model) {
  const EmitOptions &options = model.options;
  std::string text;
  raw_string_ostream os(text);
  auto define = [&](StringRef name, int64_t value) {
    os << "\t.set .L" << name << ", " << value << '\n';
  };
  define("XLEN", model.target.xlen);
  define("HAS_FPU", model.target.hasF);
  define("ARENA_BYTES", model.program.getImageBytes());
  define("ARENA_ALIGN", model.program.arenaAlign);
  define("STACK_BYTES", model.stackBytes);
  define("HAS_INPUTS", !options.sampleInputs.empty());
  define("HAS_OUTPUTS", !options.sampleOutputs.empty());
  for (StringRef function : {"reset", "run"})
    os << "\t.macro call_" << function << "\n\tcall " << options.name << '_'
       << function << "\n\t.endm\n";

  os << "\t.macro set_memories\n";
  for (const MemoryInfo &memory : model.program.memories)
    os << "\tlla a0, rvp_arena\n\tlla a1, rvp_arena + " << memory.offset
       << "\n\tcall " << options.name << "_set_" << memory.name << '\n';
  os << "\t.endm\n";
  os << toStringRef(ArrayRef(kStartupText)) << "\t.section .rodata\n";
  if (!options.sampleInputs.empty())
    printTensorTable(os, "rvp_embedded_inputs", model.program.inputs,
                     options.sampleInputs);
  printTensorTable(os, "rvp_outputs", model.program.outputs,
                   options.sampleOutputs);
  return text;
}
