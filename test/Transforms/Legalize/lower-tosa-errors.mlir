// RUN: not rvp-opt %s --split-input-file --rvp-lower-tosa 2>&1 | FileCheck %s

// CHECK: layer 'product' (MATMUL): this form of tosa.matmul is not supported
func.func @variable_zero_point(%x: tensor<1x2x2xi8>, %zero: tensor<1xi8>) -> tensor<1x2x2xi32> {
  %y = tosa.matmul %x, %x, %zero, %zero
      : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32> loc("product"("MATMUL"))
  return %y : tensor<1x2x2xi32>
}

// -----

// CHECK: arith.addi: i4 and i48 cannot be used both by TOSA and by other ops
func.func @mixed_widths(%x: tensor<2xi48>) -> tensor<2xi48> {
  %0 = tosa.identity %x : (tensor<2xi48>) -> tensor<2xi48>
  %1 = arith.addi %0, %0 : tensor<2xi48>
  return %1 : tensor<2xi48>
}
