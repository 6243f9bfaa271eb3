// RUN: rvp-opt %s --rvp-form-regions --rvp-plan-arena --rvp-outline-regions | FileCheck %s
// RUN: not rvp-opt %s --rvp-outline-regions 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: expected rvp-plan-arena to have run

// CHECK:      rvp.program = {
// CHECK-SAME: inputs = [{name = "x", offset = [[X:[0-9]+]] : i64, shape = [3], type = "float32"}]
// CHECK-SAME: outputs = [{name = "output0", offset = {{[0-9]+}} : i64, shape = [2], type = "float32"}]
// CHECK-SAME: function = "region0", live_bytes = 20 : i64, macs = 6 : i64
// CHECK-SAME: name = "relu", op = "FULLY_CONNECTED+RELU"
// CHECK-SAME: output = {name = "relu", offset = 0 : i64, shape = [2], type = "float32"}
// CHECK-SAME: shapes = "3 -> 2", weight_bytes = 24 : i64
// CHECK-SAME: function = "region1", {{.*}} macs = 0 : i64, name = "sum", op = "ADD"
// CHECK-SAME: reset_function = "reset_state", state_bytes = 8 : i64

// CHECK:     func.func @region0(%[[ARENA:.*]]: memref<{{[0-9]+}}xi8>)
// CHECK:       memref.get_global @weights
// CHECK:       memref.view %[[ARENA]][%c[[X]]][] : {{.*}} to memref<3xf32>
// CHECK:       linalg.matvec
// CHECK:     func.func @region1
// CHECK:       linalg.add
// CHECK:     func.func @reset_state
// CHECK:       arith.constant 1.500000e+00 : f32
// CHECK-NOT: @main

#dense = loc("dense"("FULLY_CONNECTED"(unknown)))
#relu = loc("relu"("RELU"(unknown)))
!out = memref<2xf32>
memref.global "private" constant @weights : memref<2x3xf32> = dense<2.0>

func.func @main() attributes {rvp.inputs = [{rvp.name = "x", type = tensor<3xf32>}],
                              rvp.outputs = [{type = tensor<2xf32>}]} {
  %x = memref.alloc() {rvp.input = 0} : memref<3xf32>
  %y = memref.alloc() {rvp.output = 0} : !out
  %state = memref.alloc() {rvp.state = dense<1.5> : tensor<2xf32>} : !out
  %w = memref.get_global @weights : memref<2x3xf32>
  linalg.matvec ins(%w, %x : memref<2x3xf32>, memref<3xf32>) outs(%state : !out)
      loc(fused[#dense, #relu])
  linalg.add ins(%state, %state : !out, !out) outs(%y : !out) loc("sum"("ADD"(unknown)))
  return
}
