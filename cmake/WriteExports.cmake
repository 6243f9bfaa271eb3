# cmake -DNM=<nm> -DOBJECTS=<files> -DOUTPUT=<file> -P WriteExports.cmake
#
# Writes a linker script for a shared library that holds and exports only what
# the objects need. Their weak symbols count too, so that each has one copy.
execute_process(COMMAND ${NM} --portability ${OBJECTS}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[A-Za-z0-9_]+ [UVWu] " symbols "${listing}")
list(TRANSFORM symbols REPLACE " . $" "")
list(REMOVE_DUPLICATES symbols)
list(JOIN symbols " " names)
file(WRITE ${OUTPUT}
  "EXTERN(${names})\nVERSION { { global: ${symbols}; local: *; }; }\n")
