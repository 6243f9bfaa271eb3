// RUN: rvp-opt %s --rvp-form-regions | FileCheck %s

#a = loc("a"("ADD"(unknown)))
#b = loc("b"("MUL"(unknown)))
#c = loc("c"("SUB"(unknown)))
!m = memref<4xi8>

func.func @main() {
  %zero = arith.constant 0 : i8
  %first = arith.constant 0 : index
  %x = memref.alloc() : !m
  %y = memref.alloc() : !m
  // A fill without a layer is for the layer after it.
  // CHECK: linalg.fill {rvp.region = 0 : i64}
  // CHECK: linalg.add {rvp.region = 0 : i64}
  linalg.fill ins(%zero : i8) outs(%x : !m)
  linalg.add ins(%x, %x : !m, !m) outs(%y : !m) loc(#a)

  // CHECK:      %[[SCALAR:.*]] = memref.load {{.*}} {rvp.region = 0 : i64}
  // CHECK-NEXT: memref.store %[[SCALAR]], %[[SLOT:.*]][] {rvp.region = 0 : i64}
  %scalar = memref.load %y[%first] : !m loc(#a)

  // A fused op goes with the last of its layers.
  // CHECK-NEXT: linalg.mul {rvp.region = 1 : i64}
  // CHECK-NEXT: %[[AGAIN:.*]] = memref.load %[[SLOT]][] {rvp.region = 1 : i64}
  // CHECK-NEXT: linalg.fill {rvp.region = 1 : i64} ins(%[[AGAIN]] :
  linalg.mul ins(%y, %y : !m, !m) outs(%x : !m) loc(fused[#b, #c])
  linalg.fill ins(%scalar : i8) outs(%y : !m) loc(#c)

  // CHECK-NEXT: linalg.sub {rvp.region = 2 : i64}
  linalg.sub ins(%x, %y : !m, !m) outs(%y : !m)
  return
}
