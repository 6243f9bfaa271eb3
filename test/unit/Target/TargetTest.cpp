//===- TargetTest.cpp - Tests of ISA strings and presets ------------------===//

#include "rvp/Target/Target.h"

#include "gtest/gtest.h"

using namespace llvm;
using namespace rvp;

/// The canonical ISA and the ABI, or the error.
static std::string resolve(StringRef march, StringRef mcpu = "",
                           StringRef mabi = "") {
  Expected<Target> target = Target::get(march, mcpu, mabi);
  if (!target)
    return toString(target.takeError());
  return target->getISAString() + " " + target->abi;
}

TEST(Target, AcceptsVendorsStrings) {
  const std::pair<const char *, const char *> cases[] = {
      {"", "rv32imc_p0p9 ilp32"},
      {" RV32IMC_P0P9\r\n", "rv32imc_p0p9 ilp32"},
      {"rv32imcp0p9p11", "rv32imc_p0p9 ilp32"},
      {"rv64gc_p0p20", "rv64imafdc_p0p20 lp64d"},
      {"rv32imafcpzpsfoperand_xtheade", "rv32imafc_p0p9_zpsfoperand ilp32f"},
      {"rv32imafcp_zpn_zpsfoperand_xtheade",
       "rv32imafc_p0p9_zpsfoperand ilp32f"},
      {"rv32imafdcpzp64_xtheade", "rv32imafdc_p0p9_zpsfoperand ilp32d"},
      {"rv32imacp_xtheade", "rv32imac_p0p9 ilp32"},
      {"rv32imc_zpn", "rv32imc_p0p9 ilp32"},
      {"rv32imafc_xxldsp", "rv32imafc_p0p5 ilp32f"},
      {"rv32imafdc_zba_zbb_zbc_zbs_xxldspn1x",
       "rv32imafdc_p0p5_zba_zbb_zbc_zbs ilp32d"},
      {"rv32i2p1_m2p0_c2p0_p0p5_zicsr2p0_xandes5p0", "rv32imc_p0p5 ilp32"},
      {"rv32imc_p0p9_xandes", "rv32imc_p0p5 ilp32"},
      {"rv32imcxandes", "rv32imc ilp32"},
      {"rv32imac_zicsr_zp052b_xandes", "rv32imac_p0p5_zpsfoperand ilp32"},
      {"rv32gc_zp052b", "rv32imafdc_p0p5_zpsfoperand ilp32d"},
      {"rv32imac_Xandesdsp", "rv32imac_p0p5_zpsfoperand ilp32"},
      {"rv32im_zba_zbb_p0p21", "rv32im_p0p20 ilp32"},
      {"rv64imafdcv_zfh_zvl128b1p0_zicbom_svinval", "rv64imafdc lp64d"},
      {"rv32imb_zca_zcmp", "rv32imc_zba_zbb_zbs ilp32"},
      {"rv32imfd_zca_zcf_zcmp", "rv32imfd ilp32d"},
  };
  for (auto [march, expected] : cases)
    EXPECT_EQ(resolve(march), expected) << march;
}

TEST(Target, RefusesWithTheCause) {
  const std::array<const char *, 4> cases[] = {
      {"rv32imcp", "", "", "_p0p9 for the cores on sale or _p0p20"},
      {"rv32imc_p0p7", "", "", "unknown version p0p7 of P; write p0p9"},
      {"rv32emc", "", "", "RV32E is not supported"},
      {"armv7", "", "", "starts with rv32 or rv64"},
      {"rv32mc", "", "", "'i' or 'g' must follow"},
      {"rv32imc_zbx", "", "", "unknown extension 'zbx'"},
      {"rv32imc p0p9", "", "", "only letters, digits and underscores"},
      {"rv32imc_p0p9_p0p20", "", "", "both p0p9 and p0p20"},
      {"rv32imc_p0p20_zpn", "", "", "p0p20 beside an extension of p0p9"},
      {"rv32imc", "", "ilp32f", "ABI 'ilp32f' does not suit rv32imc"},
      {"rv64gc", "", "ilp32", "allows lp64, lp64f, lp64d"},
      {"", "m4", "", "unknown CPU 'm4'"},
      {"rv64gc", "e907", "", "it is RV64, but the CPU is RV32"},
      {"rv32imc_p0p20", "d45", "", "the CPU has p0p9"},
      {"rv32imc_xxldsp", "e906", "", "opcode 0x7f, but the CPU's has 0x77"},
  };
  for (auto [march, mcpu, mabi, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected,
                        resolve(march, mcpu, mabi));
}

TEST(Target, PresetAddsPToTheBaseISA) {
  EXPECT_EQ(resolve("", "E907FP"), "rv32imafc_p0p9_zpsfoperand ilp32f");
  EXPECT_EQ(resolve("", "andes-d25f", "ilp32"),
            "rv32imfc_p0p5_zpsfoperand ilp32");
  EXPECT_EQ(resolve("rv32imafcxandes", "d45"),
            "rv32imafc_p0p5_zpsfoperand ilp32f");
  EXPECT_EQ(resolve("rv32imcp", "n300"), "rv32imc_p0p5_zpsfoperand ilp32");
  EXPECT_EQ(cantFail(Target::get("rv32imc_p0p9", "d25f")).pOpcode, 0x7fU);
}

TEST(Target, XuanTieHasPOnlyWhereItIsNamed) {
  EXPECT_EQ(resolve("", "e906"), "rv32imac ilp32");
  EXPECT_EQ(resolve("", "e907fd"), "rv32imafdc ilp32d");
  EXPECT_EQ(resolve("rv32imafc_xtheade", "e907"), "rv32imafc ilp32f");
  EXPECT_EQ(resolve("rv32imafc_xtheade", "e907fp"), "rv32imafc ilp32f");
  EXPECT_EQ(resolve("rv32imafcpzpsfoperand_xtheade", "e907"),
            "rv32imafc_p0p9_zpsfoperand ilp32f");
}

TEST(Target, SaysWhatItAssumes) {
  auto assumed = [](StringRef march, StringRef mcpu, StringRef mabi) {
    return cantFail(Target::get(march, mcpu, mabi)).assumptions;
  };
  using List = std::vector<std::string>;
  EXPECT_EQ(assumed("", "d25", ""), List({"P", "no FPU"}));
  EXPECT_EQ(assumed("", "d25f", "ilp32f"),
            List({"P", "a single-precision FPU"}));
  EXPECT_EQ(assumed("rv32imac", "d45", ""), List({"P"}));
  EXPECT_EQ(assumed("rv32gc_zp052b", "d45", ""), List());
  EXPECT_EQ(assumed("", "e907fp", ""), List());
}

TEST(Target, GivesLLVMTheBaseISA) {
  EXPECT_EQ(cantFail(Target::get("rv32imc_p0p20")).getLLVMFeatures(),
            "+m,+c,+zba,+zbb");
  EXPECT_EQ(cantFail(Target::get("rv32i_p0p9_zbs")).getLLVMFeatures(),
            "+zmmul");
}
