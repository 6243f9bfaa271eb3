rvp_add_passes(Network)
