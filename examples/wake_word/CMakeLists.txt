cmake_minimum_required(VERSION 3.18)
project(wake_word C ASM)

find_package(rvp REQUIRED)

set(MODEL_MARCH rv32imc_p0p9 CACHE STRING "The core's ISA, with its P")
set(BOARD ${PROJECT_SOURCE_DIR}/../firmware)

add_executable(wake_word main.c microphone.c)
target_include_directories(wake_word PRIVATE ${BOARD})

if(CMAKE_CROSSCOMPILING)
  set(machine MARCH ${MODEL_MARCH} MABI ilp32)
  target_sources(wake_word PRIVATE ${BOARD}/board.c ${BOARD}/start.S)
  target_link_options(wake_word PRIVATE
    -nostdlib -T ${BOARD}/board.ld -Wl,--gc-sections)
  set_target_properties(wake_word PROPERTIES
    SUFFIX .elf LINK_DEPENDS ${BOARD}/board.ld)
else()
  set(machine HOST)
  target_sources(wake_word PRIVATE host_board.c)
endif()

# With their state outside it, the two models can take turns in one arena.
rvp_add_model(wake_word front_end.tflite NAME front ${machine}
  SLICE 5000 EXTERNAL inputs outputs state)
rvp_add_model(wake_word streaming.tflite NAME kws ${machine}
  SLICE 5000 EXTERNAL inputs state)
