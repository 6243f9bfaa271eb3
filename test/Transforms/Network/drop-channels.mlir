// RUN: rvp-opt %s --rvp-drop-channels | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=keep-channels --rvp-drop-channels | FileCheck %s --check-prefix=KEPT

// Channels 4 and 5 are always 7, which goes into the second bias. Nothing reads
// channels 6 and 7.
// CHECK: rvp.layer 0 "first" "FULLY_CONNECTED" partial {dropped = 4
// CHECK: rvp.conv {{.*}} into %{{.*}} : tensor<3x4xi8>
// CHECK: rvp.conv {{.*}}bias = dense<77> {{.*}}sizes = array<i64: 1, 1, 3, 1, 1, 1, 1, 4>
// KEPT-NOT: dropped
func.func @main(%x: tensor<3xi8>) -> tensor<3xi32> {
  rvp.layer 0 "first" "FULLY_CONNECTED"
  %e = tensor.empty() : tensor<3x8xi8>
  %h = rvp.conv %x : tensor<3xi8> into %e : tensor<3x8xi8> {
    sizes = array<i64: 1, 1, 3, 1, 8, 1, 1, 1>, inputSize = array<i64: 1, 3>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (x)>, outputMap = affine_map<(n, y, x, g, o) -> (x, o)>,
    weights = dense<[[[[[1]]], [[[2]]], [[[3]]], [[[4]]], [[[0]]], [[[0]]], [[[5]]], [[[6]]]]]> : tensor<1x8x1x1x1xi8>,
    bias = dense<7> : tensor<8xi32>, parameters = []} epilogue {
  ^bb0(%acc: i32):
    %b = arith.trunci %acc : i32 to i8
    rvp.yield %b : i8
  } -> tensor<3x8xi8>
  rvp.layer 1 "second" "FULLY_CONNECTED"
  %f = tensor.empty() : tensor<3xi32>
  %y = rvp.conv %h : tensor<3x8xi8> into %f : tensor<3xi32> {
    sizes = array<i64: 1, 1, 3, 1, 1, 1, 1, 8>, inputSize = array<i64: 1, 3>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (x, c)>, outputMap = affine_map<(n, y, x, g, o) -> (x)>,
    weights = dense<[[[[[1, 2, 3, 4, 5, 6, 0, 0]]]]]> : tensor<1x1x1x1x8xi8>,
    bias = dense<0> : tensor<1xi32>, parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<3xi32>
  return %y : tensor<3xi32>
}
