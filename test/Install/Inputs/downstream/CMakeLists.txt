cmake_minimum_required(VERSION 3.20)
project(downstream CXX)

find_package(rvp 0.1 REQUIRED COMPONENTS libraries)
add_executable(downstream-opt main.cpp)
target_link_libraries(downstream-opt PRIVATE rvp::RVPPipeline)

# A target that does not exist yet becomes a library.
rvp_add_model(spotter ${MODEL} SIMD scalar OPTIMIZE size)
