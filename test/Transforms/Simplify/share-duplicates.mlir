// RUN: rvp-opt %s --rvp-share-duplicates | FileCheck %s

// CHECK-LABEL: func.func @slices_and_scalars
// CHECK-NEXT: %[[LOW:.*]] = tensor.extract_slice %arg0[0]
// CHECK-NEXT: %[[HIGH:.*]] = tensor.extract_slice %arg0[2]
// CHECK-NEXT: linalg.map ins(%[[LOW]] :
// CHECK: %[[SQUARE:.*]] = arith.muli
// CHECK-NEXT: arith.addi %[[SQUARE]], %[[SQUARE]]
// CHECK: return %[[LOW]], %[[HIGH]]
func.func @slices_and_scalars(%x: tensor<4xi8>) -> (tensor<2xi8>, tensor<2xi8>, tensor<2xi8>) {
  %0 = tensor.extract_slice %x[0] [2] [1] : tensor<4xi8> to tensor<2xi8>
  %1 = tensor.extract_slice %x[0] [2] [1] : tensor<4xi8> to tensor<2xi8>
  %2 = tensor.extract_slice %x[2] [2] [1] : tensor<4xi8> to tensor<2xi8>
  %3 = linalg.map ins(%1 : tensor<2xi8>) outs(%2 : tensor<2xi8>) (%a: i8, %out: i8) {
    %4 = arith.muli %a, %a : i8
    %5 = arith.muli %a, %a : i8
    %6 = arith.addi %4, %5 : i8
    linalg.yield %6 : i8
  }
  return %1, %2, %3 : tensor<2xi8>, tensor<2xi8>, tensor<2xi8>
}
