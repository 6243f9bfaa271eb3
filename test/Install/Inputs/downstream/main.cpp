// Another project's tool, with the installed passes in it.

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Pipeline/Pipeline.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  rvp::registerDialects(registry);
  rvp::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "downstream-opt", registry));
}
