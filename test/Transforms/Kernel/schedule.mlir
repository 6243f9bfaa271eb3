// RUN: rvp-opt %s --rvp-schedule | FileCheck %s

// Each load runs one step ahead of its dot, and no further.
// CHECK-LABEL: @loads
// CHECK-NEXT: rvp.load ordered %arg0[0]
// CHECK-NEXT: rvp.load ordered %arg0[4]
// CHECK-NEXT: rvp.dot %arg2
// CHECK-NEXT: rvp.dot %arg3
// CHECK-NEXT: rvp.load ordered %arg0[8]
func.func @loads(%p: !rvp.ptr, %x: vector<4xi8>, %a: vector<1xi32>, %b: vector<1xi32>)
    -> (vector<1xi32>, vector<1xi32>) attributes {rvp.flags = #rvp.flags<kernel>} {
  %w0 = rvp.load ordered %p[0] : vector<4xi8>
  %a1 = rvp.dot %a, %w0, %x : vector<4xi8>, vector<1xi32>
  %w1 = rvp.load ordered %p[4] : vector<4xi8>
  %b1 = rvp.dot %b, %w1, %x : vector<4xi8>, vector<1xi32>
  %w2 = rvp.load ordered %p[8] : vector<4xi8>
  %a2 = rvp.dot %a1, %w2, %x : vector<4xi8>, vector<1xi32>
  return %a2, %b1 : vector<1xi32>, vector<1xi32>
}

// Outside kernels a load may read what a store wrote, so nothing moves.
// CHECK-LABEL: @no_kernel
// CHECK-NEXT: rvp.load
// CHECK-NEXT: rvp.store
// CHECK-NEXT: rvp.load
func.func @no_kernel(%p: !rvp.ptr) -> i32 {
  %0 = rvp.load %p[0] : i32
  rvp.store %0, %p[4] : i32
  %1 = rvp.load %p[4] : i32
  return %1 : i32
}
