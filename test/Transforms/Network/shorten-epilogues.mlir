// RUN: rvp-opt %s --rvp-shorten-epilogues | FileCheck %s

// CHECK: ^bb0(%[[SUM:.*]]: i32, %[[FACTOR:.*]]: i32, %[[OFFSET:.*]]: i32):
// CHECK-NEXT: %[[HIGH:.*]] = rvp.mulh %[[SUM]], %[[FACTOR]]
// CHECK-NEXT: arith.addi %[[HIGH]], %[[OFFSET]]
// CHECK-NEXT: rvp.clip unsigned
func.func @main(%x: tensor<16xi8>) -> tensor<16x8xi8> {
  %e = tensor.empty() : tensor<16x8xi8>
  %y = rvp.conv %x : tensor<16xi8> into %e : tensor<16x8xi8> {
    sizes = array<i64: 1, 1, 16, 1, 8, 1, 1, 1>, inputSize = array<i64: 1, 16>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (x)>, outputMap = affine_map<(n, y, x, g, o) -> (x, o)>,
    weights = dense<[[[[[100]]], [[[-90]]], [[[3]]], [[[127]]], [[[0]]], [[[-128]]], [[[55]]], [[[77]]]]]> : tensor<1x8x1x1x1xi8>,
    bias = dense<7> : tensor<8xi32>, parameters = [dense<1518500250> : tensor<8xi32>, dense<67108864> : tensor<8xi32>]} epilogue {
  ^bb0(%acc: i32, %m: i32, %r: i32):
    %h = rvp.mulq %acc, %m : i32
    %s = rvp.mulq %h, %r : i32
    %c = rvp.clip unsigned %s, 8 : i32
    %b = arith.trunci %c : i32 to i8
    rvp.yield %b : i8
  } -> tensor<16x8xi8>
  return %y : tensor<16x8xi8>
}
