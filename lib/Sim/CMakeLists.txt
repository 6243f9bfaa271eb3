rvp_add_library(RVPSim
  BlockCache.cpp
  Command.cpp
  ControlRegisters.cpp
  Executable.cpp
  FloatUnit.cpp
  HandlersRV32.cpp
  HandlersRV64.cpp
  HostInterface.cpp
  Listing.cpp
  Machine.cpp
  Profile.cpp
  Profiler.cpp
  Simulation.cpp

  LINK RVPSupport RVPTarget
)
