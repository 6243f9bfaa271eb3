// RUN: rvp-opt %s --rvp-generalize --rvp-fold-constants | FileCheck %s

// CHECK-LABEL: func.func @subgraph
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<{{\[}}[17, 22], [22, 29], [27, 36], [9, 9]]>
// CHECK-NEXT: return %[[C]]
func.func @subgraph() -> tensor<4x2xi32> {
  %nine = arith.constant 9 : i32
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %zero = arith.constant dense<0> : tensor<3x2xi32>
  %empty = tensor.empty() : tensor<3x2xi8>
  %t = linalg.transpose ins(%w : tensor<2x3xi8>) outs(%empty : tensor<3x2xi8>) permutation = [1, 0]
  %s = tensor.extract_slice %w[0, 0] [2, 2] [1, 1] : tensor<2x3xi8> to tensor<2x2xi8>
  %p = linalg.matmul ins(%t, %s : tensor<3x2xi8>, tensor<2x2xi8>) outs(%zero : tensor<3x2xi32>) -> tensor<3x2xi32>
  %r = tensor.pad %p low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : i32
  } : tensor<3x2xi32> to tensor<4x2xi32>
  return %r : tensor<4x2xi32>
}

// CHECK-LABEL: func.func @broadcast_is_not_stored
// CHECK: arith.constant dense<[1, 2]>
// CHECK: linalg.generic
func.func @broadcast_is_not_stored() -> tensor<3x2xi32> {
  %c = arith.constant dense<[1, 2]> : tensor<2xi32>
  %empty = tensor.empty() : tensor<3x2xi32>
  %r = linalg.broadcast ins(%c : tensor<2xi32>) outs(%empty : tensor<3x2xi32>) dimensions = [0]
  return %r : tensor<3x2xi32>
}

// CHECK-LABEL: func.func @splat_is_inlined
// CHECK: %[[SEVEN:.*]] = arith.constant 7 : i32
// CHECK: ins(%{{[a-z0-9]*}} : tensor<8xi32>)
// CHECK: arith.muli %{{.*}}, %[[SEVEN]]
func.func @splat_is_inlined(%x: tensor<8xi32>) -> tensor<8xi32> {
  %c = arith.constant dense<7> : tensor<8xi32>
  %r = arith.muli %x, %c : tensor<8xi32>
  return %r : tensor<8xi32>
}

// CHECK-LABEL: func.func @splat_weights_stay
// CHECK: %[[W:.*]] = arith.constant dense<7> : tensor<8x4xi8>
// CHECK: %[[FILL:.*]] = linalg.generic
// CHECK: ins(%{{.*}}, %[[W]] : {{.*}}) outs(%[[FILL]]
func.func @splat_weights_stay(%x: tensor<2x8xi8>) -> tensor<2x4xi32> {
  %w = arith.constant dense<7> : tensor<8x4xi8>
  %zero = arith.constant dense<0> : tensor<2x4xi32>
  %r = linalg.matmul ins(%x, %w : tensor<2x8xi8>, tensor<8x4xi8>) outs(%zero : tensor<2x4xi32>) -> tensor<2x4xi32>
  return %r : tensor<2x4xi32>
}
