"""Compares a build with onnxruntime, layer by layer.

A second build gives every layer's result as an output. onnxruntime computes each layer from
that build's results before it, and the build under test must give the same outputs as it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnxruntime
from onnx import ModelProto, NodeProto, helper

from rvp.errors import Error
from rvp.program import Program, Source, compile
from rvp.reference.onnx import graph
from rvp.tensors import Array, Difference, TensorInfo, difference, difference_beyond

REFERENCE = "onnxruntime"
#: onnxruntime computes in float32. Its noise is under this share of a tensor's largest value.
_NOISE = 1e-4
_FATAL_ONLY = 4


@dataclass(frozen=True)
class Layer:
    name: str
    op: str


def _run(model: ModelProto, inputs: Mapping[str, Array]) -> dict[str, Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        results = session.run(None, dict(inputs))
    # Its exceptions have no base class of their own.
    except Exception as error:
        raise Error(f"{REFERENCE} cannot run this model: {error}") from error
    return {port.name: values for port, values in zip(model.graph.output, results, strict=True)}


def _is_quantized(node: NodeProto) -> bool:
    return bool(node.op_type.startswith(("QuantizeLinear", "DequantizeLinear", "QLinear", "QGemm")))


def _rounds_unseen(node: NodeProto, result: Array) -> bool:
    """These kernels round in float32, or truncate a blend of bytes, and do not show from what."""
    if node.op_type == "Resize" and result.dtype.kind in "iu":
        return any(each.name == "mode" and each.s != b"nearest" for each in node.attribute)
    return bool(node.op_type.startswith("QLinear"))


def _as_model_has_it(info: TensorInfo, values: Array, dtype: np.dtype[np.generic]) -> Array:
    """A build may take or give the integers of a float edge."""
    return info.dequantize(values) if info.scale and dtype.kind == "f" else values


class Checker:
    def __init__(self, source: Source, program: Program, flags: Sequence[str]) -> None:
        """`flags` choose the code of the second build."""
        model = graph.load(source)
        self._program = program
        self._inputs = graph.input_names(model.graph)
        self._outputs = [port.name for port in model.graph.output]
        built = [[info.name for info in infos] for infos in (program.inputs, program.outputs)]
        if built != [self._inputs, self._outputs]:
            raise Error(
                f"the build takes {built[0]} and gives {built[1]}, but the model takes "
                f"{self._inputs} and gives {self._outputs}"
            )

        self._makers = {name: node for node in model.graph.node for name in node.output}
        self._reference = graph.without_saturation(model)
        self._examples = self._find_layers(model)
        shown = graph.with_outputs(model, self._examples)
        self._probe = compile(shown.SerializeToString(), march=program.march, flags=flags)
        for ours, theirs in zip(program.inputs, self._probe.inputs, strict=True):
            if ours.shape != theirs.shape:
                raise Error(
                    f"the build's input '{ours.name}' has shape {list(ours.shape)}, but the "
                    f"model's has {list(theirs.shape)}"
                )

    def _find_layers(self, model: ModelProto) -> dict[str, Array]:
        """Returns an example of each tensor to compare, in the order of the graph.

        Floats between a DequantizeLinear and a QuantizeLinear are left out: they have no value
        in the program, and asking for one would round twice.
        """
        nodes = list(graph.computed_nodes(model.graph))
        read = {name for node in model.graph.node for name in node.input} | {*self._outputs}
        names = [name for node in nodes for name in node.output if name and name in read]
        ports = {port.name: port.type.tensor_type for port in model.graph.input}
        zeros = {
            name: np.zeros(
                [axis.dim_value if axis.dim_value > 0 else 1 for axis in ports[name].shape.dim],
                helper.tensor_dtype_to_np_dtype(ports[name].elem_type),
            )
            for name in self._inputs
        }
        values = _run(graph.with_outputs(self._reference, names), zeros)
        has_integers = any(map(_is_quantized, nodes))
        return {
            name: values[name]
            for name in names
            if values[name].size
            and (name in self._outputs or not (has_integers and values[name].dtype.kind == "f"))
        }

    def _layer(self, name: str) -> Layer:
        """Names a rounding after the operator whose result it rounds."""
        node = self._makers[name]
        if node.op_type == "QuantizeLinear":
            node = self._makers.get(node.input[0], node)
        return Layer(node.name or node.output[0], node.op_type)

    def _check_layers(self, known: dict[str, Array]) -> str | None:
        roundings = {
            node.output[0]: node
            for node in self._reference.graph.node
            if node.op_type == "QuantizeLinear" and node.output[0] in self._examples
        }
        wanted = [graph.own_result(name) for name in self._examples]
        wanted += [name for node in roundings.values() for name in node.input if name]
        wanted += [name for name in self._outputs if name not in self._examples]
        model = graph.with_outputs(graph.cut(self._reference, self._examples), wanted)
        fed = {name: known[name] for name in (*self._inputs, *self._examples)}
        theirs = _run(model, fed)
        for name in dict.fromkeys([*self._examples, *self._outputs]):
            expected = theirs[graph.own_result(name) if name in self._examples else name]
            if known[name].shape != expected.shape:
                found: object = f"its shape is {known[name].shape}, not {expected.shape}"
            elif name in roundings:
                operands = [theirs[each] for each in roundings[name].input if each]
                found = _rounding_difference(known[name], expected, *operands)
            elif name in self._makers and _rounds_unseen(self._makers[name], expected):
                found = difference_beyond(known[name], expected, 1)
            else:
                found = difference(known[name], expected, expected.dtype.name)
            if found and name in self._makers:
                layer = self._layer(name)
                return f"layer '{layer.name}' ({layer.op}): {found}"
            if found:
                return f"output '{name}': {found}"
        return None

    @property
    def layers(self) -> list[Layer]:
        return [self._layer(name) for name in self._examples]

    def check(self, inputs: Sequence[Array]) -> tuple[str | None, list[Array]]:
        """Returns what differs first in one inference, if anything does, and the outputs."""
        outputs = self._program.run(*inputs).outputs
        reals = [
            _as_model_has_it(info, values, wanted.dtype)
            for info, values, wanted in zip(
                self._program.inputs, inputs, self._probe.inputs, strict=True
            )
        ]
        known = dict(zip(self._inputs, reals, strict=True))
        for info, values in zip(self._probe.outputs, self._probe.run(*reals).outputs, strict=True):
            known[info.name] = values.reshape(info.shape)
        if found := self._check_layers(known):
            return found, outputs
        for info, values in zip(self._program.outputs, outputs, strict=True):
            expected = known[info.name]
            if values.size != expected.size:
                return (
                    f"output '{info.name}' has {values.size} values, not {expected.size}",
                    outputs,
                )
            got = _as_model_has_it(info, values, expected.dtype)
            if wrong := _output_difference(got, expected):
                return f"output '{info.name}': {wrong}", outputs
        return None, outputs


def _output_difference(got: Array, expected: Array) -> Difference | None:
    """Two builds do the same arithmetic, so only the last bit of a dequantised float may move."""
    if expected.dtype.kind != "f":
        return difference_beyond(got, expected, 0)
    return difference_beyond(got, expected, np.nan_to_num(np.spacing(abs(expected))))


def _rounding_difference(
    got: Array, expected: Array, real: Array, scale: Array, zero: Array | None = None
) -> Difference | None:
    """A result may differ from onnxruntime's only where that is within its noise of a tie."""
    if scale.size > 1:
        return difference_beyond(got, expected, 1)
    steps = real.astype(np.float64) / scale.item()
    noise = _NOISE * np.abs(steps[np.isfinite(steps)]).max(initial=0)
    limits = np.iinfo(got.dtype)
    exact = np.clip(steps + (0 if zero is None else zero.item()), limits.min, limits.max)
    is_right = (abs(got - exact) <= 0.5 + noise) | np.isnan(exact)
    return difference_beyond(got, expected, np.where(is_right, np.inf, 0))
