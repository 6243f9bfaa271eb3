// RUN: rvp-opt %s --rvp-flatten-constants | FileCheck %s --implicit-check-not=memref.global

// CHECK: memref.global {{.*}} @halves : memref<4xi8> = dense<[1, 2, -1, -1]> {alignment = 4 :
// CHECK: memref.global {{.*}} @flags : memref<2xi8> = dense<[1, 0]> {alignment = 2 :
// CHECK: memref.global {{.*}} @wide : memref<8xi8> = dense<[5, 0, 0, 0, 0, 0, 0, 0]> {alignment = 8 :
// CHECK: memref.global {{.*}} @ones : memref<8xi8> = dense<[0, 0, -128, 63, 0, 0, -128, 63]>
memref.global "private" constant @halves : memref<2xi16> = dense<[513, -1]>
memref.global "private" constant @same_bytes : memref<2x2xi8> = dense<[[1, 2], [-1, -1]]>
memref.global "private" constant @unused : memref<2xi8> = dense<[7, 8]>
memref.global "private" constant @flags : memref<2xi1> = dense<[true, false]>
memref.global "private" constant @wide : memref<1xi48> = dense<5>
memref.global "private" constant @ones : memref<2xf32> = dense<1.0>

// CHECK: memref.get_global @halves
// CHECK: memref.view {{.*}} to memref<2xi16>
// CHECK: memref.get_global @halves
// CHECK: memref.view {{.*}} to memref<2x2xi8>
func.func @main() {
  %a = memref.get_global @halves : memref<2xi16>
  %b = memref.get_global @same_bytes : memref<2x2xi8>
  %c = memref.get_global @flags : memref<2xi1>
  %d = memref.get_global @wide : memref<1xi48>
  %e = memref.get_global @ones : memref<2xf32>
  return
}
