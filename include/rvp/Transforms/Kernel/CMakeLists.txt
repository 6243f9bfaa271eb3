rvp_add_passes(Kernel)
