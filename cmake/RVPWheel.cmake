# The target `rvp-wheel-tools` and the component `wheel`: the tools once more,
# with the parts of LLVM's static libraries that they use, so that they need
# only libraries of a base system. Nothing of the project is compiled again.

get_property(tools GLOBAL PROPERTY RVP_TOOLS)
get_property(libraries GLOBAL PROPERTY RVP_LIBRARIES)
list(REMOVE_ITEM tools RVPPlugin)

# Files and not targets, which would bring the shared LLVM with them.
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE ours)
file(GLOB llvm ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)

# lld registers each back end. Only RISC-V's and the host's are to be linked.
set(registrations)
foreach(back_end IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT back_end MATCHES "^(RISCV|${LLVM_NATIVE_ARCH})$")
    list(FILTER llvm EXCLUDE REGEX "/libLLVM${back_end}[A-Z][A-Za-z]*\\.a$")
    foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
      string(APPEND registrations "void LLVMInitialize${back_end}${part}(void) {}\n")
    endforeach()
  endif()
endforeach()
# Debian's LLVM names Polly for link-time optimisation, which is never used.
string(APPEND registrations "void _Z18getPollyPluginInfov(void) { __builtin_trap(); }\n")
set(folder ${PROJECT_BINARY_DIR}/wheel)
file(CONFIGURE OUTPUT ${folder}/OtherBackEnds.c CONTENT "${registrations}")

set(llvm -Wl,--start-group $<TARGET_FILE:lldELF> $<TARGET_FILE:lldCommon> ${llvm}
  -Wl,--end-group z zstd)

# Each tool that uses MLIR needs over 100 MB of it, so they share one library.
set(sharing ${tools})
list(REMOVE_ITEM sharing rvp-sim)
list(TRANSFORM sharing REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_custom_command(OUTPUT ${folder}/exports.ld
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=${objects};${ours}"
    -DOUTPUT=${folder}/exports.ld -P ${PROJECT_SOURCE_DIR}/cmake/WriteExports.cmake
  DEPENDS ${sharing} cmake/WriteExports.cmake
  VERBATIM)
add_library(rvp-llvm SHARED EXCLUDE_FROM_ALL
  ${folder}/OtherBackEnds.c ${folder}/exports.ld)
target_link_libraries(rvp-llvm PRIVATE ${llvm})
target_link_options(rvp-llvm PRIVATE
  ${folder}/exports.ld LINKER:--undefined-version)
set_target_properties(rvp-llvm PROPERTIES LINK_DEPENDS ${folder}/exports.ld)

set(bin_dir libexec/rvp-mlir)
set(parts rvp-llvm)
foreach(tool IN LISTS tools)
  add_executable(${tool}-wheel EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${tool}>)
  # Under the tool's own name, Ninja would build it whenever the tool is asked for.
  install(PROGRAMS $<TARGET_FILE:${tool}-wheel> RENAME ${tool}
    DESTINATION ${bin_dir} COMPONENT wheel EXCLUDE_FROM_ALL)
  target_link_libraries(${tool}-wheel PRIVATE
    -Wl,--start-group ${ours} -Wl,--end-group ${PROTOBUF_LITE})
  if(tool IN_LIST sharing)
    target_link_libraries(${tool}-wheel PRIVATE rvp-llvm)
  else()
    target_link_libraries(${tool}-wheel PRIVATE ${llvm})
  endif()
  add_dependencies(${tool}-wheel ${tool})
  list(APPEND parts ${tool}-wheel)
endforeach()
set_target_properties(${parts} PROPERTIES LINKER_LANGUAGE CXX
  RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder}
  INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET ${parts} APPEND PROPERTY
  LINK_OPTIONS LINKER:--gc-sections,--strip-all)
add_custom_target(rvp-wheel-tools)
add_dependencies(rvp-wheel-tools ${parts})

install(TARGETS rvp-llvm DESTINATION ${bin_dir} COMPONENT wheel EXCLUDE_FROM_ALL)
rvp_write_package(${folder}/package ${CMAKE_INSTALL_PREFIX} ${bin_dir} lib)
install(DIRECTORY ${folder}/package/ DESTINATION lib/cmake/rvp
  COMPONENT wheel EXCLUDE_FROM_ALL)
install(DIRECTORY docs/ examples TYPE DOC COMPONENT wheel EXCLUDE_FROM_ALL
  PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

# The terms of the code that the tools carry.
foreach(package llvm-22-dev libflatbuffers-dev libgemmlowp-dev libprotobuf-dev)
  get_filename_component(terms /usr/share/doc/${package}/copyright REALPATH)
  install(FILES ${terms} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
    RENAME ${package} OPTIONAL COMPONENT wheel EXCLUDE_FROM_ALL)
endforeach()
