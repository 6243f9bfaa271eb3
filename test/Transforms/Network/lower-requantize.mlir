// RUN: rvp-opt %s --rvp-lower-requantize --canonicalize | FileCheck %s --check-prefixes=CHECK,PACKED
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --rvp-lower-requantize --canonicalize | FileCheck %s --check-prefixes=CHECK,SCALAR

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @clamped
// PACKED: rvp.mulq
// PACKED-NEXT: rvp.mulh round %{{.*}}, %c16777217_i32
// PACKED-NEXT: arith.maxsi
// SCALAR: arith.mulsi_extended
// SCALAR-NEXT: arith.shrsi %{{.*}}, %c31_i32
func.func @clamped(%x0: tensor<256xi16>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi16>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i16, %out: i8):
    %m = arith.constant 1518500251 : i32
    %s = arith.constant 39 : i8
    %0 = arith.extsi %a : i16 to i32
    %1 = rvp.requantize double %0, %m, %s : (i32, i32, i8) -> i32
    %min = arith.constant -128 : i32
    %max = arith.constant 127 : i32
    %low = arith.maxsi %1, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    linalg.yield %byte : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}

// CHECK-LABEL: func.func @relu
// PACKED: rvp.mulq
// PACKED-NEXT: rvp.rounding_shift %{{.*}}, 8
// PACKED-NEXT: arith.maxsi
// SCALAR: arith.mulsi_extended
// SCALAR-NEXT: arith.addi %{{.*}}, %c257_i32
// SCALAR-NEXT: arith.shrsi %{{.*}}, %c9_i32
func.func @relu(%x0: tensor<256xi16>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi16>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i16, %out: i8):
    %m = arith.constant 1518500251 : i32
    %s = arith.constant 39 : i8
    %0 = arith.extsi %a : i16 to i32
    %1 = rvp.requantize double %0, %m, %s : (i32, i32, i8) -> i32
    %min = arith.constant 0 : i32
    %max = arith.constant 127 : i32
    %low = arith.maxsi %1, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    linalg.yield %byte : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}

// CHECK-LABEL: func.func @any_word
// PACKED: rvp.mulq
// PACKED-NEXT: rvp.mulh_add
// PACKED-NEXT: rvp.rounding_shift %{{.*}}, 8
// SCALAR: arith.muli {{.*}} : i64
func.func @any_word(%x0: tensor<256xi32>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi32>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i32, %out: i32):
    %m = arith.constant 1518500251 : i32
    %s = arith.constant 39 : i8
    %1 = rvp.requantize double %a, %m, %s : (i32, i32, i8) -> i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: func.func @single_rounding
// PACKED: arith.mulsi_extended
// PACKED-NEXT: rvp.rounding_shift %{{.*}}, 7
// SCALAR: arith.mulsi_extended
// SCALAR-NEXT: arith.addi %{{.*}}, %c64_i32
// SCALAR-NEXT: arith.shrsi %{{.*}}, %c7_i32
func.func @single_rounding(%x0: tensor<256xi32>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi32>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i32, %out: i32):
    %m = arith.constant 1518500251 : i32
    %s = arith.constant 39 : i8
    %1 = rvp.requantize single %a, %m, %s : (i32, i32, i8) -> i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: func.func @exact_product
// PACKED: arith.muli %{{.*}}, %c1024_i32
// PACKED-NEXT: linalg.yield
// SCALAR: arith.muli %{{.*}}, %c1024_i32
// SCALAR-NEXT: linalg.yield
func.func @exact_product(%x0: tensor<256xi16>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi16>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i16, %out: i32):
    %m = arith.constant 1073741824 : i32
    %s = arith.constant 20 : i8
    %0 = arith.extsi %a : i16 to i32
    %1 = rvp.requantize double %0, %m, %s : (i32, i32, i8) -> i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: func.func @wide_value
// PACKED: arith.muli {{.*}} : i64
// SCALAR: arith.muli {{.*}} : i64
func.func @wide_value(%x0: tensor<256xi64>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi64>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i64, %out: i32):
    %m = arith.constant 23170 : i32
    %s = arith.constant 24 : i8
    %1 = rvp.requantize single %a, %m, %s : (i64, i32, i8) -> i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}
