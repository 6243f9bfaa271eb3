find_package(GTest REQUIRED)
add_custom_target(rvp-unittests)
add_subdirectory(fuzz)
add_subdirectory(Sim/Tools)
add_subdirectory(unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
get_property(tools GLOBAL PROPERTY RVP_TOOLS)
add_custom_target(check-rvp
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${tools} rvp-unittests
  USES_TERMINAL)
