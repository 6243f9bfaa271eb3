// RUN: rvp-opt %s --split-input-file --rvp-expand-copies --rvp-shift-state | FileCheck %s

// CHECK: func.func @main(%[[X:[a-z0-9]*]]: {{.*}} %[[STATE:[a-z0-9]*]]: memref<4x8xi8> {rvp.port = #rvp.port<role = state, initial = dense<5>
// CHECK-NOT: memref.alloc
// CHECK: rvp.move 24 from %[[STATE]][%c8] to %[[STATE]]
// CHECK: linalg.generic {{.*}} ins(%[[X]]
// CHECK: linalg.generic {{.*}} ins(%[[STATE]]
// CHECK-NOT: linalg.generic
func.func @main(%x: memref<1x8xi8> {rvp.port = #rvp.port<role = input>},
                %y: memref<4x8xi8> {rvp.port = #rvp.port<role = output>},
                %past: memref<3x8xi8> {rvp.port = #rvp.port<role = state, initial = dense<5> : tensor<3x8xi8>>}) {
  %window = memref.alloc() : memref<4x8xi8>
  %old = memref.subview %window[0, 0] [3, 8] [1, 1] : memref<4x8xi8> to memref<3x8xi8, strided<[8, 1]>>
  %new = memref.subview %window[3, 0] [1, 8] [1, 1] : memref<4x8xi8> to memref<1x8xi8, strided<[8, 1], offset: 24>>
  %kept = memref.subview %window[1, 0] [3, 8] [1, 1] : memref<4x8xi8> to memref<3x8xi8, strided<[8, 1], offset: 8>>
  memref.copy %x, %new : memref<1x8xi8> to memref<1x8xi8, strided<[8, 1], offset: 24>>
  memref.copy %past, %old : memref<3x8xi8> to memref<3x8xi8, strided<[8, 1]>>
  memref.copy %kept, %past : memref<3x8xi8, strided<[8, 1], offset: 8>> to memref<3x8xi8>
  memref.copy %window, %y : memref<4x8xi8> to memref<4x8xi8>
  return
}

// -----

// The state is the whole window, and its rows are not multiples of 8 bytes.
// CHECK: func.func @main({{.*}} %[[STATE:[a-z0-9]*]]: memref<4x12xi8> {rvp.port = #rvp.port<role = state
// CHECK-NOT: memref.alloc
// CHECK: rvp.move 36 from %[[STATE]][%c12] to %[[STATE]]
// CHECK-COUNT-2: linalg.generic
// CHECK-NOT: linalg.generic
func.func @main(%x: memref<1x12xi8> {rvp.port = #rvp.port<role = input>},
                %y: memref<4x12xi8> {rvp.port = #rvp.port<role = output>},
                %past: memref<4x12xi8> {rvp.port = #rvp.port<role = state, initial = dense<5> : tensor<4x12xi8>>}) {
  %window = memref.alloc() : memref<4x12xi8>
  %old = memref.subview %window[0, 0] [3, 12] [1, 1] : memref<4x12xi8> to memref<3x12xi8, strided<[12, 1]>>
  %new = memref.subview %window[3, 0] [1, 12] [1, 1] : memref<4x12xi8> to memref<1x12xi8, strided<[12, 1], offset: 36>>
  %kept = memref.subview %past[1, 0] [3, 12] [1, 1] : memref<4x12xi8> to memref<3x12xi8, strided<[12, 1], offset: 12>>
  memref.copy %x, %new : memref<1x12xi8> to memref<1x12xi8, strided<[12, 1], offset: 36>>
  memref.copy %kept, %old : memref<3x12xi8, strided<[12, 1], offset: 12>> to memref<3x12xi8, strided<[12, 1]>>
  memref.copy %window, %past : memref<4x12xi8> to memref<4x12xi8>
  memref.copy %window, %y : memref<4x12xi8> to memref<4x12xi8>
  return
}
