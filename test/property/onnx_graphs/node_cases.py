"""ONNX's own tests of single nodes."""

import functools
import re
import warnings

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

#: A model, its inputs by name, and its outputs.
Prepared = tuple[onnx.ModelProto, dict[str, np.ndarray], list[np.ndarray]]

OLDEST_OPSET = 11
#: A test gives everything as an input, also what a static shape needs to be constant.
CONSTANT_INPUTS = {
    "CastLike": [1],
    "ConstantOfShape": [0],
    "ConvInteger": [1, 2, 3],
    "CumSum": [1],
    "Dropout": [2],
    "Expand": [1],
    "If": [0],
    "MatMulInteger": [2, 3],
    "OneHot": [1],
    "Pad": [1, 2, 3],
    "QLinearConv": [1, 2, 4, 5, 6, 7],
    "QLinearMatMul": [1, 2, 4, 5, 6, 7],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "TopK": [1],
    "Trilu": [1],
    "Unsqueeze": [1],
    "GRU": [4],
    "LSTM": [4],
    "RNN": [4],
    "Reduce": [1],
}


@functools.cache
def by_operator() -> dict[str, list[TestCase]]:
    """Takes some seconds, since onnx works out the results of all its tests."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = collect_testcases(None)
    cases = {}
    for case in every:
        if len(case.model.graph.node) == 1 and "expanded" not in case.name:
            [node] = case.model.graph.node
            cases.setdefault(f"{node.domain}.{node.op_type}".lstrip("."), []).append(case)
    return cases


def as_array(value: onnx.TensorProto | np.ndarray) -> np.ndarray:
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def prepare(case: TestCase) -> Prepared:
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    [node] = model.graph.node
    inputs, expected = ([*map(as_array, values)] for values in case.data_sets[0])
    given = dict(zip((port.name for port in model.graph.input), inputs, strict=True))
    for index in CONSTANT_INPUTS.get(re.sub(r"^Reduce.*", "Reduce", node.op_type), []):
        if index < len(node.input) and (name := node.input[index]):
            model.graph.initializer.append(numpy_helper.from_array(np.array(given.pop(name)), name))
    # A test names the opset that last changed its operator, and holds until the next that does.
    for opset in model.opset_import:
        if not opset.domain and opset.version < OLDEST_OPSET:
            unchanged = onnx.defs.get_schema(node.op_type, OLDEST_OPSET).since_version
            opset.version = OLDEST_OPSET if unchanged <= opset.version else opset.version
    return model, given, expected
