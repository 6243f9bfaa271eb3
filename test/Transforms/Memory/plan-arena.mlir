// RUN: rvp-opt %s --split-input-file --rvp-form-regions --rvp-plan-arena | FileCheck %s
// RUN: rvp-opt %s --split-input-file --rvp-set-target=preserve-inputs --rvp-form-regions \
// RUN:   --rvp-plan-arena | FileCheck %s --check-prefix=PRESERVE

// Each sum lies over an operand that dies there, and the state comes first.
// CHECK-LABEL: @in_place
// CHECK-SAME: rvp.arena_bytes = 208 : i64, rvp.state_bytes = 104 : i64
// CHECK-NEXT: rvp.offset = 104 :
// CHECK-NEXT: rvp.offset = 104 :
// CHECK-NEXT: rvp.offset = 104 :
// CHECK-NEXT: rvp.offset = 0 :
// CHECK-NEXT: rvp.live_bytes = 204 :
// PRESERVE-LABEL: @in_place
// PRESERVE-SAME: rvp.arena_bytes = 312 :
!m = memref<100xi8>
func.func @in_place() {
  %x = memref.alloc() {rvp.input = 0} : !m
  %y = memref.alloc() : !m
  %z = memref.alloc() {rvp.output = 0} : !m
  %state = memref.alloc() {rvp.state = dense<0> : tensor<100xi8>} : !m
  linalg.add ins(%state, %x : !m, !m) outs(%y : !m)
  linalg.add ins(%y, %y : !m, !m) outs(%z : !m)
  return
}

// -----

// A transposition would overwrite what it has yet to read, but its operand's
// memory is free for the next result.
// CHECK-LABEL: @reuse
// CHECK-SAME: rvp.arena_bytes = 128 :
// CHECK-NEXT: rvp.offset = 0 :
// CHECK-NEXT: rvp.offset = 64 :
// CHECK-NEXT: rvp.offset = 0 :
!m = memref<8x8xi8>
func.func @reuse() {
  %x = memref.alloc() {rvp.input = 0} : !m
  %y = memref.alloc() : !m
  %z = memref.alloc() {rvp.output = 0} : !m
  linalg.transpose ins(%x : !m) outs(%y : !m) permutation = [1, 0]
  linalg.transpose ins(%y : !m) outs(%z : !m) permutation = [1, 0]
  return
}

// -----

// The caller writes an input that nothing reads, so it needs a place too.
// CHECK-LABEL: @unused
// CHECK-NEXT: memref.alloc() {rvp.input = 0 : i64, rvp.offset = 0 : i64} : memref<5xi32>
func.func @unused() attributes {rvp.inputs = [{type = tensor<5xi32>}]} {
  return
}
