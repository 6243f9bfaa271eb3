rvp_add_library(RVPTarget
  Compressed.cpp
  Disassembler.cpp
  ISAString.cpp
  InlineAsm.cpp
  Instruction.cpp
  MachineModel.cpp
  Presets.cpp
  Target.cpp

  LINK RVPSupport
)
