// RUN: rvp-opt %s --rvp-plan-tiles --mlir-print-local-scope | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=max-ram=1 --rvp-plan-tiles | FileCheck %s --check-prefix=SMALL
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --rvp-plan-tiles | FileCheck %s --check-prefix=SCALAR

// A depthwise layer wants each channel as a plane, which for an input takes a
// copy. With no RAM to spare it reads the input where it is.

// CHECK: %[[PLANES:.*]] = memref.reinterpret_cast {{.*}} sizes: [16, 16, 8], strides: [{{[0-9]+}}, 1, {{[0-9]+}}]
// CHECK: linalg.generic {{.*}} outs(%[[PLANES]]
// CHECK: rvp.conv {{.*}} plan = #rvp.tile_plan<packed = true

// SMALL-NOT: memref.reinterpret_cast
// SMALL: rvp.conv {{.*}} plan =

// SCALAR-NOT: packed = true
// SCALAR: plan =
// SCALAR-NOT: packed = true
func.func @main(%x: memref<16x16x8xi8> {rvp.port = #rvp.port<role = input>},
                %y: memref<16x16x8xi32> {rvp.port = #rvp.port<role = output>}) {
  rvp.conv %x : memref<16x16x8xi8> into %y : memref<16x16x8xi32> {
    sizes = array<i64: 1, 16, 16, 8, 1, 3, 3, 1>, inputSize = array<i64: 16, 16>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 1, 1>,
    inputMap = affine_map<(n, y, x, g, c) -> (y, x, g)>, outputMap = affine_map<(n, y, x, g, o) -> (y, x, g)>,
    weights = dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F4041424344454647"> : tensor<8x1x3x3x1xi8>,
    bias = dense<0> : tensor<8xi32>, parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  }
  return
}
