"""Random QDQ and QOperator graphs give what exact arithmetic does, ties included.

Set RVP_ONNX_SEEDS to `FIRST:END` to run others.
"""

import os

import numpy as np
import pytest
from onnx_graphs.graph import Graph, Quantized, Real, exactly
from onnx_graphs.layers import random_graph

import rvp

BUILDS = (
    {"march": "rv32imc_p0p9"},
    {"march": "rv64imafdc_p0p20"},
    {"march": "rv32imc_p0p20", "optimize": "size"},
    {"march": "rv32imc"},
    {"march": "rv64imc_p0p9", "optimize": "none"},
)


@pytest.mark.parametrize(
    "seed", range(*map(int, os.environ.get("RVP_ONNX_SEEDS", "0:100").split(":")))
)
def test_random_graph(seed: int) -> None:
    graph, outputs = random_graph(seed)
    program = rvp.compile(graph.finish(outputs).SerializeToString(), **BUILDS[seed % len(BUILDS)])
    results = program.run(*graph.inputs.values()).outputs
    for got, expected in zip(results, outputs, strict=True):
        np.testing.assert_array_equal(got, expected.integers, err_msg=expected.name)


def halfword_operand(g: Graph, kind: str, shape: tuple[int, ...]) -> Real:
    if kind == "input":
        return g.dequantize(g.input(shape))
    if kind == "zeros":
        zeros = np.zeros(shape[-1], g.dtype)
        return g.dequantize(Quantized(g.constant(zeros), zeros, np.float32(1), g.dtype(0)))
    values = np.float32(g.random.normal(size=shape[-1:] if kind == "row" else ()))
    return Real(g.constant(values), np.asarray(exactly(values)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("op", "kind"),
    [
        *((op, kind) for op in ("Add", "Sub", "Mul") for kind in ("input", "row", "number")),
        ("Add", "zeros"),
        ("MatMul", "input"),
    ],
)
def test_halfwords_stay_integers(op: str, kind: str, seed: int) -> None:
    g, shape = Graph(seed), (1, 12, 12)
    g.dtype = (np.int16, np.uint16)[seed % 2]
    a, b = g.dequantize(g.input(shape)), halfword_operand(g, kind, shape)
    function = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "MatMul": np.matmul}[op]
    real = Real(g.node(op, a.name, b.name), function(a.values, b.values))
    y = g.quantize(real)
    program = rvp.compile(g.finish([y]).SerializeToString(), **BUILDS[seed])
    result = program.run(*g.inputs.values())

    limits = np.iinfo(g.dtype)
    steps = (real.values / exactly(y.scale)).astype(float) + int(y.zero)
    assert np.abs(result.outputs[0] - steps.clip(limits.min, limits.max)).max() < 0.5 + 1 / 1024
    # Doubles in software would take over 1,000 for each.
    assert result.profile["total"]["instructions"] < 400 * steps.size
