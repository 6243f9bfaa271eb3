"""Kernels as people write them give the values of plain loops, in few instructions."""

from collections.abc import Sequence

import numpy as np
import pytest
from numpy.typing import DTypeLike

import rvp
from rvp.models.network import Network
from test_spellings import constant, function, tensor, zeros

RANDOM = np.random.default_rng(1)


def weights(shape: Sequence[int], dtype: DTypeLike = np.int8) -> str:
    return constant("w", RANDOM.integers(-128, 128, shape).astype(dtype))


def summed(
    op: str,
    inputs: list[str],
    result: str,
    operands: str | None = None,
    types: list[str] | None = None,
    before: str = "",
) -> str:
    """`op` accumulates into zeros. Its operands are the inputs, unless they are given."""
    operands = operands or ", ".join(f"%x{index}" for index in range(len(inputs)))
    body = f"""{before}
        {zeros(result)}
        %y = {op} ins({operands} : {", ".join(types or inputs)})
            outs(%init : {result}) -> {result}"""
    return function(inputs, result, body)


def filtered(
    op: str, x: Sequence[int], w: Sequence[int], y: Sequence[int], element: str = "i8"
) -> str:
    x, dtype = tensor(x, element), f"int{element[1:]}"
    types = [x, tensor(w, element)]
    return summed(op, [x], tensor(y, "i32"), "%x0, %w", types, weights(w, dtype))


def generic(
    inputs: list[str], result: str, loops: str, maps: list[str], body: str, start: int = 0
) -> str:
    """Loops that the last of `maps` lacks are reductions."""
    element = result[:-1].split("x")[-1].removeprefix("tensor<")
    kinds = ['"parallel"' if loop in maps[-1] else '"reduction"' for loop in loops.split(", ")]
    arguments = [f"%a{i}: {kind[:-1].split('x')[-1]}" for i, kind in enumerate(inputs)]
    text = f"""%init = arith.constant dense<{start}> : {result}
        %y = linalg.generic {{iterator_types = [{", ".join(kinds)}],
            indexing_maps = [{", ".join(f"affine_map<({loops}) -> ({m})>" for m in maps)}]}}
            ins({", ".join(f"%x{i}" for i in range(len(inputs)))} : {", ".join(inputs)})
            outs(%init : {result}) {{
        ^bb0({", ".join(arguments)}, %o: {element}):
          {body}
          linalg.yield %r : {element}
        }} -> {result}"""
    return function(inputs, result, text)


def pool(
    op: str,
    x: Sequence[int],
    window: Sequence[int],
    y: Sequence[int],
    stride: int,
    element: str = "i8",
) -> str:
    x, y = tensor(x, element), tensor(y, element)
    body = f"""%window = tensor.empty() : {tensor(window, element)}
        %init = arith.constant dense<-100> : {y}
        %y = linalg.{op} {{strides = dense<{stride}> : tensor<2xi64>}}
            ins(%x0, %window : {x}, {tensor(window, element)}) outs(%init : {y}) -> {y}"""
    return function([x], y, body)


def sad(bits: int) -> str:
    return f"""%p = arith.extui %a0 : i8 to i{bits}
        %q = arith.extui %a1 : i8 to i{bits}
        %d = arith.subi %p, %q : i{bits}
        %m = math.absi %d : i{bits}
        %r = arith.addi %o, %m : i{bits}"""


DOT = """%p = arith.extsi %a0 : i16 to i32
    %q = arith.extsi %a1 : i16 to i32
    %m = arith.muli %p, %q : i32
    %r = arith.addi %o, %m : i32"""
AVERAGE = """%p = arith.extui %a0 : i8 to i16
    %q = arith.extui %a1 : i8 to i16
    %s = arith.addi %p, %q : i16
    %one = arith.constant 1 : i16
    %h = arith.shrui %s, %one : i16
    %r = arith.trunci %h : i16 to i8"""
ZERO_POINTS = """%i = arith.constant 0 : index
    %j = arith.constant 1 : index
    %p8 = tensor.extract %x1[%i] : tensor<2xi8>
    %q8 = tensor.extract %x1[%j] : tensor<2xi8>
    %p = arith.extsi %p8 : i8 to i32
    %q = arith.extsi %q8 : i8 to i32
    """
WIDENED_AND_PADDED = """%wide = arith.extui %x0 : tensor<1x8x8x8xi8> to tensor<1x8x8x8xi32>
    %point = arith.constant dense<120> : tensor<1x8x8x8xi32>
    %centred = arith.subi %wide, %point : tensor<1x8x8x8xi32>
    %nothing = arith.constant 0 : i32
    %padded = tensor.pad %centred low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%n: index, %h: index, %v: index, %c: index):
      tensor.yield %nothing : i32
    } : tensor<1x8x8x8xi32> to tensor<1x10x10x8xi32>
    """
