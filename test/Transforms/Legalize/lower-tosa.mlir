// RUN: rvp-opt %s --split-input-file --rvp-lower-tosa --rvp-make-signless --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @unsigned_rescale
// CHECK-SAME: tensor<4xi8>) -> tensor<4xi8>
// CHECK: arith.extui
// CHECK: tosa.apply_scale {{.*}} {rounding_mode = SINGLE_ROUND}
// CHECK-NOT: unrealized_conversion_cast
func.func @unsigned_rescale(%x: tensor<4xui8>) -> tensor<4xi8> {
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %in = "tosa.const"() <{values = dense<128> : tensor<1xui8>}> : () -> tensor<1xui8>
  %out = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %s, %in, %out {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = INEXACT_ROUND, scale32 = true}
      : (tensor<4xui8>, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

// CHECK-LABEL: func.func @widths
// CHECK-SAME: -> (tensor<2xi8>, tensor<2xi64>)
// CHECK-DAG: dense<[-8, 7]> : tensor<2xi8>
// CHECK-DAG: dense<[-5000000000, 1]> : tensor<2xi64>
func.func @widths() -> (tensor<2xi4>, tensor<2xi48>) {
  %0 = "tosa.const"() <{values = dense<[-8, 7]> : tensor<2xi4>}> : () -> tensor<2xi4>
  %1 = "tosa.const"() <{values = dense<[-5000000000, 1]> : tensor<2xi48>}> : () -> tensor<2xi48>
  return %0, %1 : tensor<2xi4>, tensor<2xi48>
}

// -----

// CHECK: ml_program.global {{.*}}mutable @total(dense<1> : tensor<2xi32>)
// CHECK-LABEL: func.func @variable
// CHECK: ml_program.global_load @total
// CHECK: ml_program.global_store @total
tosa.variable @total = dense<1> : tensor<2xi32>
func.func @variable(%x: tensor<2xi32>) -> tensor<2xi32> {
  %old = tosa.variable_read @total : tensor<2xi32>
  tosa.variable_write @total, %x : tensor<2xi32>
  return %old : tensor<2xi32>
}

// -----

// CHECK-LABEL: func.func @condition_of_rank_one
// CHECK: tensor.extract
// CHECK: scf.if
func.func @condition_of_rank_one(%p: tensor<1xi1>, %x: tensor<2xi32>) -> tensor<2xi32> {
  %y = "tosa.cond_if"(%p, %x) ({
  ^bb0(%v: tensor<2xi32>):
    %r = tosa.abs %v : (tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %r : tensor<2xi32>
  }, {
  ^bb0(%v: tensor<2xi32>):
    tosa.yield %v : tensor<2xi32>
  }) : (tensor<1xi1>, tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
