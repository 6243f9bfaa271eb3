"""A kernel keeps its values and its speed through the passes of stock mlir-opt."""

import functools
import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest

import rvp
from rvp.tensors import Array

RANDOM = np.random.default_rng(0)
ANY = "!transform.any_op"


def tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def constant(name: str, values: Array) -> str:
    kind = tensor(values.shape, f"i{8 * values.itemsize}")
    return f'%{name} = arith.constant dense<"0x{values.tobytes().hex()}"> : {kind}'


def zeros(kind: str) -> str:
    return f"""%zero = arith.constant 0 : i32
        %empty = tensor.empty() : {kind}
        %init = linalg.fill ins(%zero : i32) outs(%empty : {kind}) -> {kind}"""


def function(inputs: list[str], result: str, body: str) -> str:
    arguments = ", ".join(f"%x{index}: {kind}" for index, kind in enumerate(inputs))
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"


def contraction(
    op: str, x: Sequence[int], w: Sequence[int], y: Sequence[int], rescaled: bool = False
) -> str:
    weights = RANDOM.integers(-128, 128, w).astype(np.int8)
    x, w, sums = tensor(x, "i8"), tensor(w, "i8"), tensor(y, "i32")
    body = f"""{constant("w", weights)}
        {zeros(sums)}
        %{"sums" if rescaled else "y"} = {op} ins(%x0, %w : {x}, {w}) outs(%init : {sums}) -> {sums}
        """
    if not rescaled:
        return function([x], sums, body)
    result = tensor(y, "i8")
    body += f"""%bytes = tensor.empty() : {result}
        %y = linalg.map ins(%sums : {sums}) outs(%bytes : {result}) (%s: i32, %o: i8) {{
          %n = arith.constant 9 : i32
          %v = arith.shrsi %s, %n : i32
          %b = arith.trunci %v : i32 to i8
          linalg.yield %b : i8
        }}"""
    return function([x], result, body)


def binary(op: str, shape: Sequence[int]) -> str:
    kind = tensor(shape, "i8")
    body = f"""%empty = tensor.empty() : {kind}
        %y = {op} ins(%x0, %x1 : {kind}, {kind}) outs(%empty : {kind}) -> {kind}"""
    return function([kind, kind], kind, body)


STRIDED = "linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}"
DEPTHWISE = "linalg.depthwise_conv_2d_nhwc_hwc"
KERNELS = {
    "matmul": contraction("linalg.matmul", (16, 32), (32, 24), (16, 24)),
    "dense": contraction("linalg.matmul", (16, 32), (32, 24), (16, 24), rescaled=True),
    "conv": contraction(STRIDED, (1, 13, 13, 4), (3, 3, 4, 8), (1, 6, 6, 8)),
    "nchw": contraction("linalg.conv_2d_nchw_fchw", (1, 4, 8, 8), (8, 4, 3, 3), (1, 8, 6, 6)),
    "depthwise": contraction(DEPTHWISE, (1, 10, 10, 8), (3, 3, 8), (1, 8, 8, 8)),
    "fir": contraction("linalg.conv_1d", (79,), (16,), (64,)),
    "max": binary("linalg.max", (12, 40)),
}


def match(name: str) -> str:
    return f'%op = transform.structured.match ops{{["{name}"]}} in %root : ({ANY}) -> {ANY}\n'


def tile(sizes: list[int], source: str = "op", result: str = "tiled") -> str:
    loops = sum(size != 0 for size in sizes)
    return f"""%{result}, %{result}_loops:{loops} = transform.structured.tile_using_for %{source}
        tile_sizes {sizes} : ({ANY}) -> ({", ".join([ANY] * (loops + 1))})\n"""


def forall(how: str) -> str:
    return f"""%tiled, %loop = transform.structured.tile_using_forall %op {how}
        : ({ANY}) -> ({ANY}, {ANY})\n"""


def fuse(sizes: list[int]) -> str:
    loops = sum(size != 0 for size in sizes)
    return f"""%tiled, %loops:{loops} = transform.structured.fuse %op tile_sizes {sizes}
        : ({ANY}) -> ({", ".join([ANY] * (loops + 1))})\n"""


