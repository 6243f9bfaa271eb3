"""Random QDQ and QOperator graphs give what exact arithmetic does, ties included.

Set RVP_ONNX_SEEDS to `FIRST:END` to run others.
"""

import os

import numpy as np
import pytest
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
