cmake_minimum_required(VERSION 3.20)
project(rvp-mlir VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiler and simulator for models on the RISC-V P extension")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RVP_BUILD_TESTS "Build the tests" ON)

# find_package(rvp) must work for any target, so no folder names the host.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed")
include(GNUInstallDirs)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(RVPFindLLVM)
include(RVPFindLibraries)
include(RVPSanitizers)
include(AddRVP)

add_subdirectory(include/rvp)
add_subdirectory(runtime)
add_subdirectory(lib)
add_subdirectory(tools)
if(RVP_BUILD_TESTS)
  add_subdirectory(test)
endif()
include(RVPInstall)
include(RVPWheel)
