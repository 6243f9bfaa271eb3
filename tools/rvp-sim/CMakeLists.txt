rvp_add_tool(rvp-sim rvp-sim.cpp LINK RVPSim)
