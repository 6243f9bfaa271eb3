// RUN: rvp-opt %s --rvp-narrow-arithmetic | FileCheck %s

// A product of two tanh is finite, and tanh cannot tell an infinity from the
// largest number. The last product can overflow.
// CHECK-LABEL: @clamps
// CHECK:      arith.addf
// CHECK-NEXT: math.tanh
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: arith.minimumf
// CHECK-NEXT: linalg.yield
#id = affine_map<(i) -> (i)>
func.func @clamps(%x: tensor<8xf32>) -> tensor<8xf32> {
  %low = arith.constant -3.40282347E+38 : f32
  %high = arith.constant 3.40282347E+38 : f32
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %0 = arith.addf %a, %a : f32
    %1 = arith.maximumf %0, %low : f32
    %2 = arith.minimumf %1, %high : f32
    %3 = math.tanh %2 : f32
    %4 = arith.mulf %3, %3 : f32
    %5 = arith.maximumf %4, %low : f32
    %6 = arith.minimumf %5, %high : f32
    %7 = arith.mulf %6, %a : f32
    %8 = arith.maximumf %7, %low : f32
    %9 = arith.minimumf %8, %high : f32
    linalg.yield %9 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
