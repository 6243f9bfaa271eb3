rvp_add_library(RVPLowerToLLVM USES_MLIR
  ExpandMath.cpp
  FinalizeToLLVM.cpp
  FlattenConstants.cpp

  LINK RVPAnalysis)
