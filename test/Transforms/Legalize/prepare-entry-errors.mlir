// RUN: not rvp-opt %s --split-input-file --rvp-prepare-entry 2>&1 | FileCheck %s
// RUN: not rvp-opt %s --split-input-file --rvp-prepare-entry=entry=third 2>&1 | FileCheck %s --check-prefix=ENTRY

// CHECK: error: the model has several functions and none is @main; choose with --entry from: first, second
// ENTRY: error: the model has no function @third; choose with --entry from: first, second
func.func @first(%x: tensor<i8>) -> tensor<i8> { return %x : tensor<i8> }
func.func @second(%x: tensor<i8>) -> tensor<i8> { return %x : tensor<i8> }

// -----

// CHECK: error: the model defines no func.func
module {}

// -----

// CHECK: error: @main is recursive
func.func @main(%x: tensor<i8>) -> tensor<i8> {
  %0 = call @main(%x) : (tensor<i8>) -> tensor<i8>
  return %0 : tensor<i8>
}

// -----

// CHECK: error: @elsewhere is called but has no body
func.func private @elsewhere(tensor<i8>) -> tensor<i8>
func.func @main(%x: tensor<i8>) -> tensor<i8> {
  %0 = call @elsewhere(%x) : (tensor<i8>) -> tensor<i8>
  return %0 : tensor<i8>
}

// -----

// CHECK: error: cannot compile @main:
// CHECK-NEXT: layer 'constant_0' (arith.constant), line {{[0-9]+}}: the resource 'missing' has no data
// CHECK-NEXT: layer 'constant_1' {{.*}} the resource 'short' has 1 bytes, which is not the size of tensor<2xi8>
// CHECK-NEXT: layer 'custom_0' {{.*}} custom operators are not supported
// CHECK-NEXT: layer 'cast_0' {{.*}} the type f8E5M2 is not supported
// CHECK-NEXT: layer 'empty_0' {{.*}} is over the limit of 1073741824 bytes
// CHECK-NEXT: layer 'empty_1' {{.*}} rank 13 is over the limit of 12
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = arith.constant dense_resource<missing> : tensor<2xi8>
  %1 = arith.constant dense_resource<short> : tensor<2xi8>
  %2 = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""} : (tensor<2xf32>) -> tensor<2xf32>
  %3 = tosa.cast %x : (tensor<2xf32>) -> tensor<2xf8E5M2>
  %4 = tensor.empty() : tensor<4000000000x4000000000x4000000000xi8>
  %5 = tensor.empty() : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xi8>
  return %2 : tensor<2xf32>
}
{-# dialect_resources: {builtin: {short: "0x0100000001"}} #-}

// -----

// CHECK: input 0: tensor<1x?xi8> has a dynamic shape
func.func @main(%x: tensor<?x?xi8>) -> tensor<?x?xi8> { return %x : tensor<?x?xi8> }

// -----

// CHECK: ml_program.global: the resource 'first_value' has no data
ml_program.global private mutable @state(dense_resource<first_value> : tensor<2xi8>) : tensor<2xi8>
func.func @main() -> tensor<2xi8> {
  %0 = ml_program.global_load @state : tensor<2xi8>
  return %0 : tensor<2xi8>
}

// -----

// CHECK: memref.reinterpret_cast is not supported on these buffers
func.func @main(%x: memref<8xi8>, %y: memref<2xi8>) {
  %part = memref.reinterpret_cast %x to offset: [1], sizes: [2], strides: [3]
      : memref<8xi8> to memref<2xi8, strided<[3], offset: 1>>
  memref.copy %part, %y : memref<2xi8, strided<[3], offset: 1>> to memref<2xi8>
  return
}

// -----

// CHECK: argument 0: a buffer needs a fixed shape and scalar elements
func.func @main(%y: memref<?xi8>) {
  %one = arith.constant 1 : i8
  linalg.fill ins(%one : i8) outs(%y : memref<?xi8>)
  return
}
