// The names of the input and of the first layer try to leave their quotes.
func.func @main(%x: tensor<4x4xi8> {rvp.name = "in\22 ??/ */\0A#error", rvp.scale = 0.5 : f64,
                                    rvp.zero_point = -3 : i64}) -> tensor<4x4xf32> {
  %zero = arith.constant dense<0> : tensor<4x4xi32>
  %product = linalg.matmul ins(%x, %x : tensor<4x4xi8>, tensor<4x4xi8>)
      outs(%zero : tensor<4x4xi32>) -> tensor<4x4xi32>
      loc("x\22 */\0A.byte 1\1B[2J"("MATMUL"))
  %real = arith.sitofp %product : tensor<4x4xi32> to tensor<4x4xf32> loc("cast"("CAST"))
  %start = arith.constant dense<0.5> : tensor<4x4xf32>
  %square = linalg.matmul ins(%real, %real : tensor<4x4xf32>, tensor<4x4xf32>)
      outs(%start : tensor<4x4xf32>) -> tensor<4x4xf32> loc("square"("MATMUL"))
  return %square : tensor<4x4xf32>
}
