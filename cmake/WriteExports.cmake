# cmake -DNM=<nm> -DOBJECTS=<files> -DOUTPUT=<file> -P WriteExports.cmake
#
# Writes a linker script for a shared library that holds and exports only what
# the objects need. Their weak symbols count too, so that each has one copy.
execute_process(COMMAND ${NM} --portability ${OBJECTS}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)

function(list_symbols result kinds)
  string(REGEX MATCHALL "[A-Za-z0-9_]+ [${kinds}] " symbols "${listing}")
  list(TRANSFORM symbols REPLACE " . $" "")
  list(REMOVE_DUPLICATES symbols)
  set(${result} ${symbols} PARENT_SCOPE)
endfunction()

list_symbols(needed U)
list_symbols(shared UVWu)
list(JOIN needed " " needed)
file(WRITE ${OUTPUT}
  "EXTERN(${needed})\nVERSION { { global: ${shared}; local: *; }; }\n")
