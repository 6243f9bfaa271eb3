rvp_add_passes(Legalize)
