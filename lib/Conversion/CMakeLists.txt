add_subdirectory(LowerToLLVM)

rvp_add_library(RVPConversion USES_MLIR
  RVPToLLVM/InstructionBuilder.cpp
  RVPToLLVM/RVPToLLVM.cpp
  VectorToRVP/VectorToRVP.cpp

  LINK RVPDialect)