ON_TENSORS = """%p = arith.ext{0}i %x0 : tensor<16x32xi8> to tensor<16x32xi32>
    %q = arith.ext{0}i %x1 : tensor<16x32xi8> to tensor<16x32xi32>
    {1} : tensor<16x32xi32>
    %init = arith.constant dense<0> : tensor<i32>
    %y = linalg.reduce {{ arith.addi }} ins(%t : tensor<16x32xi32>) outs(%init : tensor<i32>)
        dimensions = [0, 1]"""
BYTES, SUMS = "tensor<16x32xi8>", "tensor<16x16xi32>"

# Each model, and the most instructions that it may take.
MODELS = {
    "both widened": (
        summed(
            "linalg.matmul",
            [BYTES, "tensor<32x16xi8>"],
            SUMS,
            "%p, %q",
            ["tensor<16x32xi16>", "tensor<32x16xi16>"],
            """%p = arith.extui %x0 : tensor<16x32xi8> to tensor<16x32xi16>
            %q = arith.extsi %x1 : tensor<32x16xi8> to tensor<32x16xi16>""",
        ),
        6000,
    ),
    "widened and padded": (
        summed(
            "linalg.conv_2d_nhwc_fhwc",
            ["tensor<1x8x8x8xi8>"],
            "tensor<1x8x8x8xi32>",
            "%padded, %w",
            ["tensor<1x10x10x8xi32>", "tensor<8x3x3x8xi32>"],
            WIDENED_AND_PADDED + weights((8, 3, 3, 8), np.int32),
        ),
        18000,
    ),
    "two run-time zero points": (
        summed(
            "linalg.quantized_matmul",
            [BYTES, "tensor<2xi8>"],
            SUMS,
            "%x0, %w, %p, %q",
            [BYTES, "tensor<32x16xi8>", "i32", "i32"],
            ZERO_POINTS + weights((32, 16)),
        ),
        6500,
    ),
    "run-time zero points of a convolution": (
        summed(
            "linalg.conv_2d_nhwc_hwcf_q",
            ["tensor<1x10x10x8xi8>", "tensor<2xi8>"],
            "tensor<1x8x8x8xi32>",
            "%x0, %w, %p, %q",
            ["tensor<1x10x10x8xi8>", "tensor<3x3x8x8xi8>", "i32", "i32"],
            ZERO_POINTS + weights((3, 3, 8, 8)),
        ),
        23000,
    ),
    "mmt4d of two inputs": (
        summed("linalg.mmt4d", ["tensor<4x8x4x4xi8>"] * 2, "tensor<4x4x4x4xi32>"),
        6500,
    ),
    "batch_mmt4d": (
        filtered("linalg.batch_mmt4d", (2, 2, 16, 8, 2), (2, 2, 16, 8, 2), (2, 2, 2, 8, 8)),
        12000,
    ),
    "three axes, three channels": (
        filtered("linalg.conv_3d_ndhwc_dhwcf", (1, 5, 8, 8, 3), (3, 3, 3, 3, 8), (1, 3, 6, 6, 8)),
        42000,
    ),
    "three axes, channels first": (
        filtered("linalg.conv_3d_ncdhw_fcdhw", (1, 4, 5, 8, 8), (8, 4, 3, 3, 3), (1, 8, 3, 6, 6)),
        45000,
    ),
    "three axes, two inputs": (
        summed(
            "linalg.conv_3d_ndhwc_dhwcf",
            ["tensor<1x5x8x8x4xi8>", "tensor<3x3x3x4x8xi8>"],
            "tensor<1x3x6x6x8xi32>",
        ),
        45000,
    ),
    "three axes, depthwise": (
        filtered(
            "linalg.depthwise_conv_3d_ndhwc_dhwc", (1, 5, 8, 8, 4), (3, 3, 3, 4), (1, 3, 6, 6, 4)
        ),
        20000,
    ),
    "halfword filter": (filtered("linalg.conv_1d", (287,), (32,), (256,), "i16"), 8500),
    "halfword dots by row": (
        generic(["tensor<8x64xi16>"] * 2, "tensor<8xi32>", "i, j", ["i, j", "i, j", "i"], DOT, 5),
        1600,
    ),
    "odd halfword dot": (summed("linalg.dot", ["tensor<333xi16>"] * 2, "tensor<i32>"), 1000),
    "dot on tensors": (
        function([BYTES] * 2, "tensor<i32>", ON_TENSORS.format("s", "%t = arith.muli %p, %q")),
        500,
    ),
    "differences on tensors": (
        function(
            [BYTES] * 2,
            "tensor<i32>",
            ON_TENSORS.format("u", "%d = arith.subi %p, %q : tensor<16x32xi32>\n%t = math.absi %d"),
        ),
        500,
    ),
    "differences by odd rows": (
        generic(["tensor<12x45xi8>"] * 2, "tensor<12xi32>", "i, j", ["i, j", "i, j", "i"], sad(32)),
        1100,
    ),
    "differences in halfwords": (
        generic([BYTES] * 2, "tensor<16xi16>", "i, j", ["i, j", "i, j", "i"], sad(16)),
        600,
    ),
    "block search": (
        generic(
            ["tensor<15x16xi8>", "tensor<8x8xi8>"],
            "tensor<8x8xi32>",
            "y, x, i, j",
            ["y + i, x + j", "i, j", "y, x"],
            sad(32),
        ),
        9000,
    ),
    "neighbours": (
        generic(
            ["tensor<8x64xi8>"] * 2,
            "tensor<8x61xi8>",
            "i, j",
            ["i, j + 1", "i, j + 2", "i, j"],
            AVERAGE,
        ),
        2200,
    ),
    "every second pixel": (
        generic(
            ["tensor<8x64xi8>"] * 2,
            "tensor<8x32xi8>",
            "i, j",
            ["i, 2 * j", "i, 2 * j + 1", "i, j"],
            AVERAGE,
        ),
        1100,
    ),
    "overlapping pool": (pool("pooling_nchw_max", (1, 4, 17, 20), (3, 3), (1, 4, 8, 9), 2), 4000),
    "dilation": (pool("pooling_nchw_max", (1, 2, 18, 18), (3, 3), (1, 2, 16, 16), 1), 6000),
    "halfword pool": (
        pool("pooling_nchw_max", (1, 4, 16, 16), (2, 2), (1, 4, 8, 8), 2, "i16"),
        2200,
    ),
    "sum pool": (
        summed(
            "linalg.pooling_nchw_sum {strides = dense<2> : tensor<2xi64>}",
            ["tensor<1x4x16x16xi8>"],
            "tensor<1x4x8x8xi32>",
            "%x0, %window",
            ["tensor<1x4x16x16xi8>", "tensor<2x2xi8>"],
            "%window = tensor.empty() : tensor<2x2xi8>",
        ),
        1800,
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_kernel(name: str) -> None:
    model, most = MODELS[name]
    plain = rvp.compile(model.encode(), optimize="none")
    inputs = plain.random_inputs()
    expected = plain.run(*inputs).outputs
    for march in ("rv32imc_p0p9", "rv64imc_p0p20"):
        result = rvp.compile(model.encode(), march=march, flags=["--verify-each"]).run(*inputs)
        np.testing.assert_equal(result.outputs, expected)
        assert result.profile["total"]["instructions"] <= most, march


@pytest.mark.parametrize("march", ["rv32imc_p0p9", "rv32imc_p0p20"])
def test_one_step_of_a_depthwise_filter_takes_two_taps_a_dot(march: str) -> None:
    model = filtered("linalg.depthwise_conv_1d_nwc_wc", (1, 21, 64), (21, 64), (1, 1, 64)).encode()
    plain = rvp.compile(model, optimize="none")
    inputs = plain.random_inputs()
    result = rvp.compile(model, march=march).run(*inputs)
    np.testing.assert_equal(result.outputs, plain.run(*inputs).outputs)
    assert result.profile["total"]["instructions"] < 2 * 21 * 64


@pytest.mark.parametrize("march", ["rv32imc_p0p9", "rv64imc_p0p20"])
@pytest.mark.parametrize("shape", [(2, 5, 13), (3, 7, 6), (4, 4, 8), (6, 3, 7)])
def test_a_broadcast_add_is_no_slower_packed(shape: tuple[int, int, int], march: str) -> None:
    net = Network(0)
    rows, _, channels = shape
    model = net.finish(net.add(net.input(1, *shape), net.input(1, rows, 1, channels), "RELU6"))
    packed, scalar = (rvp.compile(model, march=march, simd=simd) for simd in ("packed", "scalar"))
    inputs = packed.random_inputs()
    fast, slow = packed.run(*inputs), scalar.run(*inputs)
    np.testing.assert_equal(fast.outputs, slow.outputs)
    assert fast.profile["total"]["instructions"] <= slow.profile["total"]["instructions"]
