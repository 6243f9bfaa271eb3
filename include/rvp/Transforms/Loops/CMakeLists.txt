rvp_add_passes(Loops)
