if(NOT TARGET RVPImport)
  rvp_add_library(RVPImport USES_MLIR ParseOnly.cpp)
endif()

rvp_add_library(RVPDriver USES_MLIR
  Budget.cpp
  Compile.cpp
  Report.cpp
  Session.cpp

  LINK RVPEmit RVPImport RVPPipeline)
