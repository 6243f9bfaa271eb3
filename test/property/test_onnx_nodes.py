"""ONNX's own node tests, for every operator that the importer lists.

Each test either passes, or is refused for its opset or a cause in REFUSED.
`pytest -s` prints the counts.
"""

import re
from collections import Counter, defaultdict

import numpy as np
import onnx
import onnxruntime
from onnx.backend.test.case.test_case import TestCase
from onnx_graphs import node_cases

import rvp
from rvp.tools import run_tool

REFUSED = {
    "element type": r"its type, .*, is not supported|is float16, but must|cannot be u?int4"
    r"|constant float32 scale",
    "no elements": r"has no elements",
    "not a tensor": r"not a tensor of known rank|sequences and optional values",
    "lengths or windows of attention": r"\(Attention\): (it has 7 inputs|its attribute)",
    "training": r"training mode",
    "scattering by the mean": r"its reduction is 'mean'",
    "indices of a maximum": r"\(MaxPool\): its output 1",
    "antialias or crop": r"antialias|tf_crop_and_resize",
}
#: This test counts taps beyond the padding. Its neighbours, onnxruntime and PyTorch do not.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def listed_cases() -> dict[str, list[TestCase]]:
    page = run_tool("rvp-translate", "--list-onnx-operators")
    listed = re.findall(r"(?m)^\| `([\w.]+)`", page)
    return {op: cases for op, cases in node_cases.by_operator().items() if op in listed}


def prepare(case: TestCase) -> node_cases.Prepared:
    """Every name in the model starts with the test's, so that tests can share a model."""
    model, given, expected = node_cases.prepare(case)
    if case.name == DISPUTED:
        model.ir_version = 10
        expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, given)
    model.graph.node[0].name = "node"
    return onnx.compose.add_prefix(model, f"{case.name}/"), given, expected


def join(models: list[onnx.ModelProto]) -> bytes:
    whole = onnx.ModelProto(ir_version=models[0].ir_version, opset_import=models[0].opset_import)
    for model in models:
        whole.graph.MergeFrom(model.graph)
    return whole.SerializeToString()


def find_cause(name: str, refusal: str) -> str:
    causes = [cause for cause, words in REFUSED.items() if re.search(words, refusal)]
    assert causes, f"{name}: {refusal}"
    return causes[0]


def run_together(tests: list[tuple[TestCase, *node_cases.Prepared]]) -> dict[str, str]:
    """Returns for each test's name "passed", or the cause of its refusal."""
    try:
        program = rvp.compile(join([model for _, model, _, _ in tests]), march="rv32imc_p0p9")
    except rvp.Error as error:
        lines = re.findall(r"(?m)^ *\w+ '(test_[^/]+)/(.*)", str(error))
        if not lines:
            assert "its opset is" in str(error)
            return {case.name: "old opset" for case, *_ in tests}
        outcomes = {name: find_cause(name, refusal) for name, refusal in lines}
        rest = [test for test in tests if test[0].name not in outcomes]
        assert len(rest) < len(tests), error
        return outcomes | (run_together(rest) if rest else {})
    outputs = program.run(*(x for _, _, given, _ in tests for x in given.values())).outputs
    wanted = [(case, values) for case, _, _, expected in tests for values in expected]
    for got, (case, values) in zip(outputs, wanted, strict=True):
        assert (got.dtype, got.shape) == (values.dtype, values.shape), case.name
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, values, case.rtol, case.atol, err_msg=case.name)
        else:
            np.testing.assert_array_equal(got, values, err_msg=case.name)
    return {case.name: "passed" for case, *_ in tests}


def test_node_tests() -> None:
    counts = Counter()
    for op, cases in sorted(listed_cases().items()):
        by_opsets = defaultdict(list)
        for case in cases:
            model, given, expected = prepare(case)
            by_opsets[str(model.opset_import)].append((case, model, given, expected))
        outcomes = {}
        for tests in by_opsets.values():
            outcomes |= run_together(tests)
        assert "passed" in outcomes.values(), f"every test of {op} is refused: {outcomes}"
        counts.update(outcomes.values())
    print(*(f"\n{count:5} {outcome}" for outcome, count in counts.most_common()))
