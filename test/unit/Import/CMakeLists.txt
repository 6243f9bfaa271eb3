rvp_add_unittest(ONNXTests RoundingTest.cpp LINK RVPImport)
target_include_directories(ONNXTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Import)
