// RUN: rvp-opt %s --split-input-file --verify-diagnostics --rvp-clamp-indices | FileCheck %s

// CHECK-LABEL: @unknown
// CHECK-DAG: arith.maxsi
// CHECK-DAG: arith.constant 5
// CHECK:     %[[AT:.*]] = arith.minsi
// CHECK:     tensor.extract_slice %arg0[%[[AT]]]
func.func @unknown(%x: tensor<8xi8>, %i: index) -> tensor<3xi8> {
  %r = tensor.extract_slice %x[%i] [3] [1] : tensor<8xi8> to tensor<3xi8>
  return %r : tensor<3xi8>
}

// CHECK-LABEL: @proved
// CHECK-NOT: arith.minsi
func.func @proved(%x: tensor<8xi8>, %v: i8) -> tensor<8xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.for %i = %c0 to %c8 step %c1 iter_args(%t = %x) -> tensor<8xi8> {
    %next = tensor.insert %v into %t[%i] : tensor<8xi8>
    scf.yield %next : tensor<8xi8>
  }
  return %r : tensor<8xi8>
}

// -----

func.func @never_fits(%x: tensor<8xi8>, %i: index) -> tensor<3xi8> {
  // expected-error @below {{a slice of 3 elements with stride 4 does not fit an axis of 8}}
  %r = tensor.extract_slice %x[%i] [3] [4] : tensor<8xi8> to tensor<3xi8>
  return %r : tensor<3xi8>
}
