// RUN: rvp-opt %s --rvp-narrow-state | FileCheck %s

// CHECK: ml_program.global private mutable @past(dense<7> : tensor<64xi8>)
// CHECK: %[[OLD:.*]] = ml_program.global_load @past : tensor<64xi8>
// CHECK: %[[NEW:.*]] = linalg.generic {{.*}} ins(%arg0
// CHECK: ml_program.global_store @past = %[[NEW]]
// CHECK: return %[[OLD]]
#id = affine_map<(i) -> (i)>
ml_program.global private mutable @past(dense<1.0> : tensor<64xf32>) : tensor<64xf32>
func.func @main(%x: tensor<64xf32>) -> tensor<64xi8> {
  %old = ml_program.global_load @past : tensor<64xf32>
  %e = tensor.empty() : tensor<64xi8>
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%old : tensor<64xf32>) outs(%e : tensor<64xi8>) {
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
  ml_program.global_store @past = %x : tensor<64xf32>
  return %y : tensor<64xi8>
}
