// RUN: rvp-opt %s --rvp-add-side-inputs | FileCheck %s

#id = affine_map<(x, o) -> (x, o)>

// CHECK-LABEL: @residual
// CHECK: %[[Y:.*]] = rvp.conv %arg0 : tensor<256xi8> by %arg1 : tensor<256x8xi8>
// CHECK-NOT: linalg.generic
// CHECK: return %[[Y]]
func.func @residual(%x: tensor<256xi8>, %skip: tensor<256x8xi8>) -> tensor<256x8xi8> {
  %e = tensor.empty() : tensor<256x8xi8>
  %h = rvp.conv %x : tensor<256xi8> into %e : tensor<256x8xi8> {
    sizes = array<i64: 1, 1, 256, 1, 8, 1, 1, 1>, inputSize = array<i64: 1, 256>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (x)>, outputMap = affine_map<(n, y, x, g, o) -> (x, o)>,
    weights = dense<[[[[[1]]], [[[2]]], [[[3]]], [[[4]]], [[[5]]], [[[6]]], [[[7]]], [[[8]]]]]> : tensor<1x8x1x1x1xi8>,
    bias = dense<7> : tensor<8xi32>, parameters = [dense<1518500250> : tensor<8xi32>, dense<67108864> : tensor<8xi32>], filterZeroPoint = 0 : si64} epilogue {
  ^bb0(%acc: i32, %m: i32, %r: i32):
    %h = rvp.mulq %acc, %m : i32
    %s = rvp.mulq %h, %r : i32
    %c = rvp.clip unsigned %s, 8 : i32
    %b = arith.trunci %c : i32 to i8
    rvp.yield %b : i8
  } -> tensor<256x8xi8>
  %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%h, %skip : tensor<256x8xi8>, tensor<256x8xi8>) outs(%e : tensor<256x8xi8>) {
  ^bb0(%a: i8, %b: i8, %out: i8):
    %one = arith.constant 1 : i32
    %0 = arith.extui %a : i8 to i32
    %1 = arith.extui %b : i8 to i32
    %2 = arith.addi %0, %1 : i32
    %3 = arith.shrsi %2, %one : i32
    %4 = arith.trunci %3 : i32 to i8
    linalg.yield %4 : i8
  } -> tensor<256x8xi8>
  return %y : tensor<256x8xi8>
}

// Less 20, the weights reach -148. So 20 times each pixel's sum comes off.
// CHECK-LABEL: @zero_point
// CHECK: %[[SUMS:.*]] = rvp.conv %arg0 {{.*}} parameters = [dense<-20> : tensor<1xi32>]
// CHECK: rvp.conv %arg0 : tensor<16xi8> by %[[SUMS]] : tensor<16xi32>
// CHECK-NOT: filterZeroPoint = 20
func.func @zero_point(%x: tensor<16xi8>) -> tensor<16x8xi8> {
  %e = tensor.empty() : tensor<16x8xi8>
  %y = rvp.conv %x : tensor<16xi8> into %e : tensor<16x8xi8> {
    sizes = array<i64: 1, 1, 16, 1, 8, 1, 1, 1>, inputSize = array<i64: 1, 16>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (x)>, outputMap = affine_map<(n, y, x, g, o) -> (x, o)>,
    weights = dense<[[[[[-128]]], [[[127]]], [[[3]]], [[[4]]], [[[5]]], [[[6]]], [[[7]]], [[[8]]]]]> : tensor<1x8x1x1x1xi8>,
    bias = dense<7> : tensor<8xi32>, parameters = [dense<1518500250> : tensor<8xi32>, dense<67108864> : tensor<8xi32>], filterZeroPoint = 20 : si64} epilogue {
  ^bb0(%acc: i32, %m: i32, %r: i32):
    %h = rvp.mulq %acc, %m : i32
    %s = rvp.mulq %h, %r : i32
    %c = rvp.clip unsigned %s, 8 : i32
    %b = arith.trunci %c : i32 to i8
    rvp.yield %b : i8
  } -> tensor<16x8xi8>
  return %y : tensor<16x8xi8>
}
