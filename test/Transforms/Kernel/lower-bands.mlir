// RUN: rvp-opt %s --rvp-lower-bands | FileCheck %s

// CHECK: scf.while
// CHECK: scf.index_switch
// CHECK: case 1
// CHECK: call @second
// CHECK: default
// CHECK: call @first
// CHECK: rvp.differs
func.func @turns() {
  rvp.bands [0, 0, 0, 1, 1] {
  ^bb0(%row: index):
    func.call @first(%row) : (index) -> ()
  }, {
    func.call @second() : () -> ()
  }
  return
}
func.func private @first(index)
func.func private @second()

// A move upwards starts with the last word.
// CHECK-LABEL: @up
// CHECK: rvp.advance %{{.*}}, 4
// CHECK: rvp.load ordered %{{.*}}[0]
// CHECK: rvp.load ordered %{{.*}}[-4]
// CHECK-COUNT-2: rvp.store ordered
func.func @up(%from: memref<8xi8>, %to: memref<8xi8>) {
  rvp.move 8 descending from %from to %to : memref<8xi8>
  return
}

// CHECK: memref.global {{.*}} @turns_0 : memref<5xi8> = dense<[0, 0, 0, 1, 1]>
