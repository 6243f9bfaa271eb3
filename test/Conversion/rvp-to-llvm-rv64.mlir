// RUN: rvp-opt %s --rvp-set-target=march=rv64imc_p0p9 --convert-rvp-to-llvm | FileCheck %s

// A clip that is extended afterwards runs on the whole register.
// CHECK-LABEL: @extended
// CHECK-NEXT: %[[WIDE:.*]] = llvm.sext %arg0 : i32 to i64
// CHECK-NEXT: %[[CLIP:.*]] = llvm.inline_asm {{.*}} %[[WIDE]] : (i64) -> i64
// CHECK-NEXT: llvm.trunc %[[CLIP]] overflow<nsw>
func.func @extended(%x: i32) -> i64 {
  %0 = rvp.clip %x, 7 : i32
  %1 = arith.extsi %0 : i32 to i64
  return %1 : i64
}

// CHECK-LABEL: @word
// CHECK-NEXT: llvm.inline_asm {{.*}} %arg0 : (i32) -> i32
func.func @word(%x: i32) -> i32 {
  %0 = rvp.clip %x, 7 : i32
  return %0 : i32
}
