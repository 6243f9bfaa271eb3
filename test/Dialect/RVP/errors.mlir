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
