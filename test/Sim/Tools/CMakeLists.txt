add_executable(rvp-check-vectors rvp-check-vectors.cpp)
target_link_libraries(rvp-check-vectors PRIVATE RVPSim)
add_dependencies(rvp-unittests rvp-check-vectors)
