// RUN: rvp-opt %s --rvp-select-requantization | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --rvp-select-requantization | FileCheck %s --check-prefix=SCALAR

// Negative ties are cut off, and the flip takes the zero point away.
// CHECK-LABEL: @flipped_relu
// CHECK: parameters = [dense<1500000000> : tensor<2xi32>, dense<[134217728, 67108864]> : tensor<2xi32>]
// CHECK: rvp.mulq
// CHECK-NEXT: rvp.mulq
// CHECK-NEXT: rvp.clip unsigned %{{.*}}, 8
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: rvp.yield
// SCALAR-LABEL: @flipped_relu
// SCALAR: rvp.mulh %
// SCALAR-NOT: rvp.clip
// SCALAR-COUNT-2: rvp.less
func.func @flipped_relu(%x: tensor<8xi8>, %e: tensor<2xi8>) -> tensor<2xi8> {
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi8> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [dense<[35, 36]> : tensor<2xi8>]} epilogue {
  ^bb0(%acc: i32, %shift: i8):
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant -128 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    %top = arith.constant -128 : i8
    %flipped = arith.xori %byte, %top : i8
    rvp.yield %flipped : i8
  } -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// A factor of 2^(32 - r) + 1 sends ties away from zero.
// CHECK-LABEL: @ties_away
// CHECK: dense<[268435457, 134217729]>
// CHECK: rvp.mulq
// CHECK-NEXT: rvp.mulh round
// CHECK-NEXT: arith.addi
// CHECK-NEXT: rvp.clip %{{.*}}, 7
func.func @ties_away(%x: tensor<8xi8>, %e: tensor<2xi8>) -> tensor<2xi8> {
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi8> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [dense<[35, 36]> : tensor<2xi8>]} epilogue {
  ^bb0(%acc: i32, %shift: i8):
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant 5 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// One channel's scale of 1 or more costs the layer a shift, and no more.
// CHECK-LABEL: @scale_over_one
// CHECK: parameters = [dense<[0, 2]>
// CHECK: arith.shli
// CHECK-NEXT: rvp.mulq
// CHECK-NEXT: rvp.mulq
// CHECK-NEXT: arith.addi
// CHECK-NEXT: rvp.clip %{{.*}}, 7
// SCALAR-LABEL: @scale_over_one
// SCALAR: parameters = [dense<[2, 4]>
// SCALAR: arith.shli
// SCALAR-NEXT: rvp.mulh %
func.func @scale_over_one(%x: tensor<8xi8>, %e: tensor<2xi8>) -> tensor<2xi8> {
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi8> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [dense<[35, 29]> : tensor<2xi8>]} epilogue {
  ^bb0(%acc: i32, %shift: i8):
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant 5 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// Past a shift of 12 that factor would move more than ties.
// CHECK-LABEL: @long_shift
// CHECK: rvp.mulq
// CHECK-NEXT: rvp.mulh_add
// CHECK-NEXT: rvp.mulq
func.func @long_shift(%x: tensor<4096xi8>, %e: tensor<2xi8>) -> tensor<2xi8> {
  %r = rvp.conv %x : tensor<4096xi8> into %e : tensor<2xi8> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 4096>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<100> : tensor<1x2x1x1x4096xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [dense<[35, 45]> : tensor<2xi8>]} epilogue {
  ^bb0(%acc: i32, %shift: i8):
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant 5 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// CHECK-LABEL: @table
// CHECK: %[[INDEX:.*]] = rvp.clip unsigned %{{.*}}, 8
// CHECK-NEXT: rvp.lookup %[[INDEX]], dense<"0x0001040910
func.func @table(%x: tensor<8xi8>, %e: tensor<2xi8>) -> tensor<2xi8> {
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi8> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [dense<[35, 36]> : tensor<2xi8>]} epilogue {
  ^bb0(%acc: i32, %shift: i8):
    %multiplier = arith.constant 1500000000 : i32
    %zero_point = arith.constant 5 : i32
    %low = arith.constant -128 : i32
    %high = arith.constant 127 : i32
    %scaled = rvp.requantize double %acc, %multiplier, %shift : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero_point : i32
    %above = arith.maxsi %moved, %low : i32
    %inside = arith.minsi %above, %high : i32
    %byte = arith.trunci %inside : i32 to i8
    %square = arith.muli %byte, %byte : i8
    rvp.yield %square : i8
  } -> tensor<2xi8>
  return %r : tensor<2xi8>
}
