// RUN: rvp-opt %s --rvp-plan-bands | FileCheck %s --check-prefix=WHOLE
// RUN: rvp-opt %s --rvp-set-target=max-ram=11000 --rvp-plan-bands | FileCheck %s --check-prefix=WHOLE
// RUN: rvp-opt %s --rvp-set-target=max-ram=5000 --rvp-plan-bands | FileCheck %s --check-prefix=FITS
// RUN: rvp-opt %s --rvp-set-target=optimize=ram --rvp-plan-bands | FileCheck %s --check-prefix=LEAST

// Whole tensors take 10,240 bytes.
// WHOLE-NOT: rvp.band
// FITS-COUNT-2: rvp.band = #rvp.band<rows = {{[0-9]+}}, extent = 64>
// LEAST-COUNT-2: rvp.band = #rvp.band<extent = 64>
#id = affine_map<(y, x) -> (y, x)>
func.func @main(%x: memref<64x32xi8> {rvp.port = #rvp.port<role = input>},
                %y: memref<64x32xi8> {rvp.port = #rvp.port<role = output>}) {
  %wide = memref.alloc() : memref<64x32xi32>
  rvp.layer 0 "widen" "CAST"
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<64x32xi8>) outs(%wide : memref<64x32xi32>) {
  ^bb0(%in: i8, %out: i32):
    %0 = arith.extsi %in : i8 to i32
    linalg.yield %0 : i32
  }
  rvp.layer 1 "narrow" "CAST"
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%wide : memref<64x32xi32>) outs(%y : memref<64x32xi8>) {
  ^bb0(%in: i32, %out: i8):
    %0 = arith.trunci %in : i32 to i8
    linalg.yield %0 : i8
  }
  return
}
