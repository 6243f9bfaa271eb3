add_compile_options(-Wall -Wextra -Wno-unused-parameter -fno-exceptions)
add_compile_definitions(RVP_VERSION="${PROJECT_VERSION}")
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options(-fno-rtti)
endif()

# Every generated header; libraries that use MLIR wait for it.
add_custom_target(rvp-headers)

# Parsing MLIR's dialect headers is most of the time that a file takes.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(RVPPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(RVPPrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

# rvp_add_library(name [USES_MLIR] sources... [LINK libraries...])
#
# Links the shared LLVM and MLIR, as stock mlir-opt does, so that the plugin
# and its host share one copy of them.
function(rvp_add_library name)
  cmake_parse_arguments(ARG "USES_MLIR" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} LLVM)
  if(ARG_USES_MLIR)
    target_link_libraries(${name} PUBLIC MLIR)
    target_precompile_headers(${name} REUSE_FROM RVPPrecompiled)
    add_dependencies(${name} rvp-headers)
  endif()
  set_property(GLOBAL APPEND PROPERTY RVP_LIBRARIES ${name})
endfunction()

# rvp_add_tool(name sources... LINK libraries...)
function(rvp_add_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  set_property(GLOBAL APPEND PROPERTY RVP_TOOLS ${name})
endfunction()

# Generates Passes.h.inc, with register<group>Passes(), from ./Passes.td.
function(rvp_add_passes group)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls -name ${group})
  add_public_tablegen_target(RVP${group}PassesIncGen)
  add_dependencies(rvp-headers RVP${group}PassesIncGen)
endfunction()

# rvp_add_unittest(name sources... LINK libraries...)
function(rvp_add_unittest name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit)
  add_dependencies(rvp-unittests ${name})
endfunction()
