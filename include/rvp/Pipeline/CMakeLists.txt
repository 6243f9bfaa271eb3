rvp_add_passes(Pipeline)
