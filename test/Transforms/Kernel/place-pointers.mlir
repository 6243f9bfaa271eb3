// RUN: rvp-opt %s --rvp-place-pointers | FileCheck %s

// A loop tests its pointer at the bottom. One register serves the argument, so
// the load after the loop counts from where the loop left it.
// CHECK-LABEL: @sum
// CHECK:      %[[END:.*]] = rvp.advance ordered %arg0, 32
// CHECK:      %[[LOOP:.*]]:2 = scf.while (%[[AT:.*]] = %arg0,
// CHECK-NEXT:   rvp.load %[[AT]][0]
// CHECK:        %[[NEXT:.*]] = rvp.advance ordered %[[AT]], 4
// CHECK-NEXT:   rvp.differs %[[NEXT]], %[[END]]
// CHECK:      rvp.store %[[LOOP]]#1, %[[LOOP]]#0[8]
func.func @sum(%p: !rvp.ptr) {
  %zero = arith.constant 0 : i32
  %r:2 = rvp.loop 8 over %p by [4] carry %zero : i32 {
  ^bb0(%at: !rvp.ptr, %sum: i32):
    %x = rvp.load %at[0] : i32
    %next = arith.addi %sum, %x : i32
    rvp.yield %next : i32
  } -> !rvp.ptr, i32
  rvp.store %r#1, %p[40] : i32
  return
}

// An offset out of a load's reach moves the pointer.
// CHECK-LABEL: @far
// CHECK:      %[[MOVED:.*]] = rvp.advance ordered %arg0,
// CHECK-NEXT: rvp.store %{{.*}}, %[[MOVED]][
func.func @far(%p: !rvp.ptr) {
  %x = rvp.load %p[0] : i32
  rvp.store %x, %p[10000] : i32
  return
}
