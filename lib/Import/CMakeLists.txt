find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(GEMMLOWP_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h REQUIRED)

add_custom_command(OUTPUT Schema_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings
          ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
add_custom_target(RVPImportSchemaGen DEPENDS Schema_generated.h)

rvp_add_library(RVPImport USES_MLIR
  ConstantFolding.cpp
  Contraction.cpp
  FileChecks.cpp
  FixedPoint.cpp
  Importer.cpp
  Layer.cpp
  LoadModel.cpp
  Model.cpp
  OperatorTable.cpp
  Operators/Activation.cpp
  Operators/Arithmetic.cpp
  Operators/Control.cpp
  Operators/Conversion.cpp
  Operators/Convolution.cpp
  Operators/Gather.cpp
  Operators/Logic.cpp
  Operators/MatMul.cpp
  Operators/Math.cpp
  Operators/Movement.cpp
  Operators/Normalization.cpp
  Operators/Pooling.cpp
  Operators/Recurrent.cpp
  Operators/Reduction.cpp
  Operators/Resize.cpp
  Operators/Shape.cpp
  Operators/Slice.cpp
  ParserGuard.cpp
  Quantization.cpp
  Rescaling.cpp
  Scalar.cpp
  TFLite.cpp
  TensorBuilder.cpp
  Unary.cpp
  Variables.cpp
  Weights.cpp
  Window.cpp
  LINK RVPDialect)
add_dependencies(RVPImport RVPImportSchemaGen)
target_include_directories(RVPImport PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(RVPImport SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
  ${FLATBUFFERS_INCLUDE_DIR} ${GEMMLOWP_INCLUDE_DIR})
# Tables must round as the reference does, also on a host with fused multiplies.
target_compile_options(RVPImport PRIVATE -ffp-contract=off)
