// RUN: rvp-opt %s --split-input-file --verify-diagnostics --rvp-bind-entry | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-SAME: memref<2xi64> {rvp.name = "x", rvp.port = #rvp.port<role = input>}
// CHECK-SAME: memref<f32> {rvp.port = #rvp.port<role = input>}
// CHECK-SAME: memref<f32> {rvp.port = #rvp.port<role = output>}
// CHECK-SAME: memref<2xi64> {rvp.port = #rvp.port<role = output>}) {
// CHECK-DAG: arith.trunci
// CHECK-DAG: arith.extsi
// CHECK: return{{$}}
func.func @main(%x: tensor<2xi48> {rvp.name = "x"}, %y: f32) -> (f32, tensor<2xi48>) {
  return %y, %x : f32, tensor<2xi48>
}

// -----

// The state is overwritten only once its old value has been read.
// CHECK-LABEL: func.func @stateful(
// CHECK-SAME: %[[STATE:arg2]]: memref<2xi8> {rvp.port = #rvp.port<role = state, initial = dense<5> : tensor<2xi8>>}
// CHECK: %[[OLD:.*]] = bufferization.to_tensor %[[STATE]] restrict :
// CHECK: linalg.add ins(%[[OLD]],
// CHECK: materialize_in_destination {{.*}} in writable %[[STATE]]
!t = tensor<2xi8>
ml_program.global private mutable @state(dense<5> : !t) : !t
func.func @stateful(%x: !t) -> !t {
  %old = ml_program.global_load @state : !t
  ml_program.global_store @state = %x : !t
  %sum = linalg.add ins(%old, %x : !t, !t) outs(%x : !t) -> !t
  return %sum : !t
}

// -----

// expected-error @below {{dynamic shapes are not supported, but found 'tensor<?xi8>'}}
func.func @dynamic(%x: tensor<?xi8>) {
  return
}
