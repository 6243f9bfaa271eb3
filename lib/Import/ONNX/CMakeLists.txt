find_program(PROTOC protoc REQUIRED)
# The static library, so that the tools need no more shared ones.
find_library(PROTOBUF_LITE NAMES libprotobuf-lite.a protobuf-lite REQUIRED)

add_custom_command(OUTPUT Schema.pb.cc Schema.pb.h
  COMMAND ${PROTOC} --cpp_out=. -I${CMAKE_CURRENT_SOURCE_DIR} Schema.proto
  DEPENDS Schema.proto)
rvp_add_library(RVPONNXSchema ${CMAKE_CURRENT_BINARY_DIR}/Schema.pb.cc
  LINK ${PROTOBUF_LITE})
target_compile_options(RVPONNXSchema PRIVATE -w)
add_custom_target(RVPONNXSchemaGen DEPENDS Schema.pb.h)
add_dependencies(RVPONNXSchema RVPONNXSchemaGen)
add_dependencies(rvp-headers RVPONNXSchemaGen)

target_link_libraries(RVPImport PRIVATE RVPONNXSchema)
target_sources(RVPImport PRIVATE
  Builder.cpp
  Constants.cpp
  Contraction.cpp
  Elementwise.cpp
  Importer.cpp
  Node.cpp
  ONNX.cpp
  OperatorTable.cpp
  Operators/Activation.cpp
  Operators/Arithmetic.cpp
  Operators/Attention.cpp
  Operators/Convolution.cpp
  Operators/Gather.cpp
  Operators/MatMul.cpp
  Operators/Movement.cpp
  Operators/Normalization.cpp
  Operators/Pooling.cpp
  Operators/Quantization.cpp
  Operators/Recurrent.cpp
  Operators/Reduction.cpp
  Operators/Resize.cpp
  Operators/Shape.cpp
  Quantize.cpp
  Reduction.cpp
  Rounding.cpp
  Types.cpp
  Window.cpp)
