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

// -----

// Reshapes that undo each other leave the buffer where it is.
// CHECK-LABEL: @reshaped
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK:     return
!m = memref<8x1xi8>
func.func @reshaped(%sequence: !m, %x: i8, %trips: index) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = scf.for %i = %c0 to %trips step %c1 iter_args(%y = %sequence) -> !m {
    %flat = memref.collapse_shape %y [[0, 1]] : !m into memref<8xi8>
    memref.store %x, %flat[%i] : memref<8xi8>
    %same = memref.expand_shape %flat [[0, 1]] output_shape [8, 1] : memref<8xi8> into !m
    scf.yield %same : !m
  }
  %first = memref.load %all[%c0, %c0] : !m
  return %first : i8
}
