rvp_add_tool(rvp-translate rvp-translate.cpp LINK RVPDriver)
