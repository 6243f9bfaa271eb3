# rvp_add_model(<target> <model>
#               [NAME <prefix>] [MARCH <isa>] [MCPU <core>] [MABI <abi>]
#               [SIMD packed|scalar] [OPTIMIZE speed|size|ram] [ENTRY <function>]
#               [MARKERS labels|counters|none] [PRESERVE_INPUTS]
#               [MAX_FLASH <bytes>] [MAX_RAM <bytes>] [BANKS <bytes>...]
#               [CHIP <name or file>] [SLICE <instructions>] [HOST]
#               [EXTERNAL inputs|outputs|state...] [QUANTIZED_IO] [LAYER_SECTIONS]
#               [EMBED_INPUT <file>...] [EMBED_OUTPUT <file>...]
#               [OPTIONS <flag>...])
#
# Compiles <model> to <prefix>.o and <prefix>.h, again whenever it changes. Each
# keyword is the rvp-compile flag of its name, and HOST is MARCH host.
#
# If <target> exists, it gets the object and the header's folder, and NAME
# defaults to the model's file name without its ending. Otherwise <target>
# becomes a static library of them, and NAME defaults to <target>.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

function(rvp_add_model target model)
  set(valued MARCH MCPU MABI SIMD OPTIMIZE ENTRY MARKERS MAX_FLASH MAX_RAM CHIP
    SLICE)
  set(switches PRESERVE_INPUTS QUANTIZED_IO LAYER_SECTIONS)
  set(lists BANKS EXTERNAL)
  set(samples EMBED_INPUT EMBED_OUTPUT)
  cmake_parse_arguments(PARSE_ARGV 2 ARG
    "HOST;${switches}" "NAME;${valued}" "OPTIONS;${lists};${samples}")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "rvp_add_model: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  elseif(DEFINED ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "rvp_add_model: no value follows ${ARG_KEYWORDS_MISSING_VALUES}")
  endif()

  get_filename_component(model "${model}" ABSOLUTE)
  if(NOT DEFINED ARG_NAME)
    set(ARG_NAME ${target})
    if(TARGET ${target})
      get_filename_component(ARG_NAME "${model}" NAME_WE)
    endif()
    string(MAKE_C_IDENTIFIER "${ARG_NAME}" ARG_NAME)
  endif()

  if(ARG_HOST)
    set(ARG_MARCH host)
  endif()
  set(flags --emit=obj --name=${ARG_NAME} ${ARG_OPTIONS})
  set(inputs "${model}")
  # Exporters put the weights of an ONNX model beside it.
  if(EXISTS "${model}.data")
    list(APPEND inputs "${model}.data")
  endif()
  foreach(keyword IN LISTS switches valued lists samples)
    string(TOLOWER ${keyword} flag)
    string(REPLACE _ - flag ${flag})
    if(keyword IN_LIST switches)
      if(ARG_${keyword})
        list(APPEND flags --${flag})
      endif()
      continue()
    endif()
    foreach(value IN LISTS ARG_${keyword})
      if(keyword IN_LIST samples OR
         (keyword STREQUAL "CHIP" AND value MATCHES "[./]"))
        get_filename_component(value "${value}" ABSOLUTE)
        list(APPEND inputs "${value}")
      endif()
      list(APPEND flags "--${flag}=${value}")
    endforeach()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.rvp")
  set(object "${folder}/${ARG_NAME}.o")
  set(header "${folder}/${ARG_NAME}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${object}" "${header}"
    COMMAND rvp::rvp-compile "${model}" -o "${object}" ${flags}
    DEPENDS ${inputs} $<TARGET_FILE:rvp::rvp-compile>
    COMMENT "Compiling model ${ARG_NAME}"
    VERBATIM)
  # Through a target of its own, the rule also serves one of another folder.
  add_custom_target(${target}-${ARG_NAME}-model DEPENDS "${object}" "${header}")

  if(NOT TARGET ${target})
    add_library(${target} STATIC)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if(C IN_LIST languages)
      set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
    else()
      set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
    endif()
  endif()
  add_dependencies(${target} ${target}-${ARG_NAME}-model)
  set_source_files_properties("${object}" TARGET_DIRECTORY ${target}
    PROPERTIES EXTERNAL_OBJECT TRUE GENERATED TRUE)
  target_sources(${target} PRIVATE "${object}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()

cmake_policy(POP)
