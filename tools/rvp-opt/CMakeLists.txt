rvp_add_tool(rvp-opt rvp-opt.cpp LINK RVPDriver)
