find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(GEMMLOWP_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h REQUIRED)

add_custom_command(OUTPUT Schema_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings
          ${CMAKE_CURRENT_SOURCE_DIR}/TFLite/Schema.fbs
  DEPENDS TFLite/Schema.fbs)
add_custom_target(RVPImportSchemaGen DEPENDS Schema_generated.h)

rvp_add_library(RVPImport USES_MLIR
  Common/ConstantFolding.cpp
  Common/FileChecks.cpp
  Common/Index.cpp
  Common/Scalar.cpp
  Common/Shape.cpp
  Common/TensorBuilder.cpp
  LoadModel.cpp
  MLIR/ReadMLIR.cpp
  TFLite/Advice.cpp
  TFLite/Constants.cpp
  TFLite/Contraction.cpp
  TFLite/CountedLoop.cpp
  TFLite/CustomOperator.cpp
  TFLite/DynamicRange.cpp
  TFLite/FixedPoint.cpp
  TFLite/Fourier.cpp
  TFLite/Importer.cpp
  TFLite/Layer.cpp
  TFLite/Model.cpp
  TFLite/OperatorTable.cpp
  TFLite/Operators/Activation.cpp
  TFLite/Operators/Arithmetic.cpp
  TFLite/Operators/Compression.cpp
  TFLite/Operators/Control.cpp
  TFLite/Operators/Conversion.cpp
  TFLite/Operators/Convolution.cpp
  TFLite/Operators/Detection.cpp
  TFLite/Operators/FilterBank.cpp
  TFLite/Operators/Framing.cpp
  TFLite/Operators/Gather.cpp
  TFLite/Operators/Logic.cpp
  TFLite/Operators/MatMul.cpp
  TFLite/Operators/Math.cpp
  TFLite/Operators/Movement.cpp
  TFLite/Operators/Normalization.cpp
  TFLite/Operators/Pooling.cpp
  TFLite/Operators/Ranking.cpp
  TFLite/Operators/Recurrent.cpp
  TFLite/Operators/Reduction.cpp
  TFLite/Operators/Resize.cpp
  TFLite/Operators/Shape.cpp
  TFLite/Operators/Slice.cpp
  TFLite/Operators/Spectrum.cpp
  TFLite/Operators/State.cpp
  TFLite/Quantization.cpp
  TFLite/Rescaling.cpp
  TFLite/ScalarLoops.cpp
  TFLite/Sparsity.cpp
  TFLite/Suppression.cpp
  TFLite/TFLite.cpp
  TFLite/TopK.cpp
  TFLite/Unary.cpp
  TFLite/Variables.cpp
  TFLite/Weights.cpp
  TFLite/Window.cpp
  LINK RVPAnalysis)
add_dependencies(RVPImport RVPImportSchemaGen)
target_include_directories(RVPImport PRIVATE . TFLite)
target_include_directories(RVPImport SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
  ${FLATBUFFERS_INCLUDE_DIR} ${GEMMLOWP_INCLUDE_DIR})
# Otherwise the header of flexbuffers needs a library, to parse text.
target_compile_definitions(RVPImport PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
# Tables must round as the reference does, also on a host with fused multiplies.
target_compile_options(RVPImport PRIVATE -ffp-contract=off)
