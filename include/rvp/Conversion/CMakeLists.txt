rvp_add_passes(Conversion)
