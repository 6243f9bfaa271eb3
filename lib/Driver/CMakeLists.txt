rvp_add_library(RVPDriver USES_MLIR
  Budget.cpp
  Compile.cpp
  ReaderGuard.cpp
  Report.cpp
  ToolContext.cpp

  LINK RVPEmit RVPImport RVPPipeline)
