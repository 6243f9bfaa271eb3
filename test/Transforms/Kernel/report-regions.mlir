// DEFINE: %{passes} = --rvp-plan-arena --rvp-outline-regions \
// DEFINE:   --rvp-lower-loops --convert-vector-to-rvp --rvp-report-regions
// RUN: rvp-opt %s %{passes} 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=remark: < %t
// RUN: rvp-opt %s --rvp-set-target=simd=scalar %{passes} 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SCALAR --implicit-check-not=remark:

// CHECK:      name = "sum", op = "ADD", packed = true
// CHECK-SAME: name = "real", op = "ADD", reason = "it computes in floating point
// REMARK: remark: {{.*}}'real' is not packed: it computes in floating point
// REMARK: remark: {{.*}}'copy' is not packed: it only moves data
// SCALAR-COUNT-3: reason = "scalar code was asked for"

!bytes = memref<64xi8>
!reals = memref<4xf32>
func.func @main() {
  %x = memref.alloc() : !bytes
  %y = memref.alloc() : !reals
  %z = memref.alloc() : !bytes
  rvp.layer 0 "sum" "ADD"
  linalg.add ins(%x, %x : !bytes, !bytes) outs(%x : !bytes)
  rvp.layer 1 "real" "ADD"
  linalg.add ins(%y, %y : !reals, !reals) outs(%y : !reals)
  rvp.layer 2 "copy" "RESHAPE"
  linalg.copy ins(%x : !bytes) outs(%z : !bytes)
  return
}
