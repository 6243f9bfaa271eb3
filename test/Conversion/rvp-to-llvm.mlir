// RUN: rvp-opt %s --rvp-set-target=march=rv32imc_p0p9 --convert-rvp-to-llvm | FileCheck %s --check-prefixes=CHECK,OLD
// RUN: rvp-opt %s --rvp-set-target=march=rv32imc_p0p20 --convert-rvp-to-llvm | FileCheck %s --check-prefixes=CHECK,DRAFT
// RUN: not rvp-opt %s --rvp-set-target=march=rv32imc --convert-rvp-to-llvm 2>&1 | FileCheck %s --check-prefix=NONE

// NONE: 'rvp.dot' op needs P, which rv32imc lacks

// The unsigned operand of a mixed dot comes second.
// CHECK-LABEL: @mixed_dot(%arg0: i32, %arg1: i32, %arg2: i32) -> i32
// OLD: llvm.inline_asm {{.*}}".insn r 0x77, 0{{(x0)?}}, {{101|0x65}}, $0, $1, $2", "=r,r,r,0" %arg2, %arg1, %arg0
// DRAFT: llvm.inline_asm {{.*}}".insn r 0x3b, {{.*}}", "=r,r,r,0" %arg2, %arg1, %arg0
func.func @mixed_dot(%acc: vector<1xi32>, %a: vector<4xi8>, %b: vector<4xi8>) -> vector<1xi32> {
  %0 = rvp.dot %acc, %a, %b {lhsUnsigned} : vector<4xi8>, vector<1xi32>
  return %0 : vector<1xi32>
}

// P 0.9's halfword dot saturates, so it serves only sums that are known to fit.
// Others subtract the negative of the products.
// CHECK-LABEL: @halfwords
// CHECK-NEXT: llvm.inline_asm {{.*}}"=r,r,r,0"
// OLD-NEXT: %[[ZERO:.*]] = llvm.mlir.constant(0 : i32)
// OLD-NEXT: %[[NEGATIVE:.*]] = llvm.inline_asm {{.*}}"=r,r,r,0" %arg1, %arg1, %[[ZERO]]
// OLD-NEXT: llvm.sub %0, %[[NEGATIVE]]
// DRAFT-NEXT: llvm.inline_asm {{.*}}"=r,r,r,0"
// CHECK-NEXT: return
func.func @halfwords(%acc: vector<1xi32>, %a: vector<2xi16>) -> vector<1xi32> {
  %0 = rvp.dot %acc, %a, %a {bounded} : vector<2xi16>, vector<1xi32>
  %1 = rvp.dot %0, %a, %a : vector<2xi16>, vector<1xi32>
  return %1 : vector<1xi32>
}

// pkbb16 is not portable on RV32.
// CHECK-LABEL: @low_halves
// OLD-NEXT: llvm.inline_asm
// CHECK-NEXT: llvm.inline_asm
// CHECK-NEXT: return
func.func @low_halves(%a: vector<4xi8>, %b: vector<4xi8>) -> vector<4xi8> {
  %0 = rvp.combine 16, %a[0], %b[0] : vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: @ordered(%arg0: !llvm.ptr)
// CHECK: llvm.inline_asm has_side_effects {{.*}}"lui $0, 1"
// CHECK: llvm.inline_asm has_side_effects {{.*}}"addi $0, $1, 904"
// CHECK: llvm.load volatile %{{.*}} {alignment = 4 : i64} : !llvm.ptr -> i32
// CHECK: llvm.inline_asm has_side_effects {{.*}}".insn
// CHECK: llvm.store volatile
func.func @ordered(%p: !rvp.ptr) attributes {rvp.flags = #rvp.flags<kernel>} {
  %q = rvp.advance ordered %p, 5000
  %word = rvp.load ordered %q[8] : vector<4xi8>
  %twice = rvp.add %word, %word : vector<4xi8>
  rvp.store ordered %twice, %q[0] : vector<4xi8>
  return
}

// What both sides need stays before the branch.
// CHECK-LABEL: @one_side
// CHECK:      %[[SHARED:.*]] = llvm.inline_asm
// CHECK:      scf.if
// CHECK-NEXT:   llvm.inline_asm {{.*}} %[[SHARED]]
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   scf.yield
// CHECK-NEXT: else
// CHECK-NEXT:   scf.yield %[[SHARED]]
func.func @one_side(%on: i1, %a: i32, %b: i32) -> i32 {
  %shared = rvp.mulq %a, %b : i32
  %own = rvp.mulq %shared, %b : i32
  %twice = arith.addi %own, %own : i32
  %0 = arith.select %on, %twice, %shared : i32
  return %0 : i32
}
