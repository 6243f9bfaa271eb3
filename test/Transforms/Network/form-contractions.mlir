// RUN: rvp-opt %s --rvp-generalize --rvp-form-contractions --mlir-print-local-scope | FileCheck %s

// The order of loops and of operands does not matter.
// CHECK-LABEL: @any_order
// CHECK: rvp.conv %arg1 : tensor<13x37xi8> by %arg0 : tensor<11x37xi8>
// CHECK-SAME: bias = dense<5> : tensor<11xi32>
// CHECK-SAME: inputUnsigned
// CHECK-SAME: sizes = array<i64: 1, 1, 13, 1, 11, 1, 1, 37>
// CHECK-NOT: linalg.generic
func.func @any_order(%a: tensor<11x37xi8>, %b: tensor<13x37xi8>) -> tensor<13x11xi32> {
  %init = arith.constant dense<5> : tensor<13x11xi32>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(k, j, i) -> (j, k)>, affine_map<(k, j, i) -> (i, k)>, affine_map<(k, j, i) -> (i, j)>],
      iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%a, %b : tensor<11x37xi8>, tensor<13x37xi8>) outs(%init : tensor<13x11xi32>) {
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %xs = arith.extsi %x : i8 to i32
    %yu = arith.extui %y : i8 to i32
    %product = arith.muli %xs, %yu : i32
    %sum = arith.addi %product, %acc : i32
    linalg.yield %sum : i32
  } -> tensor<13x11xi32>
  return %0 : tensor<13x11xi32>
}

// Padding with 3 makes 3 the zero point, and the bias 3 * (1 + 2 + 4) per channel.
// CHECK-LABEL: @pad_and_epilogue
// CHECK: rvp.conv %arg0 : tensor<1x9x2xi8> into %{{.*}} : tensor<1x5x2xi8>
// CHECK-SAME: bias = dense<[21, -9]>
// CHECK-SAME: inputZeroPoint = 3
// CHECK-SAME: padding = array<i64: 0, 1>, parameters = [dense<[1, 2]> : tensor<2xi32>]
// CHECK-SAME: sizes = array<i64: 1, 1, 5, 2, 1, 1, 3, 1>, strides = array<i64: 1, 2>
// CHECK: arith.shrsi
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: rvp.yield
// CHECK-NOT: linalg.generic
func.func @pad_and_epilogue(%x: tensor<1x9x2xi8>) -> tensor<1x5x2xi8> {
  %c3 = arith.constant 3 : i8
  %padded = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %c3 : i8
  } : tensor<1x9x2xi8> to tensor<1x11x2xi8>
  %w = arith.constant dense<[[1, -1], [2, -1], [4, -1]]> : tensor<3x2xi8>
  %zero = arith.constant dense<0> : tensor<1x5x2xi32>
  %sums = linalg.depthwise_conv_1d_nwc_wc {strides = dense<2> : tensor<1xi64>}
      ins(%padded, %w : tensor<1x11x2xi8>, tensor<3x2xi8>) outs(%zero : tensor<1x5x2xi32>) -> tensor<1x5x2xi32>
  %shifts = arith.constant dense<[1, 2]> : tensor<2xi32>
  %empty = tensor.empty() : tensor<1x5x2xi8>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(n, w, c) -> (n, w, c)>, affine_map<(n, w, c) -> (c)>, affine_map<(n, w, c) -> (n, w, c)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%sums, %shifts : tensor<1x5x2xi32>, tensor<2xi32>) outs(%empty : tensor<1x5x2xi8>) {
  ^bb0(%sum: i32, %shift: i32, %out: i8):
    %scaled = arith.shrsi %sum, %shift : i32
    %byte = arith.trunci %scaled : i32 to i8
    linalg.yield %byte : i8
  } -> tensor<1x5x2xi8>
  return %0 : tensor<1x5x2xi8>
}

// A start that is not constant is added afterwards.
// CHECK-LABEL: @accumulate
// CHECK: %[[SUMS:.*]] = rvp.conv
// CHECK: linalg.generic {{.*}} ins(%[[SUMS]], %arg2
// CHECK: arith.addi
func.func @accumulate(%a: tensor<4x8xi8>, %b: tensor<8x2xi8>, %c: tensor<4x2xi32>) -> tensor<4x2xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xi8>, tensor<8x2xi8>) outs(%c : tensor<4x2xi32>) -> tensor<4x2xi32>
  return %0 : tensor<4x2xi32>
}

// CHECK-LABEL: @words
// CHECK: rvp.layer {{.*}}reason = "it sums other than 8- or 16-bit values or their products"
func.func @words(%a: tensor<4x8xi32>, %b: tensor<8x2xi32>, %c: tensor<4x2xi32>) -> tensor<4x2xi32> {
  rvp.layer 0 "sum" "SUM"
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xi32>, tensor<8x2xi32>) outs(%c : tensor<4x2xi32>) -> tensor<4x2xi32>
  return %0 : tensor<4x2xi32>
}

