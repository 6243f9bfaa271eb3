rvp_add_unittest(RVPSimTests
  MachineTest.cpp

  LINK RVPSim
)
