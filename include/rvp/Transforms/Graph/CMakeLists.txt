rvp_add_passes(Graph)
