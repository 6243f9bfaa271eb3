// RUN: rvp-opt %s --split-input-file --rvp-forward-copies --cse | FileCheck %s

// CHECK-LABEL: @into_concatenation
// CHECK:     %[[LEFT:.*]] = memref.subview %{{.*}}[0, 0]
// CHECK:     %[[RIGHT:.*]] = memref.subview %{{.*}}[0, 4]
// CHECK:     linalg.add {{.*}} outs(%[[LEFT]] :
// CHECK:     linalg.add {{.*}} outs(%[[RIGHT]] :
// CHECK-NOT: memref.copy
!m = memref<2x4xi8>
!left = memref<2x4xi8, strided<[8, 1]>>
!right = memref<2x4xi8, strided<[8, 1], offset: 4>>
func.func @into_concatenation(%x: !m, %both: memref<2x8xi8> {rvp.port = #rvp.port<role = output>}) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%a : !m)
  linalg.add ins(%a, %x : !m, !m) outs(%b : !m)
  %left = memref.subview %both[0, 0] [2, 4] [1, 1] : memref<2x8xi8> to !left
  memref.copy %a, %left : !m to !left
  %right = memref.subview %both[0, 4] [2, 4] [1, 1] : memref<2x8xi8> to !right
  memref.copy %b, %right : !m to !right
  return
}

// -----

// CHECK-LABEL: @target_still_read
// CHECK: memref.copy
!m = memref<4xi8>
func.func @target_still_read(%x: !m, %state: !m {rvp.port = #rvp.port<role = state, initial = dense<0> : tensor<4xi8>>}) {
  %next = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%next : !m)
  linalg.add ins(%state, %state : !m, !m) outs(%x : !m)
  memref.copy %next, %state : !m to !m
  return
}

// -----

// A flat buffer cannot be a view of rows with gaps between them.
// CHECK-LABEL: @strides_do_not_allow_it
// CHECK: memref.copy
!m = memref<8xi8>
!left = memref<2x4xi8, strided<[8, 1]>>
func.func @strides_do_not_allow_it(%x: !m, %both: memref<2x8xi8> {rvp.port = #rvp.port<role = output>}) {
  %flat = memref.alloc() : !m
  linalg.add ins(%x, %x : !m, !m) outs(%flat : !m)
  %rows = memref.expand_shape %flat [[0, 1]] output_shape [2, 4] : !m into memref<2x4xi8>
  %left = memref.subview %both[0, 0] [2, 4] [1, 1] : memref<2x8xi8> to !left
  memref.copy %rows, %left : memref<2x4xi8> to !left
  return
}
