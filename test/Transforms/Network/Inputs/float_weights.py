"""Prints a function whose 256 weights are multiples of the argument."""

import sys

weights = ", ".join(f"{index * float(sys.argv[1]):.1f}" for index in range(256))
print(f"""#id = affine_map<(i) -> (i)>
func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> attributes {{rvp.narrow_weights}} {{
  %w = arith.constant dense<[{weights}]> : tensor<256xf32>
  %y = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel"]}}
      ins(%w : tensor<256xf32>) outs(%x : tensor<256xf32>) {{
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  }} -> tensor<256xf32>
  return %y : tensor<256xf32>
}}""")
