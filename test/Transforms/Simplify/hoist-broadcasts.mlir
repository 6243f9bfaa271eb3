// RUN: rvp-opt %s --rvp-hoist-broadcasts | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>

// The column's square stays: it does not change in the innermost loop.
// CHECK-LABEL: func.func @row_and_column
// CHECK: %[[ROW:.*]] = linalg.generic {{.*}} ins(%arg1 : tensor<8xi32>)
// CHECK: arith.muli
// CHECK-NEXT: arith.xori
// CHECK-NEXT: linalg.yield
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1, %arg2, %[[ROW]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.ori
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.subi
func.func @row_and_column(%x: tensor<16x8xi32>, %row: tensor<8xi32>, %column: tensor<16xi32>) -> tensor<16x8xi32> {
  %r = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %row, %column : tensor<16x8xi32>, tensor<8xi32>, tensor<16xi32>) outs(%x : tensor<16x8xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32, %out: i32):
    %0 = arith.muli %b, %b : i32
    %1 = arith.xori %0, %b : i32
    %2 = arith.muli %c, %c : i32
    %3 = arith.ori %2, %c : i32
    %4 = arith.addi %a, %1 : i32
    %5 = arith.subi %4, %3 : i32
    linalg.yield %5 : i32
  } -> tensor<16x8xi32>
  return %r : tensor<16x8xi32>
}
