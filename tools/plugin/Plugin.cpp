//===- Plugin.cpp - Entry points for stock mlir-opt -----------------------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "rvp/Pipeline/Pipeline.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "RVP", RVP_VERSION,
          [](mlir::DialectRegistry *registry) {
            rvp::registerDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "RVP", RVP_VERSION, rvp::registerPasses};
}
