# What the importers need, where it does not come as it does on Debian.

# From release 22 on, protobuf needs Abseil, which only its own package names.
find_package(protobuf CONFIG QUIET)
if(TARGET protobuf::libprotobuf-lite)
  set(PROTOBUF_LITE protobuf::libprotobuf-lite)
endif()

# conda-forge has no gemmlowp. Only its headers are used.
find_path(GEMMLOWP_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h)
if(NOT GEMMLOWP_INCLUDE_DIR)
  message(STATUS "gemmlowp is not installed, so it is downloaded")
  set(GEMMLOWP_INCLUDE_DIR ${PROJECT_BINARY_DIR}/downloads)
  include(FetchContent)
  FetchContent_Declare(gemmlowp
    GIT_REPOSITORY https://github.com/google/gemmlowp.git
    GIT_TAG e844ffd17118c1e17d94e1ba4354c075a4577b88
    SOURCE_DIR ${GEMMLOWP_INCLUDE_DIR}/gemmlowp)
  FetchContent_MakeAvailable(gemmlowp)
endif()
