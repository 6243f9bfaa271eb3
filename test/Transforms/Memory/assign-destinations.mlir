// RUN: rvp-opt %s --rvp-assign-destinations | FileCheck %s

// CHECK-LABEL: @not_in_place
// CHECK-NEXT: %[[A:.*]] = bufferization.alloc_tensor
// CHECK-NEXT: linalg.add {{.*}} outs(%[[A]] :
// CHECK-NEXT: %[[B:.*]] = bufferization.alloc_tensor
// CHECK-NEXT: linalg.add {{.*}} outs(%[[B]] :
!t = tensor<4xi8>
func.func @not_in_place(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %a = linalg.add ins(%x, %x : !t, !t) outs(%empty : !t) -> !t
  %b = linalg.add ins(%a, %x : !t, !t) outs(%a : !t) -> !t
  return %b : !t
}

// Each reduction gets a fill of its own, just before it.
// CHECK-LABEL: @shared_start
// CHECK:      %[[A:.*]] = linalg.fill
// CHECK-NEXT: linalg.dot {{.*}} outs(%[[A]] :
// CHECK:      %[[B:.*]] = linalg.fill
// CHECK-NEXT: linalg.dot {{.*}} outs(%[[B]] :
func.func @shared_start(%x: !t, %y: !t) -> (tensor<i8>, tensor<i8>) {
  %start = arith.constant dense<3> : tensor<i8>
  %a = linalg.dot ins(%x, %x : !t, !t) outs(%start : tensor<i8>) -> tensor<i8>
  %b = linalg.dot ins(%y, %y : !t, !t) outs(%start : tensor<i8>) -> tensor<i8>
  return %a, %b : tensor<i8>, tensor<i8>
}

// A result that is written only in part keeps what it started from.
// CHECK-LABEL: @diagonal
// CHECK: linalg.generic {{.*}} outs(%arg1 :
func.func @diagonal(%x: !t, %square: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
      iterator_types = ["parallel"]} ins(%x : !t) outs(%square : tensor<4x4xi8>) {
  ^bb0(%a: i8, %unused: i8):
    linalg.yield %a : i8
  } -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
