rvp_add_passes(Memory)