def vectorize(options: str = "") -> str:
    return f"""%f = transform.structured.match ops{{["func.func"]}} in %root : ({ANY}) -> {ANY}
        %v = transform.structured.vectorize_children_and_apply_patterns %f {options}
        : ({ANY}) -> {ANY}\n"""


def masked(sizes: list[int]) -> str:
    return f"transform.structured.vectorize %tiled vector_sizes {sizes} : {ANY}\n"


def lower_contractions(strategy: str) -> str:
    return f"""transform.apply_patterns to %v {{
        transform.apply_patterns.vector.lower_contraction lowering_strategy = "{strategy}"
        }} : {ANY}\n"""


MATMUL, CONV, MAX = match("linalg.matmul"), match("linalg.conv_2d_nhwc_hwcf"), match("linalg.max")
IMG2COL = f"""%columns, %product = transform.structured.convert_conv2d_to_img2col %op
    : ({ANY}) -> ({ANY}, {ANY})\n"""
PACK = f"%p = transform.structured.pack %op packed_sizes = [4, 8, 4] : ({ANY}) -> {ANY}\n"
PAD = f"""%padded, %pads, %copy = transform.structured.pad %tiled
    {{padding_values = [0 : i8, 0 : i8, 0 : i32], padding_dimensions = [0, 1, 2]}}
    : ({ANY}) -> ({ANY}, {ANY}, {ANY})\n"""
PARTS = f"%r:4 = transform.structured.{{}} : ({ANY}) -> ({', '.join([ANY] * 4)})\n"
DECOMPOSE = f"%rows = transform.structured.decompose %tiled : ({ANY}) -> {ANY}\n"
BUFFERIZE = ["--one-shot-bufferize=bufferize-function-boundaries", "--canonicalize", "--cse"]
LOOPS = [*BUFFERIZE, "--convert-linalg-to-loops"]
AFFINE = [*BUFFERIZE, "--convert-linalg-to-affine-loops"]
OUT_PARAMS = [
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=modify-public-functions",
]

