// RUN: rvp-opt %s --rvp-tile | FileCheck %s

// Eight outputs of a 1x3 filter with padding, over 16 input channels, inside a
// loop. The first and the last output lose a tap and get code of their own.

// CHECK-LABEL: func.func @main
// CHECK:       scf.for
// CHECK:         rvp.packed_weights
// CHECK-SAME:      window = [0, 1, 1, 3]
// CHECK-SAME:      window = [0, 1, 0, 3]
// CHECK-SAME:      window = [0, 1, 0, 2]
// CHECK-NEXT:    rvp.launch @kernel_0 {{.*}}#rvp.work<macs = 768,

// CHECK-LABEL: func.func private @kernel_0
// The two output channels:
// CHECK:           rvp.loop 2 over {{.*}} by [0, 1, {{[0-9]+}}]
// The left edge, in chunks of four input channels, and its requantisation:
// CHECK:             rvp.loop 4 over {{.*}} by [4, 0, 12] carry
// CHECK-COUNT-2:       vector.contract
// CHECK-NEXT:          rvp.yield
// CHECK:             rvp.mulq
// CHECK-NEXT:        rvp.clip
// CHECK:             rvp.store ordered
// The interior:
// CHECK:             rvp.loop 6 over {{.*}} by [16, 2, 0]
// CHECK:               rvp.loop 4 over
// CHECK-COUNT-3:         vector.contract
// CHECK-NEXT:            rvp.yield
// CHECK:               rvp.store ordered
// The right edge:
// CHECK:             rvp.loop 4 over
// CHECK-COUNT-2:       vector.contract
// CHECK-NEXT:          rvp.yield
// CHECK-NOT:       rvp.loop
func.func @main(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.alloc() : memref<8x16xi8>
  %y = memref.alloc() : memref<8x2xi8>
  scf.for %i = %c0 to %n step %c1 {
    rvp.conv %x : memref<8x16xi8> into %y : memref<8x2xi8> {
      sizes = array<i64: 1, 1, 8, 1, 2, 1, 3, 16>, inputSize = array<i64: 1, 8>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 1>,
      inputMap = affine_map<(n, y, x, g, c) -> (x, c)>, outputMap = affine_map<(n, y, x, g, o) -> (x, o)>,
      weights = dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F404142434445464748494A4B4C4D4E4F505152535455565758595A5B5C5D5E5F"> : tensor<1x2x1x3x16xi8>,
      bias = dense<0> : tensor<2xi32>, inputZeroPoint = 3 : si64,
      parameters = [dense<[1000000, 2000000]> : tensor<2xi32>],
      plan = #rvp.tile_plan<packed = true, depth_chunk = 4>} epilogue {
    ^bb0(%acc: i32, %multiplier: i32):
      %scaled = rvp.mulq %acc, %multiplier : i32
      %clipped = rvp.clip %scaled, 7 : i32
      %byte = arith.trunci %clipped : i32 to i8
      rvp.yield %byte : i8
    }
  }
  return
}
