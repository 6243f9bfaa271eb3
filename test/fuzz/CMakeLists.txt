add_library(RVPFuzzReplay STATIC Support/Replay.cpp)
target_link_libraries(RVPFuzzReplay PRIVATE RVPSupport)
add_dependencies(rvp-unittests rvp-fuzzers)

rvp_add_fuzzer(rvp-fuzz-elf Sim/FuzzELF.cpp LINK RVPSim)
rvp_add_fuzzer(rvp-fuzz-import Import/FuzzTFLite.cpp LINK RVPImport)
rvp_add_fuzzer(rvp-fuzz-isa Target/FuzzISA.cpp LINK RVPTarget)
rvp_add_fuzzer(rvp-fuzz-onnx Import/FuzzONNX.cpp LINK RVPImport)
rvp_add_fuzzer(rvp-fuzz-tensor Support/FuzzTensor.cpp LINK RVPSupport)
