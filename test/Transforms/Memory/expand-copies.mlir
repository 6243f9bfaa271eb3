// RUN: rvp-opt %s --rvp-expand-copies | FileCheck %s

// CHECK:      linalg.generic {{.*}} ins(%arg0 : {{.*}} outs(%arg1 :
// CHECK-NEXT: ^bb0(%[[IN:.*]]: i8, %{{.*}}: i8):
// CHECK-NEXT:   linalg.yield %[[IN]]
// CHECK-NOT:  memref.copy
func.func @main(%from: memref<2x3xi8>, %to: memref<2x3xi8, strided<[4, 1]>>) {
  memref.copy %from, %to : memref<2x3xi8> to memref<2x3xi8, strided<[4, 1]>>
  return
}
