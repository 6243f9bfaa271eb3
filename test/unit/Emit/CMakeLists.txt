rvp_add_unittest(RVPEmitTests
  BudgetTest.cpp
  RuntimeTest.cpp
  LINK RVPDriver)
target_include_directories(RVPEmitTests PRIVATE ${PROJECT_SOURCE_DIR})
