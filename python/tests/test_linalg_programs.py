"""Programs at the edges of what bufferization and the last lowering take, run against NumPy."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rvp

Compile = Callable[..., rvp.Program]
X = np.arange(12, dtype=np.int32).reshape(3, 4) * 7 - 30


@pytest.fixture(params=["rv32imc_p0p9", "rv64imafdc_p0p20"])
def build(request: pytest.FixtureRequest, tmp_path: Path) -> Compile:
    def compile_text(text: str, *flags: str) -> rvp.Program:
        (tmp_path / "model.mlir").write_text(text)
        return rvp.compile(tmp_path / "model.mlir", march=request.param, flags=list(flags))

    return compile_text


def check(program: rvp.Program, inputs: list[Any], expected: list[Any]) -> None:
    for got, want in zip(program.run(*inputs).outputs, expected, strict=True):
        assert_array_equal(got, want)


def test_outputs_that_nothing_computes(build: Compile) -> None:
    text = """
    !t = tensor<3x4xi32>
    func.func @main(%unused: !t, %x: !t) -> (!t, !t, !t, tensor<2xi8>, tensor<3xi16>) {
      %twice = arith.addi %x, %x : !t
      %list = arith.constant dense<[1, -2]> : tensor<2xi8>
      %splat = arith.constant dense<-9> : tensor<3xi16>
      return %x, %twice, %twice, %list, %splat : !t, !t, !t, tensor<2xi8>, tensor<3xi16>
    }"""
    check(build(text), [-X, X], [X, 2 * X, 2 * X, [1, -2], [-9] * 3])


def test_a_slice_with_a_stride_of_zero_keeps_the_last_element(build: Compile) -> None:
    text = """
    func.func @main(%part: tensor<3x8xi16>, %whole: tensor<3x8xi16>) -> tensor<3x8xi16> {
      %sum = arith.addi %part, %part : tensor<3x8xi16>
      %r = tensor.insert_slice %sum into %whole[0, 2] [3, 8] [1, 0]
          : tensor<3x8xi16> into tensor<3x8xi16>
      return %r : tensor<3x8xi16>
    }"""
    part = np.arange(24, dtype=np.int16).reshape(3, 8)
    expected = -part
    expected[:, 2] = 2 * part[:, 7]
    check(build(text), [part, -part], [expected])


def test_scalars_that_cross_layers(build: Compile) -> None:
    text = """
    func.func @main(%x: tensor<3x4xi32>, %at: tensor<i64>, %wide: tensor<2xi64>, %on: tensor<i1>)
        -> (tensor<2xi32>, tensor<2xi64>, tensor<4xi32>, tensor<3x4xi1>, tensor<3x4xi32>) {
      %one = arith.constant 1 : index
      %number = tensor.extract %at[] : tensor<i64>
      %row = arith.index_cast %number : i64 to index
      %flag = tensor.extract %on[] : tensor<i1>
      %a = tensor.extract %x[%row, %one] : tensor<3x4xi32>
      %square = arith.muli %x, %x : tensor<3x4xi32>
      %b = tensor.extract %square[%one, %row] : tensor<3x4xi32>
      %sum = arith.addi %a, %b : i32
      %pair = tensor.from_elements %sum, %a : tensor<2xi32>
      %step = arith.constant dense<[-5, 140737488355327]> : tensor<2xi64>
      %moved = arith.addi %wide, %step : tensor<2xi64>
      %slice = tensor.extract_slice %square[%row, 0] [1, 4] [1, 1]
          : tensor<3x4xi32> to tensor<4xi32>
      %zero = arith.constant dense<0> : tensor<3x4xi32>
      %negative = arith.cmpi slt, %x, %zero : tensor<3x4xi32>
      %either = arith.select %flag, %square, %x : tensor<3x4xi32>
      return %pair, %moved, %slice, %negative, %either
          : tensor<2xi32>, tensor<2xi64>, tensor<4xi32>, tensor<3x4xi1>, tensor<3x4xi32>
    }"""
    program, square = build(text), X * X
    for row, flag in [(2, True), (0, False)]:
        a, b = X[row, 1], square[1, row]
        check(
            program,
            [X, np.int64(row), np.array([-(2**40), 1]), np.bool_(flag)],
            [[a + b, a], [-(2**40) - 5, 2**47], square[row], X < 0, square if flag else X],
        )


def test_loops_that_carry_tensors(build: Compile) -> None:
    text = """
    !t = tensor<3x4xi32>
    func.func @main(%x: !t) -> (!t, !t, !t, !t) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %ones = arith.constant dense<1> : !t
      %fib:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %ones) -> (!t, !t) {
        %sum = arith.addi %a, %b : !t
        scf.yield %sum, %a : !t, !t
      }
      %rows = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %x) -> !t {
        %row = tensor.extract_slice %all[%i, 0] [1, 4] [1, 1] : !t to tensor<4xi32>
        %square = arith.muli %row, %row : tensor<4xi32>
        %next = tensor.insert_slice %square into %all[%i, 0] [1, 4] [1, 1] : tensor<4xi32> into !t
        scf.yield %next : !t
      }
      %limit = arith.constant 100 : i32
      %doubled = scf.while (%y = %x) : (!t) -> !t {
        %probe = tensor.extract %y[%c1, %c1] : !t
        %small = arith.cmpi slt, %probe, %limit : i32
        scf.condition(%small) %y : !t
      } do {
      ^bb0(%y: !t):
        %twice = arith.addi %y, %y : !t
        scf.yield %twice : !t
      }
      return %fib#0, %fib#1, %rows, %doubled : !t, !t, !t, !t
    }"""
    check(build(text), [X], [3 * X + 2, 2 * X + 1, X * X, 32 * X])


def test_tiles_that_the_model_spells_out(build: Compile) -> None:
    text = """
    !t = tensor<12xi32>
    func.func @main(%x: !t) -> !t {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c12 = arith.constant 12 : index
      %empty = tensor.empty() : !t
      %cubes = scf.for %i = %c0 to %c12 step %c4 iter_args(%all = %empty) -> !t {
        %in = tensor.extract_slice %x[%i] [4] [1] : !t to tensor<4xi32>
        %out = tensor.extract_slice %all[%i] [4] [1] : !t to tensor<4xi32>
        %tile = linalg.map ins(%in : tensor<4xi32>) outs(%out : tensor<4xi32>) (%a: i32, %b: i32) {
          %three = arith.constant 3 : i32
          %cube = math.ipowi %a, %three : i32
          linalg.yield %cube : i32
        }
        %next = tensor.insert_slice %tile into %all[%i] [4] [1] : tensor<4xi32> into !t
        scf.yield %next : !t
      }
      return %cubes : !t
    }"""
    check(build(text), [X.ravel()], [X.ravel() ** 3])


def test_pack_generate_and_computed_padding(build: Compile) -> None:
    text = """
    !t = tensor<3x4xi32>
    func.func @main(%x: !t) -> (tensor<2x4x2xi32>, !t, tensor<5xi32>, tensor<3x6xi32>) {
      %nine = arith.constant 9 : i32
      %tiles = tensor.empty() : tensor<2x4x2xi32>
      %packed = linalg.pack %x padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [2]
          into %tiles : !t -> tensor<2x4x2xi32>
      %twice = arith.addi %packed, %packed : tensor<2x4x2xi32>
      %plain = tensor.empty() : !t
      %unpacked = linalg.unpack %twice inner_dims_pos = [0] inner_tiles = [2]
          into %plain : tensor<2x4x2xi32> -> !t
      %ramp = tensor.generate {
      ^bb0(%i: index):
        %value = arith.index_cast %i : index to i32
        tensor.yield %value : i32
      } : tensor<5xi32>
      %padded = tensor.pad %x low[0, 1] high[0, 1] {
      ^bb0(%i: index, %j: index):
        %value = arith.index_cast %i : index to i32
        tensor.yield %value : i32
      } : !t to tensor<3x6xi32>
      return %packed, %unpacked, %ramp, %padded
          : tensor<2x4x2xi32>, !t, tensor<5xi32>, tensor<3x6xi32>
    }"""
    packed = np.vstack([X, [9] * 4]).reshape(2, 2, 4).transpose(0, 2, 1)
    side = np.arange(3).reshape(3, 1)
    check(build(text), [X], [packed, 2 * X, np.arange(5), np.hstack([side, X, side])])


def test_states_that_swap_and_shift(build: Compile) -> None:
    text = """
    !t = tensor<3xi8>
    ml_program.global private mutable @a(dense<[1, 2, 3]> : !t) : !t
    ml_program.global private mutable @b(dense<7> : !t) : !t
    func.func @main(%x: tensor<1xi8>) -> (!t, !t) {
      %a = ml_program.global_load @a : !t
      %b = ml_program.global_load @b : !t
      %old = tensor.extract_slice %b[1] [2] [1] : !t to tensor<2xi8>
      %new = tensor.concat dim(0) %old, %x : (tensor<2xi8>, tensor<1xi8>) -> !t
      ml_program.global_store @a = %new : !t
      ml_program.global_store @b = %a : !t
      %sum = arith.addi %a, %b : !t
      return %a, %sum : !t, !t
    }"""
    a = np.array([[1, 2, 3], [7, 7, 10], [2, 3, 20]])
    b = np.array([[7, 7, 7], [1, 2, 3], [7, 7, 10]])
    check(build(text), [np.int8([[10], [20], [30]])], [a, a + b])


def test_a_float_sum_keeps_its_order(build: Compile) -> None:
    text = """
    func.func @main(%a: tensor<5x67xf32>, %b: tensor<67x11xf32>) -> tensor<5x11xf32> {
      %zero = arith.constant dense<0.0> : tensor<5x11xf32>
      %c = linalg.matmul ins(%a, %b : tensor<5x67xf32>, tensor<67x11xf32>)
          outs(%zero : tensor<5x11xf32>) -> tensor<5x11xf32>
      return %c : tensor<5x11xf32>
    }"""
    random = np.random.default_rng(0)
    a, b = (random.standard_normal(shape, np.float32) for shape in [(5, 67), (67, 11)])
    check(build(text), [a, b], [sum(np.outer(a[:, k], b[k]) for k in range(67))])


def apply_each(ops: list[str], element: str, operands: str = "%x") -> str:
    lines = [f"%r{i} = {op} {operands} : !t" for i, op in enumerate(ops)]
    types = ", ".join(["!t"] * len(ops))
    return f"""!t = tensor<16x{element}>
    func.func @main(%x: !t, %y: !t) -> ({types}) {{
      {chr(10).join(lines)}
      return {", ".join(f"%r{i}" for i in range(len(ops)))} : {types}
    }}"""


EDGES = [0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 3, -7.25, 8388609, 1e30, 1e-40]
EDGES += [math.inf, -math.inf, math.nan]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bits", [16, 32, 64])
def test_exact_float_functions(build: Compile, bits: int) -> None:
    x = np.array(EDGES).astype(f"float{bits}")
    y = np.roll(x, 5)
    unary = {"math.floor": np.floor, "math.ceil": np.ceil, "math.trunc": np.trunc}
    unary |= {"math.roundeven": np.rint, "math.sqrt": np.sqrt, "math.absf": np.abs}
    check(build(apply_each(list(unary), f"f{bits}")), [x, y], [f(x) for f in unary.values()])
    binary = {"arith.remf": np.fmod, "arith.maximumf": np.maximum, "arith.minimumf": np.minimum}
    binary |= {"arith.maxnumf": np.fmax, "arith.divf": np.divide, "math.copysign": np.copysign}
    program = build(apply_each(list(binary), f"f{bits}", "%x, %y"))
    check(program, [x, y], [f(x, y) for f in binary.values()])


@pytest.mark.parametrize(("bits", "tolerance"), [(16, 1e-3), (32, 1e-6), (64, 1e-14)])
def test_transcendental_functions(build: Compile, bits: int, tolerance: float) -> None:
    x = np.geomspace(0.01, 9, 16).astype(f"float{bits}")
    names = ["exp", "expm1", "exp2", "log", "log1p", "log2", "log10", "tanh", "erf", "sin", "cos"]
    names += ["atan", "cbrt", "cosh"]
    outputs = build(apply_each([f"math.{name}" for name in names], f"f{bits}")).run(x, x).outputs
    for name, got in zip(names, outputs, strict=True):
        want = [getattr(math, name)(value) for value in x.tolist()]
        assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_powers_of_any_sign(build: Compile) -> None:
    x = np.float32([2, 2, -2, -2, -2, 0, 0, 0, 1, -1, 5, 0.5, 9, -3, 100, 7])
    y = np.float32([3, -1.5, 3, 2, 0.5, 0, 2, -1, 99, 7, 0, 10, 0.5, -3, 1.25, 1])
    (got,) = build(apply_each(["math.powf"], "f32", "%x, %y")).run(x, y).outputs
    assert_allclose(got, np.power(x, y), rtol=2e-6)


def test_functions_at_the_ends_of_their_range(build: Compile) -> None:
    x = np.float32([1e-40, 1e-30, 1e-8, 1e-3, 1e5, 1e9, 1e20, 3e38] * 2)
    names = ["sin", "cos", "tan", "asinh", "log", "tanh", "atan"]
    outputs = build(apply_each([f"math.{name}" for name in names], "f32")).run(x, x).outputs
    for name, got in zip(names, outputs, strict=True):
        want = [getattr(math, name)(value) for value in x.tolist()]
        assert_allclose(got, want, rtol=1e-6, err_msg=name)


def test_indices_out_of_range_are_clamped(build: Compile) -> None:
    text = """
    func.func @main(%x: tensor<3x4xi32>, %at: i64) -> (tensor<2xi32>, tensor<3x4xi32>) {
      %i = arith.index_cast %at : i64 to index
      %pair = tensor.extract_slice %x[%i, %i] [1, 2] [1, 1] : tensor<3x4xi32> to tensor<2xi32>
      %mark = arith.constant 99 : i32
      %marked = tensor.insert %mark into %x[%i, %i] : tensor<3x4xi32>
      return %pair, %marked : tensor<2xi32>, tensor<3x4xi32>
    }"""
    program = build(text)
    for at, pair, corner in [(-5, X[0, :2], X[0, 0]), (2**32, X[2, 2:], X[2, 3])]:
        check(program, [X, np.int64(at)], [pair, np.where(corner == X, 99, X)])


def test_an_arena_out_of_reach_is_refused(build: Compile) -> None:
    text = """!t = tensor<1000000000xi8>
    func.func @main(%x: !t, %y: !t) -> (!t, !t) { return %y, %x : !t, !t }"""
    with pytest.raises(rvp.Error, match=r"the arena needs \d+ bytes, over the limit of 1610612736"):
        build(text)


def test_tosa_resize_from_a_negative_offset(build: Compile) -> None:
    text = """
    func.func @main(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32> {
      %scale = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>}
          : () -> !tosa.shape<4>
      %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
      %border = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
      %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
          : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>)
          -> tensor<1x1x4x1xi32>
      return %y : tensor<1x1x4x1xi32>
    }"""
    [got] = build(text).run(np.int8([10, 50]).reshape(1, 1, 2, 1)).outputs
    assert got.ravel().tolist() == [40, 80, 160, 200]


def test_tosa_maxima_keep_infinities(build: Compile) -> None:
    text = """
    func.func @main(%x: tensor<2x2xf32>) -> tensor<2x1xf32> {
      %y = tosa.reduce_max %x {axis = 1 : i32} : (tensor<2x2xf32>) -> tensor<2x1xf32>
      return %y : tensor<2x1xf32>
    }"""
    check(build(text), [np.float32([[-np.inf] * 2, [np.inf, 1]])], [[[-np.inf], [np.inf]]])
