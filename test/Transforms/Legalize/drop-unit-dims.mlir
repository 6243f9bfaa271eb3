// RUN: rvp-opt %s --rvp-generalize --rvp-drop-unit-dims | FileCheck %s

// Only the edges of the function keep a reshape.
// CHECK-LABEL: func.func @chain
// CHECK: tensor.collapse_shape {{.*}} into tensor<6x4xi8>
// CHECK-NOT: _shape
// CHECK: tensor.pad {{.*}} low[1, 0] high[1, 0]
// CHECK-NOT: _shape
// CHECK: tensor.concat dim(1) {{.*}} -> tensor<8x8xi8>
// CHECK-NOT: _shape
// CHECK: tensor.extract_slice {{.*}}[2, 0] [1, 8] [1, 1] : tensor<8x8xi8> to tensor<8xi8>
// CHECK-NOT: _shape
// CHECK: linalg.generic {{.*}} iterator_types = ["parallel"]
// CHECK: tensor.expand_shape
func.func @chain(%x: tensor<1x6x1x4xi8>, %fill: i8) -> tensor<1x1x1x8xi8> {
  %0 = tensor.pad %x low[0, 1, 0, 0] high[0, 1, 0, 0] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %fill : i8
  } : tensor<1x6x1x4xi8> to tensor<1x8x1x4xi8>
  %1 = tensor.concat dim(3) %0, %0 : (tensor<1x8x1x4xi8>, tensor<1x8x1x4xi8>) -> tensor<1x8x1x8xi8>
  %2 = tensor.extract_slice %1[0, 2, 0, 0] [1, 1, 1, 8] [1, 1, 1, 1] : tensor<1x8x1x8xi8> to tensor<1x1x1x8xi8>
  %3 = arith.muli %2, %2 : tensor<1x1x1x8xi8>
  return %3 : tensor<1x1x1x8xi8>
}

// CHECK-LABEL: func.func @one_window_short_of_the_end
// CHECK: %[[SEEN:.*]] = tensor.extract_slice %arg0[0] [2] [1]
// CHECK: iterator_types = ["reduction"]} ins(%[[SEEN]],
func.func @one_window_short_of_the_end(%x: tensor<4xi32>, %w: tensor<2xi32>, %start: tensor<1xi32>) -> tensor<1xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(y, k) -> (3 * y + k)>, affine_map<(y, k) -> (k)>, affine_map<(y, k) -> (y)>], iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<4xi32>, tensor<2xi32>) outs(%start : tensor<1xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %product = arith.muli %a, %b : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<1xi32>
  return %0 : tensor<1xi32>
}
