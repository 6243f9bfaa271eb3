rvp_add_library(RVPDriver USES_MLIR
  Budget.cpp
  Compile.cpp
  Report.cpp
  Session.cpp

  LINK RVPEmit RVPImport RVPPipeline)
