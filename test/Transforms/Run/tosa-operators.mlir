// RUN: python3 %S/../Inputs/upstream.py %s

// Integer elementwise operators.
// INPUT 0: -1000000 1000000
// INPUT 1: 1 1000
// INPUT 2: 0 31
func.func @main(%a: tensor<3x7xi32>, %b: tensor<1x7xi32>, %n: tensor<3x1xi32>, %x: tensor<3x7xi8>, %h: tensor<3x7xi16>) -> (tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi8>, tensor<3x7xi16>) {
  %0 = tosa.add %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %1 = tosa.sub %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %2 = tosa.bitwise_and %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %3 = tosa.bitwise_or %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %4 = tosa.bitwise_xor %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %5 = tosa.intdiv %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %6 = tosa.maximum %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %7 = tosa.minimum %a, %b : (tensor<3x7xi32>, tensor<1x7xi32>) -> tensor<3x7xi32>
  %8 = tosa.logical_left_shift %a, %n : (tensor<3x7xi32>, tensor<3x1xi32>) -> tensor<3x7xi32>
  %9 = tosa.logical_right_shift %a, %n : (tensor<3x7xi32>, tensor<3x1xi32>) -> tensor<3x7xi32>
  %10 = tosa.arithmetic_right_shift %a, %n {round = true} : (tensor<3x7xi32>, tensor<3x1xi32>) -> tensor<3x7xi32>
  %11 = tosa.arithmetic_right_shift %a, %n {round = false} : (tensor<3x7xi32>, tensor<3x1xi32>) -> tensor<3x7xi32>
  %12 = tosa.abs %a : (tensor<3x7xi32>) -> tensor<3x7xi32>
  %13 = tosa.bitwise_not %a : (tensor<3x7xi32>) -> tensor<3x7xi32>
  %14 = tosa.clz %a : (tensor<3x7xi32>) -> tensor<3x7xi32>
  %15 = tosa.identity %a : (tensor<3x7xi32>) -> tensor<3x7xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %nine = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %minus = "tosa.const"() <{values = dense<-77> : tensor<1xi8>}> : () -> tensor<1xi8>
  %16 = tosa.mul %a, %b, %nine : (tensor<3x7xi32>, tensor<1x7xi32>, tensor<1xi8>) -> tensor<3x7xi32>
  %17 = tosa.mul %x, %x, %zero : (tensor<3x7xi8>, tensor<3x7xi8>, tensor<1xi8>) -> tensor<3x7xi32>
  %18 = tosa.mul %h, %h, %zero : (tensor<3x7xi16>, tensor<3x7xi16>, tensor<1xi8>) -> tensor<3x7xi32>
  %19 = tosa.negate %x, %nine, %minus : (tensor<3x7xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3x7xi8>
  %20 = tosa.clamp %h {min_val = -300 : i16, max_val = 5000 : i16} : (tensor<3x7xi16>) -> tensor<3x7xi16>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20 : tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi32>, tensor<3x7xi8>, tensor<3x7xi16>
}

// -----

// Comparisons and logic.
// INPUT 0: -2 2
// INPUT 1: -2 2
func.func @main(%a: tensor<4x5xi32>, %b: tensor<4x5xi32>, %p: tensor<4x5xi1>, %q: tensor<1x5xi1>) -> (tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi32>, tensor<1x5xi1>, tensor<4x1xi1>) {
  %0 = tosa.equal %a, %b : (tensor<4x5xi32>, tensor<4x5xi32>) -> tensor<4x5xi1>
  %1 = tosa.greater %a, %b : (tensor<4x5xi32>, tensor<4x5xi32>) -> tensor<4x5xi1>
  %2 = tosa.greater_equal %a, %b : (tensor<4x5xi32>, tensor<4x5xi32>) -> tensor<4x5xi1>
  %3 = tosa.logical_and %p, %q : (tensor<4x5xi1>, tensor<1x5xi1>) -> tensor<4x5xi1>
  %4 = tosa.logical_or %p, %q : (tensor<4x5xi1>, tensor<1x5xi1>) -> tensor<4x5xi1>
  %5 = tosa.logical_xor %p, %q : (tensor<4x5xi1>, tensor<1x5xi1>) -> tensor<4x5xi1>
  %6 = tosa.logical_not %p : (tensor<4x5xi1>) -> tensor<4x5xi1>
  %7 = tosa.select %q, %a, %b : (tensor<1x5xi1>, tensor<4x5xi32>, tensor<4x5xi32>) -> tensor<4x5xi32>
  %8 = tosa.reduce_all %p {axis = 0 : i32} : (tensor<4x5xi1>) -> tensor<1x5xi1>
  %9 = tosa.reduce_any %p {axis = 1 : i32} : (tensor<4x5xi1>) -> tensor<4x1xi1>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi1>, tensor<4x5xi32>, tensor<1x5xi1>, tensor<4x1xi1>
}

// -----

// Float elementwise operators.
// INPUT 1: 1 9
func.func @main(%a: tensor<2x9xf32>, %b: tensor<2x9xf32>) -> (tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>) {
  %0 = tosa.abs %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %1 = tosa.ceil %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %2 = tosa.floor %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %3 = tosa.cos %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %4 = tosa.sin %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %5 = tosa.exp %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %6 = tosa.erf %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %7 = tosa.sigmoid %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %8 = tosa.tanh %a : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %9 = tosa.log %b : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %10 = tosa.reciprocal %b : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %11 = tosa.rsqrt %b : (tensor<2x9xf32>) -> tensor<2x9xf32>
  %12 = tosa.add %b, %a : (tensor<2x9xf32>, tensor<2x9xf32>) -> tensor<2x9xf32>
  %13 = tosa.sub %b, %a : (tensor<2x9xf32>, tensor<2x9xf32>) -> tensor<2x9xf32>
  %14 = tosa.maximum %b, %a : (tensor<2x9xf32>, tensor<2x9xf32>) -> tensor<2x9xf32>
  %15 = tosa.minimum %b, %a : (tensor<2x9xf32>, tensor<2x9xf32>) -> tensor<2x9xf32>
  %16 = tosa.pow %b, %a : (tensor<2x9xf32>, tensor<2x9xf32>) -> tensor<2x9xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %17 = tosa.mul %a, %b, %shift : (tensor<2x9xf32>, tensor<2x9xf32>, tensor<1xi8>) -> tensor<2x9xf32>
  %18 = tosa.negate %a, %zero, %zero : (tensor<2x9xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x9xf32>
  %19 = tosa.clamp %a {min_val = -1.0 : f32, max_val = 2.5 : f32} : (tensor<2x9xf32>) -> tensor<2x9xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19 : tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>, tensor<2x9xf32>
}

// -----

// Casts.
// INPUT 2: -200 200
func.func @main(%x: tensor<40xi8>, %w: tensor<40xi32>, %f: tensor<40xf32>, %p: tensor<40xi1>) -> (tensor<40xi32>, tensor<40xf32>, tensor<40xi1>, tensor<40xi8>, tensor<40xf32>, tensor<40xi8>, tensor<40xi16>, tensor<40xi32>, tensor<40xi16>) {
  %0 = tosa.cast %x : (tensor<40xi8>) -> tensor<40xi32>
  %1 = tosa.cast %x : (tensor<40xi8>) -> tensor<40xf32>
  %2 = tosa.cast %x : (tensor<40xi8>) -> tensor<40xi1>
  %3 = tosa.cast %w : (tensor<40xi32>) -> tensor<40xi8>
  %4 = tosa.cast %w : (tensor<40xi32>) -> tensor<40xf32>
  %5 = tosa.cast %f : (tensor<40xf32>) -> tensor<40xi8>
  %6 = tosa.cast %f : (tensor<40xf32>) -> tensor<40xi16>
  %7 = tosa.cast %f : (tensor<40xf32>) -> tensor<40xi32>
  %8 = tosa.cast %p : (tensor<40xi1>) -> tensor<40xi16>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<40xi32>, tensor<40xf32>, tensor<40xi1>, tensor<40xi8>, tensor<40xf32>, tensor<40xi8>, tensor<40xi16>, tensor<40xi32>, tensor<40xi16>
}

// -----

// Tables and rescales.
// INPUT 2: -500000 500000
// INPUT 4: -16000 16000
func.func @main(%x: tensor<6x4xi8>, %h: tensor<6x4xi16>, %w: tensor<6x4xi32>, %bytes: tensor<256xi8>, %halves: tensor<513xi16>) -> (tensor<6x4xi8>, tensor<6x4xi32>, tensor<6x4xi8>, tensor<6x4xi16>, tensor<6x4xi8>, tensor<6x4xi32>, tensor<6x4xi8>, tensor<6x4xi8>) {
  %0 = tosa.table %x, %bytes : (tensor<6x4xi8>, tensor<256xi8>) -> tensor<6x4xi8>
  %1 = tosa.table %h, %halves : (tensor<6x4xi16>, tensor<513xi16>) -> tensor<6x4xi32>
  %m = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ms = "tosa.const"() <{values = dense<[1073741824, 2147483647, 1300000001, 1999999999]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %m16 = "tosa.const"() <{values = dense<23170> : tensor<1xi16>}> : () -> tensor<1xi16>
  %s = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %s16 = "tosa.const"() <{values = dense<22> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ss = "tosa.const"() <{values = dense<[30, 38, 42, 44]> : tensor<4xi8>}> : () -> tensor<4xi8>
  %z8 = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z16 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %z32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = tosa.rescale %w, %ms, %ss, %z32, %z8 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<6x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<6x4xi8>
  %3 = tosa.rescale %w, %ms, %ss, %z32, %z16 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<6x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<6x4xi16>
  %4 = tosa.rescale %h, %m16, %s16, %z16, %z8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = false} : (tensor<6x4xi16>, tensor<1xi16>, tensor<1xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<6x4xi8>
  %5 = tosa.rescale %x, %m, %s, %z8, %z32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<6x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<6x4xi32>
  %6 = tosa.rescale %x, %m, %s, %z8, %z8 {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<6x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<6x4xi8>
  %7 = tosa.rescale %x, %m, %s, %z8, %z8 {input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<6x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<6x4xi8>
  return %0, %1, %2, %3, %4, %5, %6, %7 : tensor<6x4xi8>, tensor<6x4xi32>, tensor<6x4xi8>, tensor<6x4xi16>, tensor<6x4xi8>, tensor<6x4xi32>, tensor<6x4xi8>, tensor<6x4xi8>
}

// -----

// Reductions.
// INPUT 1: -1000 1000
func.func @main(%x: tensor<3x5x6xi8>, %w: tensor<3x5x6xi32>, %f: tensor<3x5x6xf32>) -> (tensor<3x1x6xi8>, tensor<3x5x1xi8>, tensor<1x5x6xi32>, tensor<3x5x1xf32>, tensor<3x5x1xf32>, tensor<3x5xi32>, tensor<3x6xi32>) {
  %0 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<3x5x6xi8>) -> tensor<3x1x6xi8>
  %1 = tosa.reduce_min %x {axis = 2 : i32} : (tensor<3x5x6xi8>) -> tensor<3x5x1xi8>
  %2 = tosa.reduce_sum %w {axis = 0 : i32} : (tensor<3x5x6xi32>) -> tensor<1x5x6xi32>
  %3 = tosa.reduce_product %f {axis = 2 : i32} : (tensor<3x5x6xf32>) -> tensor<3x5x1xf32>
  %4 = tosa.reduce_max %f {axis = 2 : i32} : (tensor<3x5x6xf32>) -> tensor<3x5x1xf32>
  %5 = tosa.argmax %x {axis = 2 : i32} : (tensor<3x5x6xi8>) -> tensor<3x5xi32>
  %6 = tosa.argmax %f {axis = 1 : i32} : (tensor<3x5x6xf32>) -> tensor<3x6xi32>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<3x1x6xi8>, tensor<3x5x1xi8>, tensor<1x5x6xi32>, tensor<3x5x1xf32>, tensor<3x5x1xf32>, tensor<3x5xi32>, tensor<3x6xi32>
}

// -----

// Data movement.
// INPUT 1: 0 2
func.func @main(%x: tensor<2x3x4xi8>, %i: tensor<2x5xi32>, %u: tensor<2x2x4xi8>) -> (tensor<2x6x4xi8>, tensor<2x6x7xi8>, tensor<4x6xi8>, tensor<2x3x4xi8>, tensor<1x2x3xi8>, tensor<4x3x12xi8>, tensor<4x2x3xi8>, tensor<2x5x4xi8>, tensor<2x3x4xi8>) {
  %padding = tosa.const_shape {values = dense<[0, 0, 1, 2, 3, 0]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %flat = tosa.const_shape {values = dense<[4, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %start = tosa.const_shape {values = dense<[1, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %times = tosa.const_shape {values = dense<[2, 1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %fill = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.concat %x, %x {axis = 1 : i32} : (tensor<2x3x4xi8>, tensor<2x3x4xi8>) -> tensor<2x6x4xi8>
  %1 = tosa.pad %x, %padding, %fill : (tensor<2x3x4xi8>, !tosa.shape<6>, tensor<1xi8>) -> tensor<2x6x7xi8>
  %2 = tosa.reshape %x, %flat : (tensor<2x3x4xi8>, !tosa.shape<2>) -> tensor<4x6xi8>
  %3 = tosa.reverse %x {axis = 2 : i32} : (tensor<2x3x4xi8>) -> tensor<2x3x4xi8>
  %4 = tosa.slice %x, %start, %size : (tensor<2x3x4xi8>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x2x3xi8>
  %5 = tosa.tile %x, %times : (tensor<2x3x4xi8>, !tosa.shape<3>) -> tensor<4x3x12xi8>
  %6 = tosa.transpose %x {perms = array<i32: 2, 0, 1>} : (tensor<2x3x4xi8>) -> tensor<4x2x3xi8>
  %7 = tosa.gather %x, %i : (tensor<2x3x4xi8>, tensor<2x5xi32>) -> tensor<2x5x4xi8>
  %rows = "tosa.const"() <{values = dense<[[2, 0], [1, 2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %8 = tosa.scatter %x, %rows, %u : (tensor<2x3x4xi8>, tensor<2x2xi32>, tensor<2x2x4xi8>) -> tensor<2x3x4xi8>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<2x6x4xi8>, tensor<2x6x7xi8>, tensor<4x6xi8>, tensor<2x3x4xi8>, tensor<1x2x3xi8>, tensor<4x3x12xi8>, tensor<4x2x3xi8>, tensor<2x5x4xi8>, tensor<2x3x4xi8>
}

// -----

// The same on a constant, which folds.
func.func @main(%unused: tensor<1xi8>) -> (tensor<2x6x4xi8>, tensor<2x6x7xi8>, tensor<4x6xi8>, tensor<2x3x4xi8>, tensor<1x2x3xi8>, tensor<4x3x12xi8>, tensor<4x2x3xi8>, tensor<2x1x4xi8>, tensor<2x3xi32>, tensor<2x3x4xf32>, tensor<2x3x4xi1>) {
  %x = "tosa.const"() <{values = dense<[[[-60, -96, 2, -68], [125, 102, 113, 66], [-21, -80, 121, -114]], [[71, 93, -127, 100], [8, -11, -76, 34], [-113, -117, -115, -124]]]> : tensor<2x3x4xi8>}> : () -> tensor<2x3x4xi8>
  %padding = tosa.const_shape {values = dense<[0, 0, 1, 2, 3, 0]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %flat = tosa.const_shape {values = dense<[4, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %start = tosa.const_shape {values = dense<[1, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %times = tosa.const_shape {values = dense<[2, 1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %fill = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.concat %x, %x {axis = 1 : i32} : (tensor<2x3x4xi8>, tensor<2x3x4xi8>) -> tensor<2x6x4xi8>
  %1 = tosa.pad %x, %padding, %fill : (tensor<2x3x4xi8>, !tosa.shape<6>, tensor<1xi8>) -> tensor<2x6x7xi8>
  %2 = tosa.reshape %x, %flat : (tensor<2x3x4xi8>, !tosa.shape<2>) -> tensor<4x6xi8>
  %3 = tosa.reverse %x {axis = 2 : i32} : (tensor<2x3x4xi8>) -> tensor<2x3x4xi8>
  %4 = tosa.slice %x, %start, %size : (tensor<2x3x4xi8>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x2x3xi8>
  %5 = tosa.tile %x, %times : (tensor<2x3x4xi8>, !tosa.shape<3>) -> tensor<4x3x12xi8>
  %6 = tosa.transpose %x {perms = array<i32: 2, 0, 1>} : (tensor<2x3x4xi8>) -> tensor<4x2x3xi8>
  %7 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<2x3x4xi8>) -> tensor<2x1x4xi8>
  %8 = tosa.argmax %x {axis = 2 : i32} : (tensor<2x3x4xi8>) -> tensor<2x3xi32>
  %9 = tosa.cast %x : (tensor<2x3x4xi8>) -> tensor<2x3x4xf32>
  %10 = tosa.cast %x : (tensor<2x3x4xi8>) -> tensor<2x3x4xi1>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : tensor<2x6x4xi8>, tensor<2x6x7xi8>, tensor<4x6xi8>, tensor<2x3x4xi8>, tensor<1x2x3xi8>, tensor<4x3x12xi8>, tensor<4x2x3xi8>, tensor<2x1x4xi8>, tensor<2x3xi32>, tensor<2x3x4xf32>, tensor<2x3x4xi1>
}

// -----

// Pooling and resizing.
func.func @main(%x: tensor<1x5x7x3xi8>, %h: tensor<1x5x7x3xi16>, %f: tensor<1x5x7x3xf32>) -> (tensor<1x3x4x3xi8>, tensor<1x3x4x3xi16>, tensor<1x3x4x3xf32>, tensor<1x3x4x3xi8>, tensor<1x3x4x3xi16>, tensor<1x3x4x3xf32>, tensor<1x10x14x3xi8>, tensor<1x10x14x3xi32>, tensor<1x10x14x3xf32>) {
  %zi = "tosa.const"() <{values = dense<-20> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zo = "tosa.const"() <{values = dense<11> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z16 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %zf = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.avg_pool2d %x, %zi, %zo {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x3xi8>
  %1 = tosa.avg_pool2d %h, %z16, %z16 {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x3x4x3xi16>
  %2 = tosa.avg_pool2d %f, %zf, %zf {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x3xf32>
  %3 = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xi8>) -> tensor<1x3x4x3xi8>
  %4 = tosa.max_pool2d %h {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xi16>) -> tensor<1x3x4x3xi16>
  %5 = tosa.max_pool2d %f {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>} : (tensor<1x5x7x3xf32>) -> tensor<1x3x4x3xf32>
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %6 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (tensor<1x5x7x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x10x14x3xi8>
  %7 = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x5x7x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x10x14x3xi32>
  %8 = tosa.resize %f, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x5x7x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x10x14x3xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<1x3x4x3xi8>, tensor<1x3x4x3xi16>, tensor<1x3x4x3xf32>, tensor<1x3x4x3xi8>, tensor<1x3x4x3xi16>, tensor<1x3x4x3xf32>, tensor<1x10x14x3xi8>, tensor<1x10x14x3xi32>, tensor<1x10x14x3xf32>
}

// -----

// Integer contractions.
func.func @main(%x: tensor<1x5x5x3xi8>, %v: tensor<1x3x4x4x2xi8>, %a: tensor<2x3x5xi8>, %b: tensor<2x5x4xi8>) -> (tensor<1x2x5x2xi32>, tensor<1x4x4x6xi32>, tensor<1x3x3x2x2xi32>, tensor<1x7x7x2xi32>, tensor<1x10x11x2xi32>, tensor<2x3x4xi32>) {
  %w = "tosa.const"() <{values = dense<"0xC36ED80E71E0FD77B07670EB940BD5335F973DAAD8619B91FFC911F57CCED458BBBF2CE03753C9BDFA0FF0169DC9575674066676CFB0"> : tensor<2x3x3x3xi8>}> : () -> tensor<2x3x3x3xi8>
  %d = "tosa.const"() <{values = dense<"0xB4EB8902C44269DA1CF6BA66D3F8B6D4B100A9EA0E755A5C2E8210242A08E7078F7F89385EB09423555182568B96E8A4FEF23A0C9FC5"> : tensor<3x3x3x2xi8>}> : () -> tensor<3x3x3x2xi8>
  %k = "tosa.const"() <{values = dense<"0xAFD7608437816BDD0A7309CB4A1252E4DA70E6720FCAA4DA1E98406C189C2427"> : tensor<2x2x2x2x2xi8>}> : () -> tensor<2x2x2x2x2xi8>
  %zx = "tosa.const"() <{values = dense<7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zw = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bias = "tosa.const"() <{values = dense<[100, -2000]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %one = "tosa.const"() <{values = dense<5> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.conv2d %x, %w, %bias, %zx, %zw {acc_type = i32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 1>} : (tensor<1x5x5x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x2xi32>
  %1 = tosa.depthwise_conv2d %x, %d, %one, %zx, %zw {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xi8>, tensor<3x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x6xi32>
  %2 = tosa.conv3d %v, %k, %bias, %zx, %zw {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 1, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 2>} : (tensor<1x3x4x4x2xi8>, tensor<2x2x2x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x2x2xi32>
  %3 = tosa.transpose_conv2d %x, %w, %bias, %zx, %zw {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x7x2xi32>
  %4 = tosa.transpose_conv2d %x, %w, %bias, %zx, %zw {acc_type = i32, out_pad = array<i64: -1, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x5x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x10x11x2xi32>
  %5 = tosa.matmul %a, %b, %zx, %zw : (tensor<2x3x5xi8>, tensor<2x5x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3x4xi32>
  return %0, %1, %2, %3, %4, %5 : tensor<1x2x5x2xi32>, tensor<1x4x4x6xi32>, tensor<1x3x3x2x2xi32>, tensor<1x7x7x2xi32>, tensor<1x10x11x2xi32>, tensor<2x3x4xi32>
}

// -----

// Float contractions.
func.func @main(%x: tensor<1x5x5x3xf32>, %v: tensor<1x3x4x4x2xf32>, %a: tensor<2x3x5xf32>, %b: tensor<2x5x4xf32>, %w: tensor<2x3x3x3xf32>, %d: tensor<3x3x3x2xf32>, %k: tensor<2x2x2x2x2xf32>) -> (tensor<1x2x5x2xf32>, tensor<1x4x4x6xf32>, tensor<1x3x3x2x2xf32>, tensor<1x7x7x2xf32>, tensor<1x10x11x2xf32>, tensor<2x3x4xf32>) {
  %zx = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %zw = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %bias = "tosa.const"() <{values = dense<[100.0, -2000.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %one = "tosa.const"() <{values = dense<5.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %bias, %zx, %zw {acc_type = f32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 1>} : (tensor<1x5x5x3xf32>, tensor<2x3x3x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x5x2xf32>
  %1 = tosa.depthwise_conv2d %x, %d, %one, %zx, %zw {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x6xf32>
  %2 = tosa.conv3d %v, %k, %bias, %zx, %zw {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 1, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 2>} : (tensor<1x3x4x4x2xf32>, tensor<2x2x2x2x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2x2xf32>
  %3 = tosa.transpose_conv2d %x, %w, %bias, %zx, %zw {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x3xf32>, tensor<2x3x3x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x7x7x2xf32>
  %4 = tosa.transpose_conv2d %x, %w, %bias, %zx, %zw {acc_type = f32, out_pad = array<i64: -1, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x5x3xf32>, tensor<2x3x3x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x10x11x2xf32>
  %5 = tosa.matmul %a, %b, %zx, %zw : (tensor<2x3x5xf32>, tensor<2x5x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x4xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<1x2x5x2xf32>, tensor<1x4x4x6xf32>, tensor<1x3x3x2x2xf32>, tensor<1x7x7x2xf32>, tensor<1x10x11x2xf32>, tensor<2x3x4xf32>
}

// -----

// A 16-bit convolution, with its 48-bit sum.
func.func @main(%x: tensor<1x4x4x6xi16>) -> (tensor<1x3x3x3xi16>) {
  %w = "tosa.const"() <{values = dense<"0x9E9851D5814204136FEB5713C166B13269DD63FC35C797FF08A6CD90095066A745ADDB6D8831C2B0F87821142B4456556D89AA82BCADAE3A9578FA4535A414D025C24B40AE3AC127"> : tensor<3x2x2x6xi8>}> : () -> tensor<3x2x2x6xi8>
  %bias = "tosa.const"() <{values = dense<[100000, -7, -3000000]> : tensor<3xi48>}> : () -> tensor<3xi48>
  %z8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z16 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %z48 = "tosa.const"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>
  %m = "tosa.const"() <{values = dense<[23170, 16384, 32767]> : tensor<3xi16>}> : () -> tensor<3xi16>
  %s = "tosa.const"() <{values = dense<[24, 23, 25]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %sum = tosa.conv2d %x, %w, %bias, %z16, %z8 {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x6xi16>, tensor<3x2x2x6xi8>, tensor<3xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x3x3x3xi48>
  %0 = tosa.rescale %sum, %m, %s, %z48, %z16 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = false} : (tensor<1x3x3x3xi48>, tensor<3xi16>, tensor<3xi8>, tensor<1xi48>, tensor<1xi16>) -> tensor<1x3x3x3xi16>
  return %0 : tensor<1x3x3x3xi16>
}

// -----

// Fourier transforms.
func.func @main(%a: tensor<1x4x4xf32>, %b: tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<1x4x3xf32>) {
  %0:2 = tosa.fft2d %a, %b {inverse = false} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  %1:2 = tosa.rfft2d %a : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  return %0#0, %0#1, %1#0, %1#1 : tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<1x4x3xf32>
}
