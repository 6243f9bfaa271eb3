add_subdirectory(LowerToLLVM)
add_subdirectory(TransformOps)

rvp_add_library(RVPConversion USES_MLIR
  RVPToArith/RVPToArith.cpp
  RVPToArith/RegisterOps.cpp
  RVPToLLVM/InstructionBuilder.cpp
  RVPToLLVM/KernelOps.cpp
  RVPToLLVM/RVPToLLVM.cpp
  RVPToLLVM/Selects.cpp
  VectorToRVP/VectorToRVP.cpp

  LINK RVPDialect RVPTransformUtils)
