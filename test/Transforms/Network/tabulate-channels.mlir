// RUN: sed s/PIXELS/4096/g %s | rvp-opt --rvp-tabulate-channels | FileCheck %s
// RUN: sed s/PIXELS/16/g %s | rvp-opt --rvp-tabulate-channels | FileCheck %s --check-prefix=FEW

// CHECK: %[[TABLES:.*]] = arith.constant {{.*}} : tensor<2x256xi8>
// CHECK: %[[CHANNEL:.*]] = linalg.index 1
// CHECK: tensor.extract %[[TABLES]][%[[CHANNEL]],
// FEW-NOT: tensor.extract
#id = affine_map<(p, c) -> (p, c)>
func.func @main(%x: tensor<PIXELSx2xi8>) -> tensor<PIXELSx2xi8> {
  %gains = arith.constant dense<[3, 5]> : tensor<2xi32>
  %e = tensor.empty() : tensor<PIXELSx2xi8>
  %y = linalg.generic {indexing_maps = [#id, affine_map<(p, c) -> (c)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x, %gains : tensor<PIXELSx2xi8>, tensor<2xi32>) outs(%e : tensor<PIXELSx2xi8>) {
  ^bb0(%in: i8, %gain: i32, %out: i8):
    %0 = arith.extsi %in : i8 to i32
    %1 = arith.muli %0, %gain : i32
    %2 = arith.divsi %1, %gain : i32
    %3 = arith.maxsi %1, %2 : i32
    %4 = arith.trunci %3 : i32 to i8
    linalg.yield %4 : i8
  } -> tensor<PIXELSx2xi8>
  return %y : tensor<PIXELSx2xi8>
}
