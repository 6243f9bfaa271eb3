# Finds LLVM and MLIR 22: those of MLIR_DIR, else of the active conda
# environment, else Debian's.
if(EXISTS "$ENV{CONDA_PREFIX}/lib/cmake/mlir")
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()
find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "rvp-mlir needs LLVM and MLIR 22. On Debian 12, run `make deps`; "
    "for other systems, see docs/install.md.")
endif()

# rvp-compile links in-process with lld, and clang turns runtime/ into bitcode.
find_package(LLD CONFIG QUIET HINTS ${LLVM_CMAKE_DIR}/../lld)
find_program(RVP_CLANG NAMES clang-22 clang HINTS ${LLVM_TOOLS_BINARY_DIR}
  NAMES_PER_DIR)
if(NOT LLD_FOUND OR NOT RVP_CLANG)
  message(FATAL_ERROR
    "rvp-mlir needs clang and the lld libraries of LLVM 22. On Debian 12, "
    "install clang-22 and liblld-22-dev.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)
