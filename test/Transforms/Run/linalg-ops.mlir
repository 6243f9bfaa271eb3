// RUN: python3 %S/../Inputs/upstream.py %s

// Ops other than generics that compute a tensor.
func.func @main(%x: tensor<4x6xf32>, %w: tensor<4x6xi32>) -> (tensor<4x6xf32>, tensor<4x6xi32>, tensor<3x8xi32>, tensor<4xi32>, tensor<3xf32>, tensor<4x6xi32>) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %corner = tensor.extract %x[%one, %two] : tensor<4x6xf32>
  %splat = tensor.splat %corner : tensor<4x6xf32>
  %map = linalg.map { arith.mulf } ins(%x, %splat : tensor<4x6xf32>, tensor<4x6xf32>) outs(%x : tensor<4x6xf32>)
  %positions = tensor.generate {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    %word = arith.index_cast %product : index to i32
    tensor.yield %word : i32
  } : tensor<4x6xi32>
  %less = arith.cmpi slt, %w, %positions : tensor<4x6xi32>
  %least = arith.select %less, %w, %positions : tensor<4x6xi1>, tensor<4x6xi32>
  %shape = arith.constant dense<[3, 8]> : tensor<2xindex>
  %reshaped = tensor.reshape %least(%shape) : (tensor<4x6xi32>, tensor<2xindex>) -> tensor<3x8xi32>
  %start = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %rows = linalg.reduce { arith.xori } ins(%w : tensor<4x6xi32>) outs(%start : tensor<4xi32>) dimensions = [1]
  %negated = arith.negf %corner : f32
  %listed = tensor.from_elements %corner, %negated, %corner : tensor<3xf32>
  %seven = arith.constant 7 : i32
  %poked = tensor.insert %seven into %w[%two, %one] : tensor<4x6xi32>
  return %map, %least, %reshaped, %rows, %listed, %poked : tensor<4x6xf32>, tensor<4x6xi32>, tensor<3x8xi32>, tensor<4xi32>, tensor<3xf32>, tensor<4x6xi32>
}

// -----

// A loop over rows, and a slice at an offset that is an input.
// INPUT 1: 0 3
func.func @main(%x: tensor<5x1x8xi16>, %at: tensor<1xi32>) -> (tensor<5x1x8xi16>, tensor<2x1x8xi16>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %five = arith.constant 5 : index
  %start = arith.constant dense<3> : tensor<1x1x8xi16>
  %empty = tensor.empty() : tensor<5x1x8xi16>
  %r:2 = scf.for %i = %zero to %five step %one iter_args(%all = %empty, %sum = %start) -> (tensor<5x1x8xi16>, tensor<1x1x8xi16>) {
    %row = tensor.extract_slice %x[%i, 0, 0] [1, 1, 8] [1, 1, 1] : tensor<5x1x8xi16> to tensor<1x1x8xi16>
    %next = arith.addi %row, %sum : tensor<1x1x8xi16>
    %more = tensor.insert_slice %next into %all[%i, 0, 0] [1, 1, 8] [1, 1, 1] : tensor<1x1x8xi16> into tensor<5x1x8xi16>
    scf.yield %more, %next : tensor<5x1x8xi16>, tensor<1x1x8xi16>
  }
  %word = tensor.extract %at[%zero] : tensor<1xi32>
  %offset = arith.index_cast %word : i32 to index
  %part = tensor.extract_slice %r#0[%offset, 0, 0] [2, 1, 8] [1, 1, 1] : tensor<5x1x8xi16> to tensor<2x1x8xi16>
  return %r#0, %part : tensor<5x1x8xi16>, tensor<2x1x8xi16>
}

// -----

// Transposes, reshapes and a diagonal between ops that fuse.
func.func @main(%x: tensor<6x4xi8>, %y: tensor<2x12xi8>, %square: tensor<4x4xi8>) -> (tensor<2x12xi8>, tensor<4xi32>) {
  %negative = math.absi %x : tensor<6x4xi8>
  %empty = tensor.empty() : tensor<4x6xi8>
  %turned = linalg.transpose ins(%negative : tensor<6x4xi8>) outs(%empty : tensor<4x6xi8>) permutation = [1, 0]
  %flat = tensor.collapse_shape %turned [[0, 1]] : tensor<4x6xi8> into tensor<24xi8>
  %wide = tensor.expand_shape %flat [[0, 1]] output_shape [2, 12] : tensor<24xi8> into tensor<2x12xi8>
  %mixed = arith.subi %y, %wide : tensor<2x12xi8>
  %words = arith.extsi %square : tensor<4x4xi8> to tensor<4x4xi32>
  %start = arith.constant dense<5> : tensor<4xi32>
  %sums = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%words, %words : tensor<4x4xi32>, tensor<4x4xi32>) outs(%start : tensor<4xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %product = arith.muli %a, %b : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> tensor<4xi32>
  return %mixed, %sums : tensor<2x12xi8>, tensor<4xi32>
}

// -----

// Pooling, whose window operand only has a shape, with fused neighbours.
func.func @main(%x: tensor<1x7x7x3xi8>) -> tensor<1x2x1x3xi32> {
  %words = arith.extui %x : tensor<1x7x7x3xi8> to tensor<1x7x7x3xi32>
  %window = arith.constant dense<1> : tensor<3x4xi32>
  %start = arith.constant dense<0> : tensor<1x2x1x3xi32>
  %sums = linalg.pooling_nhwc_sum {dilations = dense<1> : tensor<2xi64>, strides = dense<[3, 5]> : tensor<2xi64>}
      ins(%words, %window : tensor<1x7x7x3xi32>, tensor<3x4xi32>) outs(%start : tensor<1x2x1x3xi32>) -> tensor<1x2x1x3xi32>
  %count = arith.constant dense<12> : tensor<1x2x1x3xi32>
  %means = arith.divsi %sums, %count : tensor<1x2x1x3xi32>
  return %means : tensor<1x2x1x3xi32>
}

// -----

// Integers of odd widths wrap at those widths.
func.func @main(%x: tensor<40xi32>, %y: tensor<40xi8>) -> (tensor<40xi64>, tensor<40xi8>) {
  %wide = arith.extsi %x : tensor<40xi32> to tensor<40xi48>
  %square = arith.muli %wide, %wide : tensor<40xi48>
  %0 = arith.extsi %square : tensor<40xi48> to tensor<40xi64>
  %nibble = arith.trunci %y : tensor<40xi8> to tensor<40xi4>
  %twice = arith.addi %nibble, %nibble : tensor<40xi4>
  %product = arith.muli %twice, %nibble : tensor<40xi4>
  %1 = arith.extsi %product : tensor<40xi4> to tensor<40xi8>
  return %0, %1 : tensor<40xi64>, tensor<40xi8>
}
