rvp_add_unittest(RVPTargetTests
  InstructionTest.cpp
  TargetTest.cpp

  LINK RVPTarget
)
