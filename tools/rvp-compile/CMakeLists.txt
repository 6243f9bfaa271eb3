rvp_add_tool(rvp-compile rvp-compile.cpp LINK RVPDriver)
