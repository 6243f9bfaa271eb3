//===- CodeGeneratorTest.cpp - What the back end must still have ----------===//

#include "lib/Emit/CodeGenerator.h"

#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"

#include "gtest/gtest.h"

using namespace llvm;

// A pass that LLVM renamed would run again, and slow the kernels without a
// word.
TEST(CodeGenerator, NamesOnlyPassesThatExist) {
  cantFail(rvp::CodeGenerator::create(
      cantFail(rvp::Target::get("rv32imc", "", ""))));
  PassRegistry &registry = *PassRegistry::getPassRegistry();
  initializeCodeGen(registry);
  initializeGlobalMergePass(registry);
  initializeScalarOpts(registry);
  for (StringRef name : rvp::CodeGenerator::getTunedPasses())
    EXPECT_NE(registry.getPassInfo(name), nullptr) << name.str();
}
