// RUN: rvp-opt %s | rvp-opt --canonicalize | FileCheck %s

// CHECK-LABEL: @addresses
// CHECK-NEXT: %[[P:.*]] = rvp.address %arg0 : memref<8xi8>
// CHECK-NEXT: %[[Q:.*]] = rvp.advance ordered %[[P]], -4
// CHECK-NEXT: %[[W:.*]] = rvp.load ordered %[[Q]][4] : vector<4xi8>
// CHECK-NEXT: rvp.store %[[W]], %[[P]][4] : vector<4xi8>
func.func @addresses(%buffer: memref<8xi8>) {
  %p = rvp.address %buffer : memref<8xi8>
  %q = rvp.advance ordered %p, -4
  %same = rvp.advance %p, 0
  %word = rvp.load ordered %q[4] : vector<4xi8>
  rvp.store %word, %same[4] : vector<4xi8>
  return
}

// CHECK-LABEL: @registers
// CHECK-NEXT: rvp.combine 16, %arg1[1], %arg2[0] : vector<8xi8>
// CHECK-NEXT: rvp.dot %arg0, %arg1, %0 {rhsUnsigned} : vector<8xi8>, vector<2xi32>
// CHECK-NEXT: rvp.mulh round %1, %arg0 : vector<2xi32>
// CHECK-NEXT: rvp.clip unsigned %2, 8 : vector<2xi32>
func.func @registers(%acc: vector<2xi32>, %a: vector<8xi8>, %b: vector<8xi8>) -> vector<2xi32> {
  %0 = rvp.combine 16, %a[1], %b[0] : vector<8xi8>
  %1 = rvp.dot %acc, %a, %0 {rhsUnsigned} : vector<8xi8>, vector<2xi32>
  %2 = rvp.mulh round %1, %acc : vector<2xi32>
  %3 = rvp.clip unsigned %2, 8 : vector<2xi32>
  return %3 : vector<2xi32>
}
