// RUN: rvp-opt %s --rvp-fit-linear-forms --canonicalize | FileCheck %s

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @add_with_flips
// CHECK: ^bb0(%[[A:[a-z_0-9]*]]: i8, %[[B:[a-z_0-9]*]]: i8
// CHECK-NEXT: arith.extui %[[A]]
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.extsi %[[B]]
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.shrsi
// CHECK-NEXT: arith.maxsi %{{.*}}, %c0_i32
// CHECK-NEXT: arith.minsi %{{.*}}, %c255_i32
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: linalg.yield
func.func @add_with_flips(%x0: tensor<256xi8>, %x1: tensor<256xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x0, %x1 : tensor<256xi8>, tensor<256xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i8, %b: i8, %out: i8):
    %flip = arith.constant -128 : i8
    %m = arith.constant 1518500250 : i32
    %n = arith.constant 1987654321 : i32
    %up = arith.constant 12 : i8
    %down = arith.constant 50 : i8
    %min = arith.constant -128 : i32
    %max = arith.constant 127 : i32
    %plain = arith.xori %a, %flip : i8
    %0 = arith.extsi %plain : i8 to i32
    %1 = arith.extsi %b : i8 to i32
    %2 = rvp.requantize double %0, %m, %up : (i32, i32, i8) -> i32
    %3 = rvp.requantize double %1, %n, %up : (i32, i32, i8) -> i32
    %4 = arith.addi %2, %3 : i32
    %5 = rvp.requantize double %4, %m, %down : (i32, i32, i8) -> i32
    %low = arith.maxsi %5, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    %flipped = arith.xori %byte, %flip : i8
    linalg.yield %flipped : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}

// CHECK-LABEL: func.func @not_linear
// CHECK-COUNT-3: rvp.requantize
func.func @not_linear(%x0: tensor<256xi8>, %x1: tensor<256xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x0, %x1 : tensor<256xi8>, tensor<256xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i8, %b: i8, %out: i8):
    %flip = arith.constant -128 : i8
    %m = arith.constant 1518500250 : i32
    %n = arith.constant 1987654321 : i32
    %up = arith.constant 12 : i8
    %down = arith.constant 50 : i8
    %min = arith.constant -128 : i32
    %max = arith.constant 127 : i32
    %plain = arith.xori %a, %flip : i8
    %0 = arith.extsi %plain : i8 to i32
    %1 = arith.extsi %b : i8 to i32
    %2 = rvp.requantize double %0, %m, %up : (i32, i32, i8) -> i32
    %3 = rvp.requantize double %1, %n, %up : (i32, i32, i8) -> i32
    %4 = arith.maxsi %2, %3 : i32
    %5 = rvp.requantize double %4, %m, %down : (i32, i32, i8) -> i32
    %low = arith.maxsi %5, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    %flipped = arith.xori %byte, %flip : i8
    linalg.yield %flipped : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}
