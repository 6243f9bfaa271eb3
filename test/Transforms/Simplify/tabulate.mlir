// RUN: rvp-opt %s --rvp-tabulate --canonicalize | FileCheck %s

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @floats
// CHECK: %[[TABLE:.*]] = arith.constant dense<"0x00010101020202020203
// CHECK: %[[INDEX:.*]] = arith.index_castui
// CHECK-NEXT: %[[Y:.*]] = tensor.extract %[[TABLE]][%[[INDEX]]] : tensor<256xi8>
// CHECK-NEXT: linalg.yield %[[Y]]
func.func @floats(%x0: tensor<256xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i8, %out: i8):
    %0 = arith.sitofp %a : i8 to f32
    %1 = math.absf %0 : f32
    %2 = math.sqrt %1 : f32
    %3 = arith.fptosi %2 : f32 to i8
    linalg.yield %3 : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}

// CHECK-LABEL: func.func @part_of_a_body
// CHECK: %[[PART:.*]] = tensor.extract {{.*}} : tensor<256xi32>
// CHECK-NEXT: arith.addi %[[PART]]
func.func @part_of_a_body(%x0: tensor<256xi8>, %x1: tensor<256xi32>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%x0, %x1 : tensor<256xi8>, tensor<256xi32>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i8, %b: i32, %out: i32):
    %seven = arith.constant 7 : i32
    %0 = arith.extsi %a : i8 to i32
    %1 = arith.muli %0, %0 : i32
    %2 = arith.muli %1, %0 : i32
    %3 = arith.divsi %2, %seven : i32
    %4 = arith.addi %3, %b : i32
    linalg.yield %4 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: func.func @too_few_elements
// CHECK-NOT: tensor.extract
// CHECK: arith.divsi
func.func @too_few_elements(%x0: tensor<4xi8>) -> tensor<4xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<4xi8>) outs(%empty : tensor<4xi32>) {
  ^bb0(%a: i8, %out: i32):
    %seven = arith.constant 7 : i32
    %0 = arith.extsi %a : i8 to i32
    %1 = arith.muli %0, %0 : i32
    %2 = arith.muli %1, %0 : i32
    %3 = arith.divsi %2, %seven : i32
    linalg.yield %3 : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @affine
// CHECK: arith.extsi
// CHECK-NEXT: arith.muli %{{.*}}, %c64_i32
// CHECK-NEXT: linalg.yield
func.func @affine(%x0: tensor<256xi8>) -> tensor<256xi32> {
  %empty = tensor.empty() : tensor<256xi32>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi8>) outs(%empty : tensor<256xi32>) {
  ^bb0(%a: i8, %out: i32):
    %m = arith.constant 1073741824 : i32
    %s = arith.constant 24 : i8
    %0 = arith.extsi %a : i8 to i32
    %1 = rvp.requantize double %0, %m, %s : (i32, i32, i8) -> i32
    linalg.yield %1 : i32
  } -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// CHECK-LABEL: func.func @relu
// CHECK: ^bb0
// CHECK-NEXT: arith.maxsi %{{.*}}, %c5_i8
// CHECK-NEXT: linalg.yield
func.func @relu(%x0: tensor<256xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x0 : tensor<256xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%a: i8, %out: i8):
    %m = arith.constant 1073741824 : i32
    %s = arith.constant 30 : i8
    %min = arith.constant 5 : i32
    %max = arith.constant 127 : i32
    %0 = arith.extsi %a : i8 to i32
    %1 = rvp.requantize double %0, %m, %s : (i32, i32, i8) -> i32
    %low = arith.maxsi %1, %min : i32
    %high = arith.minsi %low, %max : i32
    %byte = arith.trunci %high : i32 to i8
    linalg.yield %byte : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}
