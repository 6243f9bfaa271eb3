// RUN: rvp-opt %s --rvp-prepare-entry | FileCheck %s

// Of "a" only the abs may be left. "b" is one transpose, so it is all or nothing.
// CHECK: func.func @main
// CHECK-SAME: rvp.unfinished = ["a"]
func.func @main(%x: tensor<2x3xi32>) -> tensor<3x2xi32> {
  %0 = tosa.abs %x : (tensor<2x3xi32>) -> tensor<2x3xi32> loc("a")
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xi32>) -> tensor<3x2xi32> loc("a")
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xi32>) -> tensor<2x3xi32> loc("b")
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<2x3xi32>) -> tensor<3x2xi32> loc("c")
  return %3 : tensor<3x2xi32>
}
