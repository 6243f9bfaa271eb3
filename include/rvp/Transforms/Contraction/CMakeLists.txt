rvp_add_passes(Contraction)
