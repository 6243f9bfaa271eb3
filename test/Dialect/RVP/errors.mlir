// RUN: rvp-opt %s --split-input-file --verify-diagnostics

func.func @narrow_dot(%acc: vector<2xi32>, %a: vector<4xi8>) {
  // expected-error @below {{'vector<4xi8>' is not as wide as 'vector<2xi32>'}}
  %0 = rvp.dot %acc, %a, %a : vector<4xi8>, vector<2xi32>
  return
}

// -----

func.func @unsigned_halfwords(%acc: vector<1xi32>, %a: vector<2xi16>) {
  // expected-error @below {{takes only bytes as unsigned, but got 'vector<2xi16>'}}
  %0 = rvp.dot %acc, %a, %a {lhsUnsigned} : vector<2xi16>, vector<1xi32>
  return
}

// -----

func.func @three_bytes(%a: vector<3xi8>) {
  // expected-error @below {{must be 32- or 64-bit}}
  %0 = rvp.add %a, %a : vector<3xi8>
  return
}

// -----

func.func @wide_halves(%a: vector<4xi8>) {
  // expected-error @below {{of which two fit in 'vector<4xi8>', but got 32}}
  %0 = rvp.combine 32, %a[0], %a[1] : vector<4xi8>
  return
}

// -----

func.func @weights(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{needs weights of the shape [G, O, KY, KX, C], but got 'tensor<2x8xi8>'}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<2x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<2xi32>
  return
}

// -----

func.func @bias(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{needs one integer for each of its 2 channels}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<3xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<2xi32>
  return
}

// -----

func.func @map(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{needs the input map to take 5 coordinates}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (g, c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<2xi32>
  return
}

// -----

func.func @yield(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{needs an epilogue that yields 'i32'}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    %byte = arith.trunci %acc : i32 to i8
    rvp.yield %byte : i8
  } -> tensor<2xi32>
  return
}

// -----

// expected-error @below {{rv32imc_p0p7}}
module attributes {rvp.target = {march = "rv32imc_p0p7"}} {
}

// -----

func.func @outside(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{reaches outside its input, 'tensor<8xi8>', to index 8}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c + 1)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<1> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = []} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<2xi32>
  return
}

// -----

func.func @plan(%x: tensor<8xi8>, %e: tensor<2xi32>) {
  // expected-error @below {{has 1 groups of 2 channels of depth 8, which do not fit}}
  %r = rvp.conv %x : tensor<8xi8> into %e : tensor<2xi32> {
    sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
    strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, padding = array<i64: 0, 0>,
    inputMap = affine_map<(n, y, x, g, c) -> (c)>, outputMap = affine_map<(n, y, x, g, o) -> (o)>,
    weights = dense<1> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
    parameters = [], plan = #rvp.tile_plan<channels = 3>} epilogue {
  ^bb0(%acc: i32):
    rvp.yield %acc : i32
  } -> tensor<2xi32>
  return
}

// -----

// expected-error @below {{duplicate or unknown struct parameter name: chanels}}
#misspelt = #rvp.tile_plan<chanels = 2>

// -----

// expected-error @below {{a tile of 1x1 cannot hold a block of 2x1}}
#small = #rvp.tile_plan<block_rows = 2>

// -----

// expected-error @below {{a state has an initial value, and nothing else does}}
#state = #rvp.port<role = state>

// -----

// expected-error @below {{the rvp dialect has no attribute "rvp.kernal"}}
func.func private @misspelt() attributes {rvp.kernal}

// -----

func.func @carries_too_little(%p: !rvp.ptr, %x: i32) {
  // expected-error @below {{needs a body that yields the types that it carries}}
  %r:2 = rvp.loop 2 over %p by [4] carry %x : i32 {
  ^bb0(%at: !rvp.ptr, %y: i32):
    rvp.yield
  } -> !rvp.ptr, i32
  return
}

// -----

func.func @no_kernel(%x: memref<4xi8>) {
  // expected-error @below {{needs 2 offsets, and @absent to be a function of as many pointers}}
  rvp.launch @absent reads %x : memref<4xi8> writes %x : memref<4xi8> at [0, 0]
  return
}