# The kernel, a script, further passes, and how many times the instructions it may then take.
SPELLINGS = {
    "for": ("matmul", MATMUL + tile([4, 8, 16]), [], 1),
    "for, uneven": ("matmul", MATMUL + tile([5, 7, 9]), ["--canonicalize"], 1),
    "for, by ones": ("matmul", MATMUL + tile([1, 1, 0]), ["--linalg-fold-unit-extent-dims"], 1),
    "two levels": ("matmul", MATMUL + tile([8, 12, 0]) + tile([2, 4, 8], "tiled", "in"), [], 1),
    "two levels, uneven": (
        "matmul",
        MATMUL + tile([7, 10, 0]) + tile([3, 4, 5], "tiled", "in"),
        ["--canonicalize", "--cse"],
        1,
    ),
    "affine lowered": ("matmul", MATMUL + tile([5, 7, 0]), ["--lower-affine"], 1),
    "forall": ("matmul", MATMUL + forall("tile_sizes [5, 8]"), [], 1),
    "forall, by threads": ("matmul", MATMUL + forall("num_threads [3, 5]"), [], 1),
    "fused": ("dense", match("linalg.map") + fuse([4, 8]), ["--canonicalize"], 1),
    "fused, uneven": ("dense", match("linalg.map") + fuse([5, 7]), [], 1),
    "packed": ("matmul", MATMUL + PACK, [], 1.3),
    "vectorized whole": ("dense", vectorize(), [], 1),
    "vectorized": ("matmul", MATMUL + tile([4, 4, 8]) + vectorize(), [], 1),
    "multi_reduction": (
        "matmul",
        MATMUL + tile([4, 4, 8]) + vectorize("{disable_multi_reduction_to_contract_patterns}"),
        [],
        1,
    ),
    "outer products": (
        "matmul",
        MATMUL + tile([4, 4, 1]) + vectorize() + lower_contractions("outerproduct"),
        [],
        1,
    ),
    "masked": ("matmul", MATMUL + tile([5, 8, 8]) + masked([5, 8, 8]), [], 1.5),
    "buffers": ("dense", "", BUFFERIZE, 1),
    "output arguments": ("dense", "", OUT_PARAMS, 1),
    "buffers, tiled": ("matmul", MATMUL + tile([5, 8, 16]), BUFFERIZE, 1),
    "buffers, forall": ("matmul", MATMUL + forall("tile_sizes [4, 8]"), BUFFERIZE, 1),
    "buffers, vectorized": ("matmul", MATMUL + tile([4, 4, 8]) + vectorize(), BUFFERIZE, 1),
    "scf loops": ("dense", "", LOOPS, 1),
    "parallel loops": ("matmul", "", [*BUFFERIZE, "--convert-linalg-to-parallel-loops"], 1),
    "affine loops": ("conv", "", AFFINE, 1),
    "tiled loops": ("matmul", MATMUL + tile([4, 8, 16]), LOOPS, 1),
    "tiled loops, uneven": ("matmul", MATMUL + tile([5, 8, 16]), LOOPS, 1.7),
    "affine tiles": ("matmul", "", [*AFFINE, "--affine-loop-tile=tile-size=8"], 1),
    "affine tiles, uneven": ("matmul", "", [*AFFINE, "--affine-loop-tile=tile-size=5"], 2.8),
    "affine fusion": ("dense", "", [*AFFINE, "--affine-loop-fusion", "--affine-scalrep"], 1),
    "padded": ("matmul", MATMUL + tile([5, 7, 9]) + PAD, [], 2.1),
    "split sum": ("matmul", MATMUL + PARTS.format("split_reduction %op {split_factor = 4}"), [], 1),
    "partial sums": (
        "matmul",
        MATMUL + PARTS.format("tile_reduction_using_for %op by tile_sizes = [0, 0, 8]"),
        [],
        1,
    ),
    "depthwise, vectorized": (
        "depthwise",
        match(DEPTHWISE) + tile([0, 1, 4, 8, 1, 0]) + DECOMPOSE + vectorize(),
        [],
        2,
    ),
    "conv, uneven": ("conv", CONV + tile([0, 4, 5, 3, 0, 0, 0]), [], 1),
    "conv, by taps": ("conv", CONV + tile([0, 1, 0, 0, 1, 1, 2]), [], 1),
    "img2col": ("conv", CONV + IMG2COL, [], 1.1),
    "img2col, nchw": ("nchw", match("linalg.conv_2d_nchw_fchw") + IMG2COL, [], 1.1),
    "fir, tiled": ("fir", match("linalg.conv_1d") + tile([10, 4]), [], 1),
    "fir, loops": ("fir", "", LOOPS, 1),
    "wide vectors": ("max", MAX + tile([2, 20]) + vectorize(), [], 1),
    "masked vectors": ("max", MAX + tile([0, 16]) + masked([12, 16]), [], 1.5),
    "affine vectors": (
        "max",
        "",
        [
            *BUFFERIZE,
            "--convert-linalg-to-affine-loops",
            "--affine-super-vectorize=virtual-vector-size=16",
        ],
        1.5,
    ),
}


def transform(model: str, script: str, passes: list[str]) -> bytes:
    text = f"""module attributes {{transform.with_named_sequence}} {{
        {model}
        transform.named_sequence @__transform_main(%root: {ANY} {{transform.readonly}}) {{
        {script} transform.yield
        }} }}"""
    tool = shutil.which("mlir-opt-22") or "mlir-opt"
    command = [tool, "--transform-interpreter", *passes]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


def run(model: bytes, **options: Any) -> tuple[list[Array], int]:
    program = rvp.compile(model, flags=["--verify-each"], **options)
    result = program.run(*program.random_inputs())
    return result.outputs, result.profile["total"]["instructions"]


@functools.cache
def run_kernel(name: str) -> tuple[list[Array], int]:
    model = KERNELS[name].encode()
    return run(model, optimize="none")[0], run(model)[1]


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling(name: str) -> None:
    kernel, script, passes, slack = SPELLINGS[name]
    expected, plain = run_kernel(kernel)
    outputs, instructions = run(transform(KERNELS[kernel], script, passes))
    np.testing.assert_equal(outputs, expected)
    assert instructions <= slack * plain + 16
