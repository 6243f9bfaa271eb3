// RUN: rvp-opt %s --rvp-narrow-arithmetic --canonicalize | FileCheck %s

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @to_words
// CHECK: arith.muli {{.*}} : i32
// CHECK: arith.muli {{.*}} : i64
func.func @to_words(%x0: tensor<256xi16>) -> tensor<256xi64> {
  %empty = tensor.empty() : tensor<256xi64>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi16>) outs(%empty : tensor<256xi64>) {
  ^bb0(%a: i16, %out: i64):
    %0 = arith.extsi %a : i16 to i64
    %1 = arith.muli %0, %0 : i64
    %2 = arith.muli %1, %0 : i64
    linalg.yield %2 : i64
  } -> tensor<256xi64>
  return %r : tensor<256xi64>
}

// CHECK-LABEL: func.func @flips_and_clamps
// CHECK: arith.extui
// CHECK-NEXT: arith.addi %{{.*}}, %c-125_i32
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi %{{.*}}, %c131_i32
// CHECK-NEXT: arith.maxsi %{{.*}}, %c131_i32
// CHECK-NEXT: arith.minsi %{{.*}}, %c255_i32
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: linalg.yield
func.func @flips_and_clamps(%x0: tensor<256xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i8, %out: i8):
    %flip = arith.constant -128 : i8
    %zero = arith.constant 3 : i32
    %relu = arith.constant 3 : i8
    %min = arith.constant -128 : i32
    %max = arith.constant 127 : i32
    %0 = arith.xori %a, %flip : i8
    %1 = arith.extsi %0 : i8 to i32
    %2 = arith.addi %1, %zero : i32
    %3 = arith.muli %2, %2 : i32
    %4 = arith.addi %3, %zero : i32
    %low = arith.maxsi %4, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    %5 = arith.maxsi %byte, %relu : i8
    %6 = arith.xori %5, %flip : i8
    linalg.yield %6 : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}

// CHECK-LABEL: func.func @idle_clamp
// CHECK: arith.shrsi
// CHECK-NEXT: linalg.yield
func.func @idle_clamp(%x0: tensor<256xi32>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi32>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i32, %out: i32):
    %s = arith.constant 24 : i32
    %min = arith.constant -128 : i32
    %max = arith.constant 127 : i32
    %0 = arith.shrsi %a, %s : i32
    %low = arith.maxsi %0, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    %1 = arith.extsi %byte : i8 to i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: @clamp_before_a_float
// CHECK: %[[WORD:.*]] = arith.minsi
// CHECK-NEXT: arith.sitofp %[[WORD]] : i32
func.func @clamp_before_a_float(%x: tensor<4xi32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xi32>) outs(%y : tensor<4xf32>) {
  ^bb0(%in: i32, %out: f32):
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %1 = arith.maxsi %in, %least : i32
    %2 = arith.minsi %1, %most : i32
    %byte = arith.trunci %2 : i32 to i8
    %real = arith.sitofp %byte : i8 to f32
    linalg.yield %real : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @clamp_to_one_value
// CHECK-NOT: arith.maxsi
// CHECK: linalg.yield %c127
func.func @clamp_to_one_value(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<4xi32>) {
  ^bb0(%out: i32):
    %most = arith.constant 127 : i32
    %1 = arith.maxsi %out, %most : i32
    %2 = arith.minsi %1, %most : i32
    linalg.yield %2 : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// Only the sum that cannot wrap loses its offset.
// CHECK-LABEL: @offset_round_a_clamp
// CHECK: arith.minsi %{{.*}}, %c117
// CHECK: arith.addi
// CHECK: arith.minsi %{{.*}}, %c127
// CHECK-NEXT: arith.subi
func.func @offset_round_a_clamp(%x: tensor<4xi8>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xi8>) outs(%y : tensor<4xi32>) {
  ^bb0(%in: i8, %out: i32):
    %least = arith.constant -128 : i32
    %most = arith.constant 127 : i32
    %ten = arith.constant 10 : i32
    %wide = arith.extsi %in : i8 to i32
    %1 = arith.addi %wide, %ten : i32
    %2 = arith.maxsi %1, %least : i32
    %3 = arith.minsi %2, %most : i32
    %4 = arith.subi %3, %ten : i32
    %5 = arith.addi %out, %ten : i32
    %6 = arith.maxsi %5, %least : i32
    %7 = arith.minsi %6, %most : i32
    %8 = arith.subi %7, %ten : i32
    %9 = arith.xori %4, %8 : i32
    linalg.yield %9 : i32
  } -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
