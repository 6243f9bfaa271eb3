// RUN: rvp-opt %s --rvp-set-target=march=rv32imc_p0p9 --rvp-tile --rvp-pack-weights | FileCheck %s --check-prefixes=CHECK,RV32
// RUN: rvp-opt %s --rvp-set-target=march=rv64imc_p0p9 --rvp-tile --rvp-pack-weights | FileCheck %s --check-prefixes=CHECK,RV64
// RUN: sed 's/channels = 2/channels = 2, depth_chunk = 3/' %s \
// RUN:   | not rvp-opt --rvp-tile 2>&1 | FileCheck %s --check-prefix=MISALIGNED

// MISALIGNED: cannot be tiled as 1x1 pixels x 2 channels, 3 inputs a trip

// Layers of one shape share their kernel.
// CHECK-LABEL: @first
// CHECK: rvp.launch @kernel_0 {{.*}}#rvp.work<macs = 16, tile = "1x1 pixels x 2 channels">
// CHECK-LABEL: @second
// CHECK: rvp.launch @kernel_0
func.func @first() {
  %x = memref.alloc() : memref<8xi8>
  %y = memref.alloc() : memref<2xi32>
  rvp.conv %x : memref<8xi8> into %y : memref<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<[[[[[1, 2, 3, 4, 5, 6, 7, 8]]], [[[11, 12, 13, 14, 15, 16, 17, 18]]]]]> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    inputZeroPoint = 1 : si64, plan = #rvp.tile_plan<packed = true, channels = 2>, parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  }
  return
}

func.func @second() {
  %x = memref.alloc() : memref<8xi8>
  %y = memref.alloc() : memref<2xi32>
  rvp.conv %x : memref<8xi8> into %y : memref<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<[[[[[1, 2, 3, 4, 5, 6, 7, 8]]], [[[11, 12, 13, 14, 15, 16, 17, 18]]]]]> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    inputZeroPoint = 1 : si64, plan = #rvp.tile_plan<packed = true, channels = 2>, parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  }
  return
}

// CHECK-LABEL: func.func private @kernel_0({{.*}}) attributes {rvp.flags = #rvp.flags<kernel>}
// RV32-COUNT-4: vector.contract {{.*}} into vector<1xi32>
// RV64: vector.contract {{.*}} into vector<2xi32>
// RV64: rvp.combine 32, %[[X:.*]][1], %[[X]][0]
// RV64: vector.contract {{.*}} into vector<2xi32>
// CHECK-NOT: vector.contract
// CHECK-COUNT-2: rvp.store ordered

// The biases, -36 and -116, take out the zero point. On RV64 the weights lie on
// the diagonals, for the input as it is loaded and then with its halves swapped.
// RV32: @weights_0 {{.*}} dense<[-36, -1, -1, -1, -116, -1, -1, -1, 1, 2, 3, 4, 11, 12, 13, 14, 5, 6, 7, 8, 15, 16, 17, 18]>
// RV64: @weights_0 {{.*}} dense<[-36, -1, -1, -1, -116, -1, -1, -1, 1, 2, 3, 4, 15, 16, 17, 18, 5, 6, 7, 8, 11, 12, 13, 14]>
