rvp_add_unittest(RVPSupportTests
  OutputFileTest.cpp
  RegionSectionTest.cpp
  TensorFileTest.cpp

  LINK RVPSupport
)
