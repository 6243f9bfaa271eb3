rvp_add_library(RVPTarget
  ISAString.cpp
  Target.cpp

  LINK RVPSupport
)
