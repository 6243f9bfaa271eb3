# An initial cache (cmake -C) for `make` and `pip install`: Clang, lld and
# ccache where they are installed, unless CXX names another compiler.
find_program(RVP_CLANG clang-22)
find_program(RVP_CLANGXX clang++-22)
find_program(RVP_LLD ld.lld-22)
find_program(RVP_CCACHE ccache)

if(RVP_CLANG AND RVP_CLANGXX AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER ${RVP_CLANG} CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${RVP_CLANGXX} CACHE FILEPATH "")
  # Without its timestamps, a precompiled header can come from ccache.
  set(CMAKE_CXX_FLAGS "$ENV{CXXFLAGS} -Xclang -fno-pch-timestamp" CACHE STRING "")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
  if(RVP_LLD)
    foreach(kind EXE SHARED MODULE)
      set(CMAKE_${kind}_LINKER_FLAGS "$ENV{LDFLAGS} -fuse-ld=lld-22" CACHE STRING "")
    endforeach()
  endif()
endif()

if(RVP_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${RVP_CCACHE} CACHE STRING "")
endif()
