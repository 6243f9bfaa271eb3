"""ONNX's own node tests, for every operator that the importer lists.

Each test either passes, or is refused for a cause in REFUSED.
"""

import re

import numpy as np
import onnxruntime
import pytest
from onnx_graphs import node_cases

import rvp
from rvp.tools import run_tool

REFUSED = {
    "element type": r"its type, .*, is not supported|is float16, but must|cannot be u?int4"
    r"|constant float32 scale",
    "no elements": r"has no elements",
    "not a tensor": r"not a tensor of known rank|\(SequenceConstruct\)",
    "old opset": r"its opset is",
    "lengths or windows of attention": r"\(Attention\): (it has 7 inputs|its attribute)",
    "training": r"training mode",
    "indices of a maximum": r"\(MaxPool\): its output 1",
    "antialias or crop": r"antialias|tf_crop_and_resize",
    "ellipsis": r"\(Einsum\): its equation",
}
#: This test counts taps beyond the padding. Its neighbours, onnxruntime and PyTorch do not.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def listed_cases():
    page = run_tool("rvp-translate", "--list-onnx-operators")
    listed = re.findall(r"(?m)^\| `([\w.]+)`", page)
    return {op: cases for op, cases in node_cases.by_operator().items() if op in listed}


def run(case):
    """Returns "passed", or the cause of the refusal."""
    model, given, expected = node_cases.prepare(case)
    if case.name == DISPUTED:
        model.ir_version = 10
        expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, given)
    try:
        program = rvp.compile(model.SerializeToString(), march="rv32imc_p0p9")
    except rvp.Error as error:
        causes = [cause for cause, words in REFUSED.items() if re.search(words, str(error))]
        assert causes, f"{case.name}: {error}"
        return causes[0]
    for got, wanted in zip(program.run(*given.values()).outputs, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), case.name
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, case.rtol, case.atol, err_msg=case.name)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=case.name)
    return "passed"


SHARDS = 2


@pytest.mark.parametrize("shard", range(SHARDS))
def test_node_tests(shard):
    for op, cases in sorted(listed_cases().items())[shard::SHARDS]:
        outcomes = {case.name: run(case) for case in cases}
        assert "passed" in outcomes.values(), f"every test of {op} is refused: {outcomes}"
