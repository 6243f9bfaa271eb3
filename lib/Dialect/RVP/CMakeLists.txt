rvp_add_library(RVPDialect USES_MLIR
  Annotations.cpp
  Bufferization.cpp
  PointerLoop.cpp
  RVPOps.cpp

  LINK RVPSupport RVPTarget)
