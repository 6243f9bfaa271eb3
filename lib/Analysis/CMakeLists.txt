rvp_add_library(RVPAnalysis USES_MLIR
  Aliasing.cpp
  Alignment.cpp
  Buffers.cpp
  ConstantData.cpp
  ConvValues.cpp
  Elementary.cpp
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
# The runtime's functions must round here as they do on the target.
set_source_files_properties(Elementary.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(RVPAnalysis PRIVATE ${PROJECT_SOURCE_DIR})
