// RUN: rvp-opt %s --rvp-raise-rescales --canonicalize | FileCheck %s

// CHECK-LABEL: @single
// CHECK: %[[Y:.*]] = rvp.requantize {{.*}}single
// CHECK-NEXT: return %[[Y]]
func.func @single(%x: i32) -> i32 {
  %multiplier = arith.constant 1518500250 : i64
  %half = arith.constant 34359738368 : i64
  %shift = arith.constant 36 : i64
  %wide = arith.extsi %x : i32 to i64
  %product = arith.muli %wide, %multiplier : i64
  %sum = arith.addi %product, %half : i64
  %scaled = arith.shrsi %sum, %shift : i64
  %y = arith.trunci %scaled : i64 to i32
  return %y : i32
}

// CHECK-LABEL: @double
// CHECK: %[[Y:.*]] = rvp.requantize {{.*}}double
// CHECK-NEXT: return %[[Y]]
func.func @double(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %multiplier = arith.constant 1518500250 : i64
  %up = arith.constant 35433480192 : i64
  %down = arith.constant 33285996544 : i64
  %shift = arith.constant 36 : i64
  %wide = arith.extsi %x : i32 to i64
  %product = arith.muli %wide, %multiplier : i64
  %negative = arith.cmpi slt, %x, %zero : i32
  %rounding = arith.select %negative, %down, %up : i64
  %sum = arith.addi %product, %rounding : i64
  %scaled = arith.shrsi %sum, %shift : i64
  %y = arith.trunci %scaled : i64 to i32
  return %y : i32
}

// One less than half rounds ties down.
// CHECK-LABEL: @other_rounding
// CHECK-NOT: rvp.requantize
func.func @other_rounding(%x: i32) -> i32 {
  %multiplier = arith.constant 1518500250 : i64
  %less = arith.constant 34359738367 : i64
  %shift = arith.constant 36 : i64
  %wide = arith.extsi %x : i32 to i64
  %product = arith.muli %wide, %multiplier : i64
  %sum = arith.addi %product, %less : i64
  %scaled = arith.shrsi %sum, %shift : i64
  %y = arith.trunci %scaled : i64 to i32
  return %y : i32
}

// CHECK-LABEL: @multiplier_may_be_negative
// CHECK-NOT: rvp.requantize
func.func @multiplier_may_be_negative(%x: i32, %m: i32) -> i32 {
  %half = arith.constant 34359738368 : i64
  %shift = arith.constant 36 : i64
  %wide = arith.extsi %x : i32 to i64
  %multiplier = arith.extsi %m : i32 to i64
  %product = arith.muli %wide, %multiplier : i64
  %sum = arith.addi %product, %half : i64
  %scaled = arith.shrsi %sum, %shift : i64
  %y = arith.trunci %scaled : i64 to i32
  return %y : i32
}
