// RUN: rvp-opt %s --rvp-set-target=march=rv64imc_p0p9 --convert-vector-to-rvp | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --convert-vector-to-rvp | FileCheck %s --check-prefix=SCALAR

// SCALAR: func.func @dot
// SCALAR-NOT: = rvp.

#rows = {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
         iterator_types = ["parallel", "reduction"]}
#columns = {indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (i)>],
            iterator_types = ["parallel", "reduction"]}

// CHECK-LABEL: @dot
// CHECK-NEXT: rvp.dot %arg0, %arg1, %arg2 {rhsUnsigned} : vector<2x4xi8>, vector<2xi32>
// CHECK-NEXT: return
func.func @dot(%acc: vector<2xi32>, %w: vector<2x4xi8>, %x: vector<2x4xi8>) -> vector<2xi32> {
  %a = arith.extsi %w : vector<2x4xi8> to vector<2x4xi32>
  %b = arith.extui %x : vector<2x4xi8> to vector<2x4xi32>
  %0 = vector.contract #rows %a, %b, %acc : vector<2x4xi32>, vector<2x4xi32> into vector<2xi32>
  return %0 : vector<2xi32>
}

// CHECK-LABEL: @dot_with_constant
// CHECK: %[[ONES:.*]] = arith.constant dense<1> : vector<2x4xi8>
// CHECK: rvp.dot %arg0, %[[ONES]], %arg1 :
func.func @dot_with_constant(%acc: vector<2xi32>, %x: vector<2x4xi8>) -> vector<2xi32> {
  %a = arith.constant dense<1> : vector<2x4xi32>
  %b = arith.extsi %x : vector<2x4xi8> to vector<2x4xi32>
  %0 = vector.contract #rows %a, %b, %acc : vector<2x4xi32>, vector<2x4xi32> into vector<2xi32>
  return %0 : vector<2xi32>
}

// CHECK-LABEL: @sum_across_words
// CHECK: vector.contract
func.func @sum_across_words(%acc: vector<2xi32>, %x: vector<2x2xi16>) -> vector<2xi32> {
  %a = arith.extsi %x : vector<2x2xi16> to vector<2x2xi32>
  %0 = vector.contract #columns %a, %a, %acc : vector<2x2xi32>, vector<2x2xi32> into vector<2xi32>
  return %0 : vector<2xi32>
}

// CHECK-LABEL: @lanes
// CHECK-NEXT: rvp.sub %arg0, %arg1
// CHECK-NEXT: rvp.max unsigned %0, %arg1
func.func @lanes(%a: vector<8xi8>, %b: vector<8xi8>) -> vector<8xi8> {
  %0 = arith.subi %a, %b : vector<8xi8>
  %1 = arith.maxui %0, %b : vector<8xi8>
  return %1 : vector<8xi8>
}

// CHECK-LABEL: @words
// CHECK: %[[SUM:.*]] = rvp.mul_add %arg2, %arg0, %arg1
// CHECK: rvp.clip %[[SUM]], 7
// CHECK: rvp.clip unsigned %[[SUM]], 7
// CHECK: arith.maxsi
// CHECK: arith.minsi
func.func @words(%a: i32, %b: i32, %c: i32) -> (i32, i32, i32) {
  %c-128 = arith.constant -128 : i32
  %c-127 = arith.constant -127 : i32
  %c0 = arith.constant 0 : i32
  %c127 = arith.constant 127 : i32
  %product = arith.muli %a, %b : i32
  %sum = arith.addi %product, %c : i32
  %0 = arith.maxsi %sum, %c-128 : i32
  %signed = arith.minsi %0, %c127 : i32
  %1 = arith.minsi %c127, %sum : i32
  %unsigned = arith.maxsi %c0, %1 : i32
  %2 = arith.maxsi %sum, %c-127 : i32
  %other = arith.minsi %2, %c127 : i32
  return %signed, %unsigned, %other : i32, i32, i32
}

// The instruction overwrites its addend, so this one would need a copy.
// CHECK-LABEL: @live_addend
// CHECK-NOT: rvp.mul_add
func.func @live_addend(%a: i32, %b: i32) -> i32 {
  %product = arith.muli %a, %b : i32
  %sum = arith.addi %product, %a : i32
  return %sum : i32
}
