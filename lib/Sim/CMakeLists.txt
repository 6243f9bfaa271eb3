rvp_add_library(RVPSim
  BlockCache.cpp
  Command.cpp
  ControlRegisters.cpp
  CycleModel.cpp
  Executable.cpp
  FloatUnit.cpp
  HandlersRV32.cpp
  HandlersRV64.cpp
  HostInterface.cpp
  Listing.cpp
  Machine.cpp
  MemoryModel.cpp
  Profile.cpp
  Profiler.cpp
  Simulation.cpp
  Timer.cpp

  LINK RVPSupport RVPTarget
)
