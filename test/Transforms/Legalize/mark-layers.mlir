// RUN: rvp-opt %s --split-input-file --rvp-prepare-entry --rvp-mark-layers | FileCheck %s

// Of "a" only the abs may be left. "b" is one transpose, so it is all or nothing.
// CHECK-LABEL: @transposes
// CHECK-NEXT: rvp.layer 0 "a" "{{.*}}" partial
// CHECK-NEXT: tosa.abs
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: rvp.layer 1 "b" "{{[^"]*}}"{{$}}
func.func @transposes(%x: tensor<2x3xi32>) -> tensor<3x2xi32> {
  %0 = tosa.abs %x : (tensor<2x3xi32>) -> tensor<2x3xi32> loc("a")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xi32>) -> tensor<3x2xi32> loc("a")
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xi32>) -> tensor<2x3xi32> loc("b")
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<2x3xi32>) -> tensor<3x2xi32> loc("c")
  return %3 : tensor<3x2xi32>
}

// -----

// A loop owns the copies at the ends of its body, and those after it.
// CHECK-LABEL: @loop
// CHECK:      rvp.layer 0 "steps" "scf.for" partial
// CHECK-NEXT: scf.for
// CHECK-NEXT:   rvp.layer 0 "steps" "scf.for"
// CHECK-NEXT:   rvp.layer 1 "size" "tosa.abs"
// CHECK-NEXT:   tosa.abs
// CHECK-NEXT:   rvp.layer 0 "steps" "scf.for"
// CHECK-NEXT:   scf.yield
// CHECK:      rvp.layer 0 "steps" "scf.for"
func.func @loop(%x: tensor<4xi32>, %n: index) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<4xi32> {
    %1 = tosa.abs %y : (tensor<4xi32>) -> tensor<4xi32> loc("size")
    scf.yield %1 : tensor<4xi32>
  } loc("steps")
  return %0 : tensor<4xi32>
}
