// RUN: rvp-opt %s --rvp-thread-state | FileCheck %s

!t = tensor<2xi32>
ml_program.global private mutable @total(dense<0> : !t) : !t

// CHECK-LABEL: @nested
// CHECK:      %[[FIRST:.*]] = ml_program.global_load @total
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK-NEXT:   %[[NEXT:.*]] = scf.if
// CHECK-NEXT:     %[[SUM:.*]] = arith.addi %[[OLD]], %arg0
// CHECK-NEXT:     scf.yield %[[SUM]]
// CHECK-NEXT:   else
// CHECK-NEXT:     scf.yield %[[OLD]]
// CHECK:        scf.yield %[[NEXT]]
// CHECK:      ml_program.global_store @total = %[[LAST]]
func.func @nested(%x: !t, %n: index, %on: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.if %on {
      %old = ml_program.global_load @total : !t
      %sum = arith.addi %old, %x : !t
      ml_program.global_store @total = %sum : !t
    }
  }
  return
}
