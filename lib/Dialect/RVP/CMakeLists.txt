rvp_add_library(RVPDialect USES_MLIR
  Annotations.cpp
  Bufferization.cpp
  ConvOp.cpp
  ConvTiling.cpp
  KernelOps.cpp
  Layers.cpp
  MemoryOps.cpp
  PointerLoop.cpp
  RVPAttrs.cpp
  RVPOps.cpp
  WeightLayout.cpp

  LINK RVPSupport RVPTarget)
