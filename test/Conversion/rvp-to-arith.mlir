// RUN: rvp-opt %s --rvp-set-target=march=rv32imc_p0p9 --convert-rvp-to-arith | FileCheck %s --check-prefixes=CHECK,P,OLD,NARROW
// RUN: rvp-opt %s --rvp-set-target=march=rv64imc_p0p20 --convert-rvp-to-arith | FileCheck %s --check-prefixes=CHECK,P,DRAFT,WIDE
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --convert-rvp-to-arith | FileCheck %s --check-prefixes=CHECK,SCALAR,OLD,NARROW

// CHECK-LABEL: @in_both_generations
// P-NEXT: rvp.add_sat
// SCALAR-COUNT-2: arith.addi
// SCALAR: vector.from_elements {{.*}} : vector<2xi16>
func.func @in_both_generations(%a: vector<2xi16>, %b: vector<2xi16>) -> vector<2xi16> {
  %0 = rvp.add_sat %a, %b : vector<2xi16>
  return %0 : vector<2xi16>
}

// CHECK-LABEL: @only_in_the_draft
// DRAFT-NEXT: rvp.abs_diff
// OLD-COUNT-4: arith.subi
// OLD: vector.from_elements {{.*}} : vector<4xi8>
func.func @only_in_the_draft(%a: vector<4xi8>, %b: vector<4xi8>) -> vector<4xi8> {
  %0 = rvp.abs_diff %a, %b : vector<4xi8>
  return %0 : vector<4xi8>
}

// CHECK-LABEL: @eight_bytes
// WIDE-NEXT: rvp.sub
// NARROW-COUNT-8: arith.subi
// NARROW: vector.from_elements {{.*}} : vector<8xi8>
func.func @eight_bytes(%a: vector<8xi8>, %b: vector<8xi8>) -> vector<8xi8> {
  %0 = rvp.sub %a, %b : vector<8xi8>
  return %0 : vector<8xi8>
}

// CHECK-LABEL: @word
// P-NEXT: rvp.clip
// SCALAR: arith.maxsi
// SCALAR: arith.minsi
func.func @word(%a: i32) -> i32 {
  %0 = rvp.clip %a, 7 : i32
  return %0 : i32
}
