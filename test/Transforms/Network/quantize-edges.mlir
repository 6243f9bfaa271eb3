// RUN: rvp-opt %s --rvp-set-target=quantized-io --rvp-quantize-edges | FileCheck %s
// RUN: rvp-opt %s --rvp-quantize-edges | FileCheck %s --check-prefix=FLOAT

// CHECK: @main(%arg0: tensor<64xi8> {rvp.scale = 2.500000e-01 : f32, rvp.zero_point = 3 : i32})
// CHECK-SAME: -> (tensor<64xi8> {rvp.scale = 5.000000e-01 : f32, rvp.unsigned, rvp.zero_point = 0 : i32})
// CHECK: return %arg0
// FLOAT: @main(%arg0: tensor<64xf32>) -> tensor<64xf32>
#id = affine_map<(i) -> (i)>
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %e = tensor.empty() : tensor<64xi8>
  %q = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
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
  %f = tensor.empty() : tensor<64xf32>
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%q : tensor<64xi8>) outs(%f : tensor<64xf32>) {
  ^bb0(%in: i8, %out: f32):
    %scale = arith.constant 0.5 : f32
    %0 = arith.uitofp %in : i8 to f32
    %1 = arith.mulf %0, %scale : f32
    linalg.yield %1 : f32
  } -> tensor<64xf32>
  return %y : tensor<64xf32>
}
