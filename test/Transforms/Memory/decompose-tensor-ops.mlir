// RUN: rvp-opt %s --rvp-decompose-tensor-ops | FileCheck %s

// Only the border is filled, and its corners once.
// CHECK-LABEL: @pad
// CHECK:      tensor.insert_slice %arg0 into %{{.*}}[1, 0] [2, 3] [1, 1]
// CHECK-NEXT: tensor.extract_slice %{{.*}}[0, 0] [1, 5] [1, 1]
// CHECK-NEXT: linalg.fill
// CHECK:      tensor.extract_slice %{{.*}}[1, 3] [2, 2] [1, 1]
// CHECK-NEXT: linalg.fill
// CHECK-NOT:  linalg.fill
func.func @pad(%x: tensor<2x3xi8>) -> tensor<3x5xi8> {
  %r = tensor.pad %x low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    %value = arith.constant -3 : i8
    tensor.yield %value : i8
  } : tensor<2x3xi8> to tensor<3x5xi8>
  return %r : tensor<3x5xi8>
}

// CHECK-LABEL: @concat
// CHECK-NEXT: tensor.concat dim(0) %arg0, %arg1
func.func @concat(%x: tensor<2xi8>, %y: tensor<3xi8>) -> tensor<5xi8> {
  %r = tensor.concat dim(0) %x, %y : (tensor<2xi8>, tensor<3xi8>) -> tensor<5xi8>
  return %r : tensor<5xi8>
}

// CHECK-LABEL: @select
// CHECK-NEXT: scf.if %arg0
// CHECK-NEXT:   scf.yield %arg1
func.func @select(%flag: i1, %x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %r = arith.select %flag, %x, %y : tensor<2xi32>
  return %r : tensor<2xi32>
}
