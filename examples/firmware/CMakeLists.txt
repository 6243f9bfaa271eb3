cmake_minimum_required(VERSION 3.18)
project(firmware C ASM)

find_package(rvp REQUIRED)

set(MODEL ${PROJECT_SOURCE_DIR}/../keyword_spotter/model.tflite
  CACHE FILEPATH "An int8 classifier with one input")
set(MODEL_MARCH rv32imc_p0p9 CACHE STRING "The core's ISA, with its P")

add_executable(firmware main.c board.c start.S)
target_link_options(firmware PRIVATE
  -nostdlib -T ${PROJECT_SOURCE_DIR}/board.ld -Wl,--gc-sections)
set_target_properties(firmware PROPERTIES
  SUFFIX .elf LINK_DEPENDS ${PROJECT_SOURCE_DIR}/board.ld)

# The core may have no FPU, and main.c quantises with floats.
target_link_libraries(firmware PRIVATE gcc)

rvp_add_model(firmware ${MODEL} NAME kws MARCH ${MODEL_MARCH} MABI ilp32
  MARKERS counters MAX_FLASH 448K MAX_RAM 112K)
