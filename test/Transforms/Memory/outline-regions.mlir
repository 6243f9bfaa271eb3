// RUN: rvp-opt %s --rvp-plan-arena --rvp-outline-regions | FileCheck %s
// RUN: not rvp-opt %s --rvp-outline-regions 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: expected rvp-plan-arena to have run

// CHECK:      #rvp.program<run = "main", reset = "reset_state", {{.*}}state_bytes = 8
// CHECK-SAME: inputs = [<name = "x", element = "float32", shape = [3], offset = [[X:[0-9]+]]>]
// CHECK-SAME: outputs = [<name = "output0", element = "float32", shape = [2]
// CHECK-SAME: <name = "relu", op = "FULLY_CONNECTED+RELU", macs = 6, shapes = "3 -> 2", weight_bytes = 24
// CHECK-SAME:   output = <name = "relu", element = "float32", shape = [2]>>
// CHECK-SAME: <name = "again", op = "FULLY_CONNECTED", macs = 30,
// CHECK-SAME: <name = "sum", op = "ADD"

// CHECK:     func.func private @reset_state
// CHECK:       arith.constant 1.500000e+00 : f32
// CHECK:     func.func private @region0(%[[ARENA:.*]]: memref<{{[0-9]+}}xi8>)
// CHECK:       memref.get_global @weights
// CHECK:       memref.view %[[ARENA]][%c[[X]]][] {{.*}} to memref<3xf32>
// CHECK:       linalg.matvec
// CHECK:     func.func private @region1{{.*}}#rvp.work<macs = 6, runs = 5>
// CHECK:     func.func private @region2
// CHECK:       linalg.add
// CHECK:     func.func @main
// CHECK:       rvp.marker 0
// CHECK-NEXT:  call @region0
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    rvp.marker 1
// CHECK-NEXT:    call @region1
// CHECK:       rvp.marker 2

!out = memref<2xf32>
memref.global "private" constant @weights : memref<2x3xf32> = dense<2.0>

func.func @main(%x: memref<3xf32> {rvp.name = "x", rvp.port = #rvp.port<role = input>},
                %y: !out {rvp.port = #rvp.port<role = output>},
                %state: !out {rvp.port = #rvp.port<role = state, initial = dense<1.5> : tensor<2xf32>>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %w = memref.get_global @weights : memref<2x3xf32>
  rvp.layer 0 "dense" "FULLY_CONNECTED" into 1
  rvp.layer 1 "relu" "RELU"
  linalg.matvec ins(%w, %x : memref<2x3xf32>, memref<3xf32>) outs(%state : !out)
  scf.for %i = %c0 to %c5 step %c1 {
    rvp.layer 2 "again" "FULLY_CONNECTED"
    linalg.matvec ins(%w, %x : memref<2x3xf32>, memref<3xf32>) outs(%state : !out)
  }
  rvp.layer 3 "sum" "ADD"
  linalg.add ins(%state, %state : !out, !out) outs(%y : !out)
  return
}
