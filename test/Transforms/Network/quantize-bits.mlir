// RUN: rvp-opt %s --rvp-quantize-bits | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=march=rv32imafc --rvp-quantize-bits | FileCheck %s --check-prefix=FLOAT
// RUN: sed 's/0.25/-0.25/' %s | rvp-opt --rvp-quantize-bits | FileCheck %s --check-prefix=FLOAT

// CHECK: %[[STEPS:.*]] = arith.constant {{.*}} : tensor<256xi32>
// CHECK-NOT: arith.divf
// CHECK: arith.bitcast %in
// CHECK: tensor.extract %[[STEPS]]
// With an FPU, or for a function that falls, nothing changes.
// FLOAT: arith.divf
#id = affine_map<(i) -> (i)>
func.func @main(%x: tensor<64xf32>) -> tensor<64xi8> {
  %e = tensor.empty() : tensor<64xi8>
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<64xf32>) outs(%e : tensor<64xi8>) {
  ^bb0(%in: f32, %out: i8):
    %scale = arith.constant 0.25 : f32
    %low = arith.constant -131.0 : f32
    %high = arith.constant 124.0 : f32
    %zero = arith.constant 3 : i32
    %0 = arith.divf %in, %scale : f32
    %1 = arith.maxnumf %0, %low : f32
    %2 = arith.minnumf %1, %high : f32
    %3 = math.roundeven %2 : f32
    %4 = arith.fptosi %3 : f32 to i32
    %5 = arith.addi %4, %zero : i32
    %6 = arith.trunci %5 : i32 to i8
    linalg.yield %6 : i8
  } -> tensor<64xi8>
  return %y : tensor<64xi8>
}
