rvp_add_unittest(RVPEmitTests
  BudgetTest.cpp
  CodeGeneratorTest.cpp
  ElementaryTest.cpp
  RuntimeTest.cpp
  LINK RVPDriver)
target_include_directories(RVPEmitTests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(RVPEmitTests PRIVATE -ffp-contract=off)
