// RUN: not rvp-opt %s --rvp-lower-tosa 2>&1 | FileCheck %s

// CHECK: layer 'product' (MATMUL): this form of tosa.matmul is not supported
func.func @variable_zero_point(%x: tensor<1x2x2xi8>, %zero: tensor<1xi8>) -> tensor<1x2x2xi32> {
  %y = tosa.matmul %x, %x, %zero, %zero
      : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32> loc("product"("MATMUL"))
  return %y : tensor<1x2x2xi32>
}
