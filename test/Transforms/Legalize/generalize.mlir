// RUN: rvp-opt %s --rvp-generalize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @named
// CHECK: linalg.generic {{.*}} iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: -> tensor<2x2xf32> loc("layer"("MATMUL"))
// CHECK-NOT: linalg.softmax
// CHECK: math.exp {{.*}} : f32
// CHECK: arith.negf {{.*}} : f32
func.func @named(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32> loc("layer"("MATMUL"))
  %1 = linalg.softmax dimension(1) ins(%0 : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = arith.negf %1 : tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @generate
// CHECK: linalg.generic
// CHECK: %[[J:.*]] = linalg.index 1
// CHECK: linalg.yield %[[J]]
// CHECK: tensor.collapse_shape
// CHECK: tensor.expand_shape
func.func @generate(%shape: tensor<2xindex>) -> tensor<3x2xindex> {
  %0 = tensor.generate {
  ^bb0(%i: index, %j: index):
    tensor.yield %j : index
  } : tensor<2x3xindex>
  %1 = tensor.reshape %0(%shape) : (tensor<2x3xindex>, tensor<2xindex>) -> tensor<3x2xindex>
  return %1 : tensor<3x2xindex>
}
