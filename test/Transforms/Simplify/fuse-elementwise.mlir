// RUN: rvp-opt %s --rvp-generalize --rvp-fold-constants --rvp-fuse-elementwise --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @through_reshape
// CHECK: tensor.expand_shape
// CHECK: linalg.generic
// CHECK: math.absi
// CHECK-NEXT: arith.muli
// CHECK: loc(fused["first"("ABS"), "second"("MUL")])
// CHECK-NEXT: return
func.func @through_reshape(%x: tensor<8xi8>, %y: tensor<2x4xi8>) -> tensor<2x4xi8> {
  %0 = math.absi %x : tensor<8xi8> loc("first"("ABS"))
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [2, 4] : tensor<8xi8> into tensor<2x4xi8>
  %2 = arith.muli %1, %y : tensor<2x4xi8> loc("second"("MUL"))
  return %2 : tensor<2x4xi8>
}

// CHECK-LABEL: func.func @into_reduction
// CHECK: iterator_types = ["reduction"]} ins(%{{.*}} : tensor<8xi8>)
// CHECK: arith.extsi
// CHECK-NEXT: arith.addi
func.func @into_reduction(%x: tensor<8xi8>, %start: tensor<i32>) -> tensor<i32> {
  %0 = arith.extsi %x : tensor<8xi8> to tensor<8xi32>
  %1 = linalg.reduce { arith.addi } ins(%0 : tensor<8xi32>) outs(%start : tensor<i32>) dimensions = [0]
  return %1 : tensor<i32>
}

// CHECK-LABEL: func.func @nothing_is_repeated
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
// CHECK: ins(%{{.*}}, %{{.*}} : tensor<4xf32>, tensor<8x4xf32>)
// CHECK: arith.addf
// CHECK-NEXT: linalg.yield
// CHECK: arith.negf
func.func @nothing_is_repeated(%x: tensor<4xf32>, %y: tensor<8x4xf32>) -> (tensor<8x4xf32>, tensor<8x4xf32>) {
  %0 = math.exp %x : tensor<4xf32>
  %1 = linalg.broadcast ins(%0 : tensor<4xf32>) outs(%y : tensor<8x4xf32>) dimensions = [0]
  %2 = arith.addf %1, %y : tensor<8x4xf32>
  %3 = arith.negf %2 : tensor<8x4xf32>
  return %2, %3 : tensor<8x4xf32>, tensor<8x4xf32>
}

// CHECK-LABEL: func.func @floats_meet_across_slices
// CHECK-NOT: xf32>
// CHECK: tensor.concat {{.*}} -> tensor<8xi8>
func.func @floats_meet_across_slices(%x: tensor<8xi8>) -> tensor<8xi8> {
  %0 = arith.sitofp %x : tensor<8xi8> to tensor<8xf32>
  %low = tensor.extract_slice %0[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %high = tensor.extract_slice %0[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %1 = arith.negf %high : tensor<4xf32>
  %2 = tensor.concat dim(0) %1, %low : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %3 = arith.fptosi %2 : tensor<8xf32> to tensor<8xi8>
  return %3 : tensor<8xi8>
}

// CHECK-LABEL: func.func @keeps_the_readers_attributes
// CHECK: linalg.generic {{.*}} attrs = {rvp.flags = #rvp.flags<flipped>}
// CHECK-NOT: linalg.generic
func.func @keeps_the_readers_attributes(%x: tensor<8xi8>) -> tensor<8xi8> {
  %flip = arith.constant -128 : i8
  %0 = math.absi %x : tensor<8xi8>
  %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%0 : tensor<8xi8>) outs(%x : tensor<8xi8>) attrs = {rvp.flags = #rvp.flags<flipped>} {
  ^bb0(%a: i8, %out: i8):
    %b = arith.xori %a, %flip : i8
    linalg.yield %b : i8
  } -> tensor<8xi8>
  return %1 : tensor<8xi8>
}
