// RUN: rvp-opt %s --rvp-flip-activations | FileCheck %s

// The tensor between the layers is flipped, through the maximum; the result is not.
// CHECK-LABEL: @inner
// CHECK: rvp.conv %arg0 {{.*}} rvp.flags = #rvp.flags<flipped>
// CHECK: %[[FLIPPED:.*]] = arith.xori
// CHECK-NEXT: rvp.yield %[[FLIPPED]]
// CHECK: linalg.generic
// CHECK: %[[BOUND:.*]] = arith.constant -121 : i8
// CHECK: arith.maxui %{{.*}}, %[[BOUND]]
// CHECK: rvp.conv {{.*}} inputUnsigned, inputZeroPoint = 128
// CHECK-NOT: arith.xori
func.func @inner(%x: tensor<8xi8>) -> tensor<8xi8> {
  %e = tensor.empty() : tensor<8xi8>
  %first = rvp.conv %x : tensor<8xi8> into %e : tensor<8xi8> {
    sizes = array<i64: 1, 1, 1, 1, 8, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x8x1x1x8xi8>, bias = dense<0> : tensor<8xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    %shift = arith.constant 35 : i8
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant -128 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<8xi8>
  %c7 = arith.constant 7 : i8
  %raised = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%first : tensor<8xi8>) outs(%e : tensor<8xi8>) {
  ^bb0(%in: i8, %out: i8):
    %max = arith.maxsi %in, %c7 : i8
    linalg.yield %max : i8
  } -> tensor<8xi8>
  %second = rvp.conv %raised : tensor<8xi8> into %e : tensor<8xi8> {
    sizes = array<i64: 1, 1, 1, 1, 8, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x8x1x1x8xi8>, bias = dense<0> : tensor<8xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    %shift = arith.constant 35 : i8
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant -128 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<8xi8>
  return %second : tensor<8xi8>
}
