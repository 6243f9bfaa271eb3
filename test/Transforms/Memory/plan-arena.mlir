// RUN: rvp-opt %s --split-input-file --rvp-plan-arena | FileCheck %s
// RUN: rvp-opt %s --split-input-file --rvp-set-target=preserve-inputs --rvp-plan-arena \
// RUN:   | FileCheck %s --check-prefix=PRESERVE

// Each sum lies over an operand that dies there, and the state comes first.
// CHECK: arena_bytes = 208, state_bytes = 104
// CHECK-SAME: inputs = [<{{[^>]*}}offset = 104>], outputs = [<{{[^>]*}}offset = 104>]
// CHECK: func.func @in_place(%{{.*}}: memref<208xi8>)
// CHECK: rvp.layer 0 "sums" "ADD" {liveBytes = 208
// PRESERVE: arena_bytes = 312,
!m = memref<100xi8>
func.func @in_place(%x: !m {rvp.port = #rvp.port<role = input>}, %z: !m {rvp.port = #rvp.port<role = output>},
                    %state: !m {rvp.port = #rvp.port<role = state, initial = dense<0> : tensor<100xi8>>}) {
  rvp.layer 0 "sums" "ADD"
  %y = memref.alloc() : !m
  linalg.add ins(%state, %x : !m, !m) outs(%y : !m)
  linalg.add ins(%y, %y : !m, !m) outs(%z : !m)
  return
}

// -----

// A transposition would overwrite what it has yet to read, but its operand's
// memory is free for the next result.
// CHECK-LABEL: func.func @reuse(%arg0: memref<128xi8>)
// CHECK: %[[Y:.*]] = memref.view %arg0[%c64]
// CHECK: linalg.transpose {{.*}} outs(%[[Y]] :
!m = memref<8x8xi8>
func.func @reuse(%x: !m {rvp.port = #rvp.port<role = input>}, %z: !m {rvp.port = #rvp.port<role = output>}) {
  %y = memref.alloc() : !m
  linalg.transpose ins(%x : !m) outs(%y : !m) permutation = [1, 0]
  linalg.transpose ins(%y : !m) outs(%z : !m) permutation = [1, 0]
  return
}

// -----

// The next trip reads the input again, so nothing in the loop may lie over it.
// CHECK-LABEL: func.func @loop(%arg0: memref<192xi8>)
!m = memref<8x8xi8>
func.func @loop(%x: !m {rvp.port = #rvp.port<role = input>}, %z: !m {rvp.port = #rvp.port<role = output>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %y = memref.alloc() : !m
    linalg.transpose ins(%x : !m) outs(%y : !m) permutation = [1, 0]
    linalg.transpose ins(%y : !m) outs(%z : !m) permutation = [1, 0]
  }
  return
}

// -----

// The caller writes an input that nothing reads, so it needs a place too.
// CHECK-LABEL: func.func @unused(%arg0: memref<24xi8>)
func.func @unused(%x: memref<5xi32> {rvp.port = #rvp.port<role = input>}) {
  return
}
