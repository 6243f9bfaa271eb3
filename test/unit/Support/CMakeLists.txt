rvp_add_unittest(RVPSupportTests
  ChipTest.cpp
  OutputFileTest.cpp
  RegionSectionTest.cpp
  TensorFileTest.cpp
  TextTest.cpp

  LINK RVPSupport
)
