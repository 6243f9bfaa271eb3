// RUN: rvp-opt %s --rvp-split-halfwords | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target=simd=scalar --rvp-split-halfwords | FileCheck %s --check-prefix=SCALAR

// CHECK: %[[PLANES:.*]] = tensor.concat dim(0) {{.*}} -> tensor<2x64xi8>
// CHECK: linalg.generic {{.*}} ins(%[[PLANES]], %{{.*}} : tensor<2x64xi8>, tensor<16x64xi8>) outs(%{{.*}} : tensor<2x16xi32>)
// The low bytes are stored less 128, for 64 weights of 3.
// CHECK: arith.constant dense<24576> : tensor<16xi64>
// SCALAR-NOT: tensor.concat
func.func @main(%x: tensor<64xi16>, %bias: tensor<16xi64>) -> tensor<16xi64> {
  %w = arith.constant dense<3> : tensor<16x64xi8>
  %y = linalg.generic {indexing_maps = [affine_map<(o, c) -> (c)>, affine_map<(o, c) -> (o, c)>, affine_map<(o, c) -> (o)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<64xi16>, tensor<16x64xi8>) outs(%bias : tensor<16xi64>) {
  ^bb0(%a: i16, %b: i8, %sum: i64):
    %0 = arith.extsi %a : i16 to i64
    %1 = arith.extsi %b : i8 to i64
    %2 = arith.muli %0, %1 : i64
    %3 = arith.addi %sum, %2 : i64
    linalg.yield %3 : i64
  } -> tensor<16xi64>
  return %y : tensor<16xi64>
}
