# What `cmake --install` and `cpack` take. The component `tools` is all that a
# firmware project needs; `libraries` is for other MLIR projects.

include(CMakePackageConfigHelpers)

get_property(tools GLOBAL PROPERTY RVP_TOOLS)
get_property(libraries GLOBAL PROPERTY RVP_LIBRARIES)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rvp)

# The only shared libraries that the tools need are those of LLVM's install.
set_target_properties(${tools} PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
install(TARGETS ${tools} RUNTIME COMPONENT tools
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
install(DIRECTORY docs/ TYPE DOC COMPONENT tools)
install(DIRECTORY examples TYPE DOC COMPONENT tools
  PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

foreach(library IN LISTS libraries)
  target_compile_features(${library} INTERFACE cxx_std_17)
  target_include_directories(${library} INTERFACE
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR};${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
endforeach()
install(TARGETS ${libraries} EXPORT rvpTargets COMPONENT libraries)
install(EXPORT rvpTargets NAMESPACE rvp:: DESTINATION ${package_dir}
  COMPONENT libraries)
install(DIRECTORY include/rvp ${PROJECT_BINARY_DIR}/include/rvp
  TYPE INCLUDE COMPONENT libraries
  FILES_MATCHING PATTERN *.h PATTERN *.inc PATTERN *.def PATTERN *.td
  PATTERN CMakeFiles EXCLUDE)

# Writes the files of find_package(rvp) to `folder`, for a tree at `prefix`.
function(rvp_write_package folder prefix RVP_BINDIR RVP_LIBDIR)
  configure_package_config_file(cmake/rvpConfig.cmake.in
    ${folder}/rvpConfig.cmake
    INSTALL_DESTINATION ${RVP_LIBDIR}/cmake/rvp INSTALL_PREFIX ${prefix}
    PATH_VARS RVP_BINDIR RVP_LIBDIR)
  # The tools run on the host, whatever the size of the project's pointers.
  write_basic_package_version_file(${folder}/rvpConfigVersion.cmake
    COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  configure_file(cmake/RVPAddModel.cmake ${folder} COPYONLY)
endfunction()

rvp_write_package(${PROJECT_BINARY_DIR}/lib/cmake/rvp ${PROJECT_BINARY_DIR}
  bin lib)
rvp_write_package(${PROJECT_BINARY_DIR}/package ${CMAKE_INSTALL_PREFIX}
  ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir}
  COMPONENT tools)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rvp-mlir project")
set(CPACK_PACKAGE_DESCRIPTION
  "Compiles TFLite, ONNX, TOSA and linalg models to bare-metal RISC-V code, and
profiles them per layer on a simulator.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "cmake, gcc-riscv64-unknown-elf, liblld-22-dev, libmlir-22-dev, libprotobuf-dev, llvm-22-dev, mlir-22-tools")
include(CPack)
