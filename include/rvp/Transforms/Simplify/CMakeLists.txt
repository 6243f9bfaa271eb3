rvp_add_passes(Simplify)
