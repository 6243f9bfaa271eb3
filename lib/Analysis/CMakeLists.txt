rvp_add_library(RVPAnalysis USES_MLIR
  Aliasing.cpp
  Alignment.cpp
  Buffers.cpp
  ConstantData.cpp
  ConvValues.cpp
  Evaluator.cpp
  FloatRanges.cpp
  IntegerRanges.cpp
  LayerRuns.cpp
  LinearForm.cpp
  Liveness.cpp
  OpCost.cpp
  RamUse.cpp
  Touches.cpp

  LINK RVPDialect)
