rvp_add_passes(Conversion)
add_subdirectory(LowerToLLVM)
add_subdirectory(TransformOps)
