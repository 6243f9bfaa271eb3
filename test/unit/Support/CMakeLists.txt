rvp_add_unittest(RVPSupportTests
  OutputFileTest.cpp
  RegionSectionTest.cpp
  TensorFileTest.cpp
  TextTest.cpp

  LINK RVPSupport
)
