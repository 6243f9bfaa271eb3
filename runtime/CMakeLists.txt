# What runs on the target besides the model. The compiler carries it inside
# itself: the start-up code as text, and the helpers as LLVM bitcode.

function(embed input output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output}
      -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake
    DEPENDS ${input} ${PROJECT_SOURCE_DIR}/cmake/EmbedFile.cmake
    VERBATIM)
endfunction()

embed(${CMAKE_CURRENT_SOURCE_DIR}/Startup.s Startup.inc)

file(GLOB headers *.h)
foreach(xlen 32 64)
  add_custom_command(OUTPUT Runtime${xlen}.bc
    COMMAND ${RVP_CLANG} --target=riscv${xlen}-unknown-elf -march=rv${xlen}im
      -std=c++17 -O2 -Wall -ffreestanding -fno-exceptions -fno-unroll-loops
      -fno-vectorize -fno-slp-vectorize -ffp-contract=off -fno-math-errno
      -mno-implicit-float -fforce-enable-int128
      -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/Runtime.cpp -o Runtime${xlen}.bc
    DEPENDS Runtime.cpp ${headers}
    VERBATIM)
  embed(${CMAKE_CURRENT_BINARY_DIR}/Runtime${xlen}.bc Runtime${xlen}.inc)
endforeach()

add_custom_target(rvp-runtime DEPENDS Startup.inc Runtime32.inc Runtime64.inc)
