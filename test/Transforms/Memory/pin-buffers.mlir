// RUN: rvp-opt %s --split-input-file --verify-diagnostics --rvp-pin-buffers --canonicalize \
// RUN:   | FileCheck %s

// CHECK-LABEL: @carried
// CHECK-NOT:  scf.for
// CHECK:      %[[HOME:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %arg0, %[[HOME]]
// CHECK-NEXT: scf.for %{{[^ ]*}} = %{{[^ ]*}} to %arg1 step %{{[^ ]*}} {
// CHECK-NEXT:   %[[NEXT:.*]] = memref.alloc
// CHECK-NEXT:   linalg.add ins(%[[HOME]], %[[HOME]] {{.*}} outs(%[[NEXT]] :
// CHECK-NEXT:   memref.copy %[[NEXT]], %[[HOME]]
!m = memref<4xi8>
func.func @carried(%x: !m, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %trips step %c1 iter_args(%y = %x) -> !m {
    %next = memref.alloc() : !m
    linalg.add ins(%y, %y : !m, !m) outs(%next : !m)
    scf.yield %next : !m
  }
  memref.copy %last, %x : !m to !m
  return
}

// -----

// The copy comes after the last write, and a buffer that only goes round a loop
// needs none.
// CHECK-LABEL: @branch
// CHECK:      %[[HOME:.*]] = memref.alloc
// CHECK-NEXT: scf.if %arg0
// CHECK-NEXT:   memref.copy %arg1, %[[HOME]]
// CHECK-NEXT: else
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     linalg.add {{.*}} outs(%arg2 :
// CHECK-NEXT:   }
// CHECK-NEXT:   memref.copy %arg2, %[[HOME]]
// CHECK:      memref.copy %[[HOME]], %arg3
!m = memref<4xi8>
func.func @branch(%on: i1, %a: !m, %b: !m, %y: !m, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %picked = scf.if %on -> !m {
    scf.yield %a : !m
  } else {
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %b) -> !m {
      linalg.add ins(%a, %sum : !m, !m) outs(%sum : !m)
      scf.yield %sum : !m
    }
    scf.yield %last : !m
  }
  memref.copy %picked, %y : !m to !m
  return
}

// -----

func.func @dynamic(%size: index) {
  // expected-error @below {{dynamic shapes are not supported, but this needs a 'memref<?xi8>'}}
  %buffer = memref.alloc(%size) : memref<?xi8>
  return
}
