"""Random programs with nested control flow give what NumPy does. RVP_PROGRAMS says how many."""

import os

import numpy as np
import pytest
from control_flow_programs import generate
from numpy.testing import assert_array_equal

import rvp

TARGETS = ("rv32imc_p0p9", "rv64imafdc_p0p20", "rv32imc", "rv64imc_p0p9", "rv32imc_p0p20")


# In 528 a branch writes a tensor in place and then yields it.
@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("RVP_PROGRAMS", "40"))), 528}))
def test_program(seed):
    text, samples = generate(seed)
    program = rvp.compile(text.encode(), march=TARGETS[seed % 5], flags=["--verify-each"])
    inputs, expected = (
        [np.stack(series) for series in zip(*side, strict=True)]
        for side in zip(*samples, strict=True)
    )
    for got, want in zip(program.run(*inputs).outputs, expected, strict=True):
        assert_array_equal(got, want)
