rvp_add_passes(LowerToLLVM)
