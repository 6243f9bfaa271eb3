rvp_add_library(RVPEmit USES_MLIR
  AllocationOrder.cpp
  Assembly.cpp
  CallGraph.cpp
  Checkpoints.cpp
  CodeGenerator.cpp
  Emit.cpp
  EntryPoints.cpp
  Executable.cpp
  Header.cpp
  Helpers.cpp
  Listing.cpp
  PathLengths.cpp
  Slices.cpp
  Startup.cpp
  LINK RVPDialect RVPSupport RVPTarget lldELF lldCommon)
target_include_directories(RVPEmit PRIVATE ${PROJECT_BINARY_DIR}/runtime)
add_dependencies(RVPEmit rvp-runtime)
