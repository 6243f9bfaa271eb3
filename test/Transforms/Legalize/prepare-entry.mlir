// RUN: rvp-opt %s --split-input-file --rvp-prepare-entry --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT: tosa.abs {{.*}} loc("abs_0"("tosa.abs"
// CHECK-NEXT: tosa.abs {{.*}} loc("abs_1"("tosa.abs"
// CHECK-NEXT: tosa.clz {{.*}} loc("block/count"("tosa.clz"
// CHECK-NEXT: tosa.clz {{.*}} loc("kept"("MY_OP"))
// CHECK-NOT: func.func
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = call @helper(%x) : (tensor<4xi32>) -> tensor<4xi32>
  %1 = call @helper(%0) : (tensor<4xi32>) -> tensor<4xi32>
  %2 = tosa.clz %1 : (tensor<4xi32>) -> tensor<4xi32> loc("block/count")
  %3 = tosa.clz %2 : (tensor<4xi32>) -> tensor<4xi32> loc("kept"("MY_OP"))
  return %3 : tensor<4xi32>
}
func.func @helper(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = tosa.abs %x : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

// CHECK-LABEL: func.func @one_name_one_layer
// CHECK-NEXT: tosa.cast {{.*}} loc("size"("tosa.abs"))
// CHECK-NEXT: tosa.abs {{.*}} loc("size"("tosa.abs"))
func.func @one_name_one_layer(%x: tensor<4xi8>) -> tensor<4xi32> {
  %0 = tosa.cast %x : (tensor<4xi8>) -> tensor<4xi32> loc("size")
  %1 = tosa.abs %0 : (tensor<4xi32>) -> tensor<4xi32> loc("size")
  return %1 : tensor<4xi32>
}

// -----

// CHECK-LABEL: func.func @unknown_batch
// CHECK-SAME: tensor<1x4xf32> {{.*}} -> tensor<1x4xf32>
// CHECK-NOT: ?
// CHECK: return
func.func @unknown_batch(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %zero = arith.constant 0 : index
  %0 = tosa.abs %x : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %batch = tensor.dim %0, %zero : tensor<?x4xf32>
  %empty = tensor.empty(%batch) : tensor<?x4xf32>
  %1 = linalg.exp ins(%0 : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = tosa.floor %1 : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %2 : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: func.func @edges
// CHECK-SAME: tensor<2xui8> {rvp.name = "image", rvp.unsigned}
// CHECK-SAME: tensor<2xi8> {rvp.name = "mask", rvp.scale = 5.000000e-01 : f64, rvp.zero_point = -3 : i64}
// CHECK: arith.constant dense<[1, -2]> : tensor<2xi8>
func.func @edges(%a: tensor<2xui8>, %b: tensor<2x!quant.uniform<i8:f32, 0.5:-3>>) -> tensor<2xi8>
    attributes {tf.entry_function = {inputs = "image,mask"}} {
  %0 = arith.constant dense_resource<weights> : tensor<2xi8>
  return %0 : tensor<2xi8>
}
{-# dialect_resources: {builtin: {weights: "0x0100000001FE"}} #-}
