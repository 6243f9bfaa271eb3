//===- CodeGenerator.h - LLVM's back end, tuned for tiles -------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_CODEGENERATOR_H
#define RVP_LIB_EMIT_CODEGENERATOR_H

#include "CallGraph.h"
#include "rvp/Target/Target.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace rvp {

/// On a function whose instructions are in their final order.
constexpr llvm::StringLiteral kKernelFnAttr = "rvp-kernel";

class CodeGenerator {
public:
  static llvm::Expected<CodeGenerator> create(const Target &target);

  /// The passes of the back end that are turned off by their names.
  static std::vector<llvm::StringRef> getTunedPasses();

  /// Sets the module's target and the attributes that all our code has.
  void configure(llvm::Module &module) const;

  /// Cleans up the functions that are not kernels.
  void optimize(llvm::Module &module) const;

  /// Returns the assembly or object of `module` and adds its functions to
  /// `calls`.
  llvm::Expected<std::string> generate(
      llvm::Module &module, CallGraph &calls,
      llvm::CodeGenFileType type = llvm::CodeGenFileType::AssemblyFile) const;

  /// Returns the relocatable ELF for `assembly`.
  llvm::Expected<std::string> assemble(llvm::StringRef assembly) const;

private:
  explicit CodeGenerator(llvm::TargetMachine *machine) : machine(machine) {}

  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace rvp

#endif // RVP_LIB_EMIT_CODEGENERATOR_H
