// RUN: rvp-opt %s --rvp-form-bands --mlir-print-local-scope | FileCheck %s
// RUN: rvp-opt %s --rvp-form-bands --rvp-plan-arena --rvp-verify-arena | FileCheck %s --check-prefix=ARENA
// RUN: sed 's/rows = 32, extent = 64/rows = 32, extent = 65/' %s | not rvp-opt --rvp-form-bands 2>&1 | FileCheck %s --check-prefix=WRONG

// The second op pulls two bands from the first. A turn is a region, the band,
// and where the window of 32 rows stands.
// CHECK: %[[LINES:.*]] = memref.alloc() : memref<1024xi32>
// CHECK: rvp.bands [0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 2, 1, 0, 3, 1, 1, 1, 1] {
// CHECK: rvp.layer 0 "widen"
// CHECK: memref.reinterpret_cast %[[LINES]]
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : memref<16x32xi32
// CHECK: rvp.layer 1 "narrow"
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : memref<32x32xi8

// The result lies over the input: 2,048 bytes, and 4,096 for the window.
// ARENA: arena_bytes = 6144

// WRONG: cannot be cut as #rvp.band<rows = 32, extent = 65>
#id = affine_map<(y, x) -> (y, x)>
func.func @main(%x: memref<64x32xi8> {rvp.port = #rvp.port<role = input>},
                %y: memref<64x32xi8> {rvp.port = #rvp.port<role = output>}) {
  %wide = memref.alloc() : memref<64x32xi32>
  rvp.layer 0 "widen" "CAST"
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<64x32xi8>) outs(%wide : memref<64x32xi32>)
      attrs = {rvp.band = #rvp.band<rows = 16, extent = 64>} {
  ^bb0(%in: i8, %out: i32):
    %0 = arith.extsi %in : i8 to i32
    linalg.yield %0 : i32
  }
  rvp.layer 1 "narrow" "CAST"
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%wide : memref<64x32xi32>) outs(%y : memref<64x32xi8>)
      attrs = {rvp.band = #rvp.band<rows = 32, extent = 64>} {
  ^bb0(%in: i32, %out: i8):
    %0 = arith.trunci %in : i32 to i8
    linalg.yield %0 : i8
  }
  return
}
