# What `make wheel` gives Python's build back end in place of the project: it
# compiles nothing, and installs from the finished build in RVP_BUILD.
cmake_minimum_required(VERSION 3.20)
project(rvp-wheel LANGUAGES NONE)

install(CODE "
  execute_process(COMMAND \"${CMAKE_COMMAND}\" --install \"${RVP_BUILD}\"
    --component wheel --prefix \"\${CMAKE_INSTALL_PREFIX}\"
    COMMAND_ERROR_IS_FATAL ANY)")