// CHECK-LABEL: @diagonal
// CHECK: rvp.layer {{.*}}reason = "its loops are not those of a convolution or a matrix product"
func.func @diagonal(%a: tensor<4x4xi8>, %c: tensor<i32>) -> tensor<i32> {
  rvp.layer 0 "sum" "SUM"
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a : tensor<4x4xi8>) outs(%c : tensor<i32>) {
  ^bb0(%x: i8, %acc: i32):
    %wide = arith.extsi %x : i8 to i32
    %sum = arith.addi %acc, %wide : i32
    linalg.yield %sum : i32
  } -> tensor<i32>
  return %0 : tensor<i32>
}

// The sums of a split reduction are one contraction again.
// CHECK-LABEL: @partial_sums
// CHECK: rvp.conv {{.*}} sizes = array<i64: 1, 1, 1, 4, 1, 1, 1, 32>
// CHECK-NOT: "reduction"
// CHECK: return
func.func @partial_sums(%a: tensor<4x32xi8>, %c: tensor<4xi32>) -> tensor<4xi32> {
  %zero = arith.constant dense<0> : tensor<4x8xi32>
  %steps = tensor.empty() : tensor<4xi8>
  %parts = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, j + k * 8)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %steps : tensor<4x32xi8>, tensor<4xi8>) outs(%zero : tensor<4x8xi32>) {
  ^bb0(%x: i8, %step: i8, %acc: i32):
    %wide = arith.extsi %x : i8 to i32
    %sum = arith.addi %acc, %wide : i32
    linalg.yield %sum : i32
  } -> tensor<4x8xi32>
  %0 = linalg.reduce { arith.addi } ins(%parts : tensor<4x8xi32>) outs(%c : tensor<4xi32>) dimensions = [1]
  return %0 : tensor<4xi32>
}

// The taps of a third axis are copied side by side.
// CHECK-LABEL: @three_windows
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3x4x4x2xi8>)
// CHECK: rvp.conv
func.func @three_windows(%a: tensor<4x4x4xi8>, %b: tensor<2x2x2xi8>, %c: tensor<3x3x3xi32>) -> tensor<3x3x3xi32> {
  rvp.layer 0 "sum" "SUM"
  %0 = linalg.conv_3d ins(%a, %b : tensor<4x4x4xi8>, tensor<2x2x2xi8>) outs(%c : tensor<3x3x3xi32>) -> tensor<3x3x3xi32>
  return %0 : tensor<3x3x3xi32>
}

// Batches and heads become one axis, and a filter of halfwords two of bytes.
// CHECK-LABEL: @wide_attention
// CHECK: rvp.conv {{.*}} by %{{.*}} : tensor<6x16x2xi8>
// CHECK-NOT: filterUnsigned
// CHECK: rvp.conv {{.*}} by %{{.*}} : tensor<6x16x2xi8> {{.*}} filterUnsigned
// CHECK: arith.shli
func.func @wide_attention(%a: tensor<2x3x4x16xi16>, %b: tensor<2x3x16x2xi16>) -> tensor<2x3x4x2xi64> {
  %zero = arith.constant dense<0> : tensor<2x3x4x2xi64>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(b, h, i, j, k) -> (b, h, i, k)>, affine_map<(b, h, i, j, k) -> (b, h, k, j)>,
                       affine_map<(b, h, i, j, k) -> (b, h, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x3x4x16xi16>, tensor<2x3x16x2xi16>) outs(%zero : tensor<2x3x4x2xi64>) {
  ^bb0(%x: i16, %y: i16, %acc: i64):
    %xs = arith.extsi %x : i16 to i64
    %ys = arith.extsi %y : i16 to i64
    %product = arith.muli %xs, %ys : i64
    %sum = arith.addi %acc, %product : i64
    linalg.yield %sum : i64
  } -> tensor<2x3x4x2xi64>
  return %0 : tensor<2x3x4x2xi64>
}

// Thousands of outputs at the edges would each need code of their own.
// CHECK-LABEL: @wide_border
// CHECK: %[[PADDED:.*]] = tensor.pad
// CHECK: rvp.conv %[[PADDED]]
func.func @wide_border(%x: tensor<4x4xi8>) -> tensor<202x202xi32> {
  %c0 = arith.constant 0 : i8
  %padded = tensor.pad %x low[100, 100] high[100, 100] {
  ^bb0(%i: index, %j: index):
    tensor.yield %c0 : i8
  } : tensor<4x4xi8> to tensor<204x204xi8>
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi8>
  %zero = arith.constant dense<0> : tensor<202x202xi32>
  %0 = linalg.conv_2d ins(%padded, %w : tensor<204x204xi8>, tensor<3x3xi8>)
      outs(%zero : tensor<202x202xi32>) -> tensor<202x202xi32>
  return %0 : tensor<202x202xi32>
}
