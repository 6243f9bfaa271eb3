"""Bufferization, the arena and loops on random graphs. RVP_GRAPHS=N tries more of them."""

import os
from pathlib import Path

import numpy as np
import pytest

import rvp
from linalg_graphs import Graph

TARGETS = ["rv32imc_p0p9", "rv64imc_p0p20", "rv32imc_p0p20", "rv64imc_p0p9", "rv32imc"]
FLAGS = [[], [], ["--optimize=size"], ["--preserve-inputs"]]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RVP_GRAPHS", "40"))))
def test_outputs_equal_numpy(seed: int, tmp_path: Path) -> None:
    graph = Graph(seed)
    model = tmp_path / "model.mlir"
    model.write_text(graph.text())
    program = rvp.compile(model, march=TARGETS[seed % 5], flags=FLAGS[seed % 4])
    result = program.run(*(tensor.data for tensor in graph.inputs))
    for got, want in zip(result.outputs, graph.outputs, strict=True):
        np.testing.assert_array_equal(got, want.data, err_msg=want.name, strict=True)
