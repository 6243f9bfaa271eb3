// RUN: rvp-opt %s --rvp-set-target=march=rv32imc_p0p9 --rvp-lower-loops | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=march=rv64imc --rvp-lower-loops \
// RUN:   | FileCheck %s --check-prefix=SCALAR --implicit-check-not=vector

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// The two dimensions are one run of 315 bytes: one loop, then three bytes.
// CHECK-LABEL: @saturating_add
// CHECK:         rvp.loop
// CHECK-NOT:     rvp.loop
// CHECK:           rvp.add_sat {{.*}} : vector<4xi8>
// CHECK:         rvp.yield
// CHECK:         rvp.store {{.*}} : i8
!odd = memref<7x45xi8>
func.func @saturating_add() {
  %x = memref.alloc() : !odd
  %y = memref.alloc() : !odd
  %low = arith.constant -128 : i32
  %high = arith.constant 127 : i32
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : !odd) outs(%y : !odd) {
  ^bb0(%a: i8, %b: i8):
    %wa = arith.extsi %a : i8 to i32
    %wb = arith.extsi %b : i8 to i32
    %sum = arith.addi %wa, %wb : i32
    %above = arith.maxsi %sum, %low : i32
    %within = arith.minsi %above, %high : i32
    %r = arith.trunci %within : i32 to i8
    linalg.yield %r : i8
  }
  return
}

// The fill is gone, and a maximum with its value folds: three for four words.
// CHECK-LABEL: @max_pool
// CHECK-NOT:     rvp.store
// CHECK-COUNT-3: arith.maxsi {{.*}} : vector<4xi8>
// CHECK-NEXT:    rvp.store {{.*}} : vector<4xi8>
// CHECK-NEXT:    return
func.func @max_pool() {
  %x = memref.alloc() : memref<1x2x2x4xi8>
  %window = memref.alloc() : memref<2x2xi8>
  %y = memref.alloc() : memref<1x1x1x4xi8>
  %least = arith.constant -128 : i8
  linalg.fill ins(%least : i8) outs(%y : memref<1x1x1x4xi8>)
  linalg.pooling_nhwc_max ins(%x, %window : memref<1x2x2x4xi8>, memref<2x2xi8>)
      outs(%y : memref<1x1x1x4xi8>)
  return
}

// CHECK-LABEL: @maximum_along_a_row
// CHECK:         arith.maxsi {{.*}} : vector<4xi8>
// CHECK: vector.shuffle {{.*}} [2, 3, -1, -1]
// CHECK-NEXT: arith.m
// CHECK-NEXT: vector.shuffle {{.*}} [1, -1, -1, -1]
// CHECK-NEXT: arith.m
// CHECK-NEXT: vector.extract {{.*}}[0]
func.func @maximum_along_a_row() {
  %x = memref.alloc() : memref<256xi8>
  %y = memref.alloc() : memref<i8>
  linalg.reduce { arith.maxsi } ins(%x : memref<256xi8>) outs(%y : memref<i8>) dimensions = [0]
  return
}

// A row's factor is loaded outside the loop along the row.
// CHECK-LABEL: @broadcast
// CHECK-SAME: reason = "its elements are not 8- or 16-bit integers"
// CHECK:      rvp.loop
// CHECK-NOT:  rvp.loop
// CHECK:        %[[FACTOR:.*]] = rvp.load
// CHECK:        rvp.loop
// CHECK:          arith.muli %{{.*}}, %[[FACTOR]]
func.func @broadcast() {
  %factors = memref.alloc() : memref<50xi32>
  %y = memref.alloc() : memref<50x4000xi32>
  linalg.generic {indexing_maps = [#row, #same], iterator_types = ["parallel", "parallel"]}
      ins(%factors : memref<50xi32>) outs(%y : memref<50x4000xi32>) {
  ^bb0(%factor: i32, %b: i32):
    %r = arith.muli %b, %factor : i32
    linalg.yield %r : i32
  }
  return
}

// Any core fills by words, and takes narrower steps to the first aligned one.
// SCALAR-LABEL: @fill
// SCALAR-DAG: rvp.store {{.*}} : i64
// SCALAR-DAG: rvp.store {{.*}} : i32
// SCALAR-DAG: rvp.store {{.*}} : i16
// SCALAR-DAG: rvp.store {{.*}} : i8
!part = memref<15xi8, strided<[1], offset: 1>>
func.func @fill() {
  %y = memref.alloc() : memref<16xi8>
  %part = memref.subview %y[1] [15] [1] : memref<16xi8> to !part
  %value = arith.constant 3 : i8
  linalg.fill ins(%value : i8) outs(%part : !part)
  return
}

// CHECK-LABEL: @three_channels_to_four
// CHECK-NOT: : i8
// CHECK:     arith.shrui
// CHECK-NOT: : i8
// CHECK-LABEL: @gaps_are_kept
// CHECK-NOT: rvp.store {{.*}} : i32
// CHECK:     return
!pixels = memref<64x3xi8>
!spaced = memref<64x3xi8, strided<[4, 1]>>
func.func @three_channels_to_four() {
  %x = memref.alloc() : !pixels
  %y = memref.alloc() : memref<64x4xi8>
  %part = memref.subview %y[0, 0] [64, 3] [1, 1] : memref<64x4xi8> to !spaced
  linalg.copy {rvp.flags = #rvp.flags<clobbers_gaps>} ins(%x : !pixels) outs(%part : !spaced)
  return
}

func.func @gaps_are_kept() {
  %x = memref.alloc() : !pixels
  %y = memref.alloc() : memref<64x4xi8>
  %part = memref.subview %y[0, 0] [64, 3] [1, 1] : memref<64x4xi8> to !spaced
  linalg.copy ins(%x : !pixels) outs(%part : !spaced)
  return
}

// Nothing is known of where an argument lies.
// CHECK-LABEL: @unknown_alignment
// CHECK-SAME: reason = "its rows are not known to start on a word boundary"
func.func @unknown_alignment(%x: !odd) {
  linalg.add ins(%x, %x : !odd, !odd) outs(%x : !odd)
  return
}

// CHECK-LABEL: @dynamic
// CHECK: scf.for
func.func @dynamic(%x: memref<?xi8>) {
  linalg.add ins(%x, %x : memref<?xi8>, memref<?xi8>) outs(%x : memref<?xi8>)
  return
}
