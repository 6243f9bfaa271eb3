option(RVP_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(RVP_BUILD_FUZZERS "Build the fuzzers with libFuzzer and sanitizers" OFF)

if(RVP_BUILD_FUZZERS)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "RVP_BUILD_FUZZERS needs Clang, which has libFuzzer.")
  endif()
  set(RVP_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

if(RVP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=address,undefined)

  add_library(RVPSanitizerOptions INTERFACE)
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  target_sources(RVPSanitizerOptions INTERFACE
    $<${is_program}:${CMAKE_CURRENT_LIST_DIR}/SanitizerOptions.c>)
  link_libraries($<BUILD_INTERFACE:RVPSanitizerOptions>)
endif()

add_custom_target(rvp-fuzzers)

# rvp_add_fuzzer(name sources... LINK libraries...)
#
# The sources define LLVMFuzzerTestOneInput. Without RVP_BUILD_FUZZERS the
# program only replays the files that it is given.
function(rvp_add_fuzzer name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(RVP_BUILD_FUZZERS)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name} PRIVATE RVPFuzzReplay)
  endif()
  add_dependencies(rvp-fuzzers ${name})
endfunction()
