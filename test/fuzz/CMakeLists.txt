add_library(RVPFuzzReplay STATIC Replay.cpp)
target_link_libraries(RVPFuzzReplay PRIVATE RVPSupport)
add_dependencies(rvp-unittests rvp-fuzzers)

rvp_add_fuzzer(rvp-fuzz-elf FuzzELF.cpp LINK RVPSim)
rvp_add_fuzzer(rvp-fuzz-isa FuzzISA.cpp LINK RVPTarget)
rvp_add_fuzzer(rvp-fuzz-tensor FuzzTensor.cpp LINK RVPSupport)
