// RUN: rvp-opt %s --split-input-file --rvp-stage-legalize='march=rv32imc_p0p9' \
// RUN:   --rvp-fold-quantization | FileCheck %s
// RUN: python3 %S/../Inputs/upstream.py %s

// CHECK-LABEL: func @main
// CHECK-NOT: arith.sitofp
// CHECK: %[[ZERO:.*]] = arith.constant 9 : i8
// CHECK: tensor.pad
// CHECK: tensor.yield %[[ZERO]] : i8
// CHECK: arith.maxsi {{.*}} : i8
// CHECK-NOT: f32
// CHECK: tensor.extract {{.*}} : tensor<256xi8>
// CHECK-NOT: f32
// CHECK: return
func.func @main(%x: tensor<1x4x4x3xi8>) -> tensor<1x3x3x3xi8> {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %scale = arith.constant 0.037 : f32
  %step = arith.constant 0.05 : f32
  %point = arith.constant 9 : i32
  %e0 = tensor.empty() : tensor<1x4x4x3xf32>
  %reals = linalg.map ins(%x : tensor<1x4x4x3xi8>) outs(%e0 : tensor<1x4x4x3xf32>) (%q: i8, %out: f32) {
    %word = arith.extsi %q : i8 to i32
    %centered = arith.subi %word, %point : i32
    %float = arith.sitofp %centered : i32 to f32
    %real = arith.mulf %float, %scale : f32
    linalg.yield %real : f32
  }
  %padded = tensor.pad %reals low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x4x4x3xf32> to tensor<1x6x6x3xf32>
  %e1 = tensor.empty() : tensor<1x3x3x3xf32>
  %start = linalg.fill ins(%lowest : f32) outs(%e1 : tensor<1x3x3x3xf32>) -> tensor<1x3x3x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %pooled = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %window : tensor<1x6x6x3xf32>, tensor<2x2xf32>)
      outs(%start : tensor<1x3x3x3xf32>) -> tensor<1x3x3x3xf32>
  %e2 = tensor.empty() : tensor<1x3x3x3xi8>
  %y = linalg.map ins(%pooled : tensor<1x3x3x3xf32>) outs(%e2 : tensor<1x3x3x3xi8>) (%real: f32, %out: i8) {
    %steps = arith.divf %real, %step : f32
    %rounded = math.roundeven %steps : f32
    %q = arith.fptosi %rounded : f32 to i8
    linalg.yield %q : i8
  }
  return %y : tensor<1x3x3x3xi8>
}

// -----

// With scales that are powers of two, no float operation rounds.
// CHECK-LABEL: func @main
// CHECK: dense<{{\[\[}}3, 7], [-2, 0], [1, -4]]> : tensor<3x2xi8>
// CHECK: arith.muli
// CHECK: dense<{{\[\[}}1.250000e-01, 3.125000e-02]]>
// CHECK: arith.sitofp
func.func @main(%x: tensor<4x3xi8>) -> tensor<4x2xf32> {
  %w = arith.constant dense<[[1.5, 0.875], [-1.0, 0.0], [0.5, -0.5]]> : tensor<3x2xf32>
  %scale = arith.constant 0.25 : f32
  %e = tensor.empty() : tensor<4x3xf32>
  %reals = linalg.map ins(%x : tensor<4x3xi8>) outs(%e : tensor<4x3xf32>) (%q: i8, %out: f32) {
    %float = arith.uitofp %q : i8 to f32
    %real = arith.mulf %float, %scale : f32
    linalg.yield %real : f32
  }
  %zeros = arith.constant dense<0.0> : tensor<4x2xf32>
  %y = linalg.matmul ins(%reals, %w : tensor<4x3xf32>, tensor<3x2xf32>) outs(%zeros : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// -----

// With others it takes permission, which only the second sum has.
// CHECK-LABEL: func @main
// CHECK: "reduction"
// CHECK-NEXT: ^bb0(%{{.*}}: f32, %{{.*}}: f32, %{{.*}}: f32)
// CHECK: "reduction"
// CHECK-NEXT: ^bb0(%{{.*}}: i8, %{{.*}}: i8, %{{.*}}: i32)
func.func @main(%x: tensor<4x3xi8>) -> (tensor<4x2xf32>, tensor<4x2xf32>) {
  %w = arith.constant dense<[[0.3, 0.7], [-0.2, 0.0], [0.1, -0.4]]> : tensor<3x2xf32>
  %scale = arith.constant 0.037 : f32
  %e = tensor.empty() : tensor<4x3xf32>
  %reals = linalg.map ins(%x : tensor<4x3xi8>) outs(%e : tensor<4x3xf32>) (%q: i8, %out: f32) {
    %float = arith.sitofp %q : i8 to f32
    %real = arith.mulf %float, %scale : f32
    linalg.yield %real : f32
  }
  %zeros = arith.constant dense<0.0> : tensor<4x2xf32>
  %strict = linalg.matmul ins(%reals, %w : tensor<4x3xf32>, tensor<3x2xf32>) outs(%zeros : tensor<4x2xf32>) -> tensor<4x2xf32>
  %loose = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%reals, %w : tensor<4x3xf32>, tensor<3x2xf32>) outs(%strict : tensor<4x2xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b fastmath<reassoc> : f32
    %next = arith.addf %sum, %product fastmath<reassoc> : f32
    linalg.yield %next : f32
  } -> tensor<4x2xf32>
  return %strict, %loose : tensor<4x2xf32>, tensor<4x2xf32>
}
