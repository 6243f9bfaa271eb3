// RUN: rvp-opt %s --split-input-file --rvp-make-signless --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @casts
// CHECK-SAME: (%[[X:.*]]: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>)
// CHECK-NEXT: %[[C:.*]] = "tosa.const"() <{values = dense<[-1, 1]> : tensor<2xi8>}>
// CHECK-NEXT: return %[[X]], %[[C]]
func.func @casts(%x: tensor<2xsi8>) -> (tensor<2xi8>, tensor<2xui8>) {
  %0 = builtin.unrealized_conversion_cast %x : tensor<2xsi8> to tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<[255, 1]> : tensor<2xui8>}> : () -> tensor<2xui8>
  return %0, %1 : tensor<2xi8>, tensor<2xui8>
}

// -----

func.func @other_width(%x: tensor<2xui8>) -> tensor<2xi16> {
  // expected-error @below {{only the signedness may differ}}
  %0 = builtin.unrealized_conversion_cast %x : tensor<2xui8> to tensor<2xi16>
  return %0 : tensor<2xi16>
}
