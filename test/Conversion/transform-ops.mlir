// RUN: rvp-opt %s --transform-interpreter | FileCheck %s

module attributes {transform.with_named_sequence} {
  // CHECK-LABEL: @untile
  // CHECK-NOT: scf.for
  // CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<16xi8>)
  // CHECK-NOT: scf.for
  func.func @untile(%x: tensor<16xi8>) -> tensor<16xi8> attributes {untile} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %empty = tensor.empty() : tensor<16xi8>
    %y = scf.for %i = %c0 to %c16 step %c4 iter_args(%all = %empty) -> tensor<16xi8> {
      %tile = tensor.extract_slice %x[%i] [4] [1] : tensor<16xi8> to tensor<4xi8>
      %square = arith.muli %tile, %tile : tensor<4xi8>
      %next = tensor.insert_slice %square into %all[%i] [4] [1] : tensor<4xi8> into tensor<16xi8>
      scf.yield %next : tensor<16xi8>
    }
    return %y : tensor<16xi8>
  }

  // CHECK-LABEL: @raise_rescales
  // CHECK: %[[Y:.*]] = rvp.requantize
  // CHECK-NEXT: return %[[Y]]
  func.func @raise_rescales(%x: i32) -> i32 attributes {raise_rescales} {
    %multiplier = arith.constant 1518500250 : i64
    %half = arith.constant 34359738368 : i64
    %shift = arith.constant 36 : i64
    %wide = arith.extsi %x : i32 to i64
    %product = arith.muli %wide, %multiplier : i64
    %sum = arith.addi %product, %half : i64
    %scaled = arith.shrsi %sum, %shift : i64
    %y = arith.trunci %scaled : i64 to i32
    return %y : i32
  }

  // CHECK-LABEL: @narrow_arithmetic
  // CHECK: arith.muli {{.*}} : i32
  func.func @narrow_arithmetic(%x: i8) -> i64 attributes {narrow_arithmetic} {
    %wide = arith.extsi %x : i8 to i64
    %y = arith.muli %wide, %wide : i64
    return %y : i64
  }

  // CHECK-LABEL: @vector_to_rvp
  // CHECK-NEXT: rvp.max %arg0, %arg1
  func.func @vector_to_rvp(%a: vector<4xi8>, %b: vector<4xi8>) -> vector<4xi8> attributes {vector_to_rvp} {
    %y = arith.maxsi %a, %b : vector<4xi8>
    return %y : vector<4xi8>
  }

  // CHECK-LABEL: @rvp_to_arith
  // CHECK-COUNT-2: arith.subi {{.*}} : i
  // CHECK: vector.from_elements
  func.func @rvp_to_arith(%a: vector<2xi16>, %b: vector<2xi16>) -> vector<2xi16> attributes {rvp_to_arith} {
    %y = rvp.sub_sat %a, %b : vector<2xi16>
    return %y : vector<2xi16>
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %untile = transform.structured.match attributes {untile} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %untile { transform.apply_patterns.rvp.untile } : !transform.any_op
    %raise_rescales = transform.structured.match attributes {raise_rescales} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %raise_rescales { transform.apply_patterns.rvp.raise_rescales } : !transform.any_op
    %narrow_arithmetic = transform.structured.match attributes {narrow_arithmetic} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %narrow_arithmetic { transform.apply_patterns.rvp.narrow_arithmetic } : !transform.any_op
    %vector_to_rvp = transform.structured.match attributes {vector_to_rvp} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %vector_to_rvp { transform.apply_patterns.rvp.vector_to_rvp } : !transform.any_op
    %rvp_to_arith = transform.structured.match attributes {rvp_to_arith} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %rvp_to_arith { transform.apply_patterns.rvp.rvp_to_arith } : !transform.any_op
    transform.yield
  }
}
