"""Runs a TFLite model on the interpreters whose bits the compiler must give."""

import math
import re
import struct
from collections.abc import Sequence
from importlib import metadata
from typing import Any, Literal

from ai_edge_litert import schema_py_generated as schema
from packaging.version import Version

from rvp.errors import Error
from rvp.tensors import Array, TensorInfo

Interpreter = Literal["tflite-micro", "litert"]

_OPERATORS = schema.BuiltinOperator
# The only operators of TFLite Micro that take uint8.
_UINT8_CONVERSIONS = (_OPERATORS.QUANTIZE, _OPERATORS.DEQUANTIZE)
# It lacks the first. For the second it trusts stale shapes and pads with uninitialised memory.
_LITERT_OPERATORS = (_OPERATORS.GELU, _OPERATORS.SPACE_TO_BATCH_ND)
# For each interpreter its package, and the last release that rounds as the compiler does.
_LAST_RELEASES = {
    "tflite-micro": ("tflite-micro", "0.dev20261012203412"),
    "litert": ("ai-edge-litert", "1.2.0"),
}
_MAX_NAME_BYTES = 1024
_ARENA_SLACK_BYTES = 4 << 20


def _listed(vector: Any) -> list[int]:
    return [] if vector is None else [int(element) for element in vector]


def _imported_name(graph: Any, index: int) -> str:
    """The name under which the compiler knows a tensor."""
    stored: bytes = graph.tensors[index].name or b""
    name = re.sub(rb"[\x00-\x1f\x7f]", b"?", stored[:_MAX_NAME_BYTES])
    return name.decode(errors="replace") or f"tensor{index}"


def _parse(model: bytes) -> Any:
    if model[4:8] != b"TFL3":
        raise Error("not a TFLite model, and the reference interpreters run nothing else")
    try:
        parsed = schema.ModelT.InitFromPackedBuf(model)
        graph = parsed.subgraphs[0]
        for holder in [graph, *(graph.operators or [])]:
            indices = _listed(holder.inputs) + _listed(holder.outputs)
            if any(index >= len(graph.tensors) for index in indices):
                raise IndexError("a tensor's index is out of range")
        if any(each.opcodeIndex >= len(parsed.operatorCodes) for each in graph.operators or []):
            raise IndexError("an operator's code is out of range")
    except (struct.error, IndexError, TypeError, ValueError, AttributeError) as error:
        raise Error(f"a damaged TFLite model: {error}") from error
    return parsed


def check_interface(
    model: bytes, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]
) -> None:
    """Refuses a program whose inputs and outputs show it to be of another model."""
    graph = _parse(model).subgraphs[0]
    stored = [_listed(graph.tensors[index].shape) for index in _listed(graph.inputs)]
    built = [list(info.shape) for info in inputs]
    if stored != built or len(_listed(graph.outputs)) != len(outputs):
        raise Error(
            f"the ELF is of another model: it has inputs {built} and {len(outputs)} outputs, "
            f"and the model has {stored} and {len(_listed(graph.outputs))}"
        )


def choose_interpreter(model: bytes) -> Interpreter:
    """TFLite Micro, unless the model has something that it lacks or gets wrong."""
    parsed = _parse(model)
    # It takes weights that follow the flatbuffer for activations.
    if any(buffer.offset > 1 for buffer in parsed.buffers or []):
        return "litert"
    graph = parsed.subgraphs[0]
    for operator in graph.operators or []:
        entry = parsed.operatorCodes[operator.opcodeIndex]
        code = max(entry.builtinCode, entry.deprecatedBuiltinCode)
        types = [graph.tensors[index].type for index in _listed(operator.inputs) if index >= 0]
        if code in _LITERT_OPERATORS or (
            schema.TensorType.UINT8 in types and code not in _UINT8_CONVERSIONS
        ):
            return "litert"
    return "tflite-micro"


def release_caveat(interpreter: Interpreter) -> str | None:
    """Says so if the installed interpreter is newer than those that give the reference bits."""
    package, last = _LAST_RELEASES[interpreter]
    installed = metadata.version(package)
    if Version(installed) <= Version(last):
        return None
    return (
        f"{package} {installed} rounds a few layers otherwise than the reference, by 1; "
        f"to rule that out, run `pip install {package}=={last}`"
    )


class Reference:
    """An interpreter with reference kernels. State carries over from run to run."""

    def __init__(self, model: bytes, interpreter: Interpreter | None = None) -> None:
        self.interpreter = interpreter or choose_interpreter(model)
        graph = _parse(model).subgraphs[0]
        self._inputs, self._outputs = _listed(graph.inputs), _listed(graph.outputs)
        self._results: dict[str, list[int]] = {}
        for operator in graph.operators or []:
            # A layer has the name of its first output, and may leave any of them.
            outputs = _listed(operator.outputs)
            if outputs and graph.tensors[outputs[0]].type != schema.TensorType.RESOURCE:
                self._results.setdefault(_imported_name(graph, outputs[0]), []).extend(outputs)
        try:
            self._engine = (
                _start_litert(model) if self.interpreter == "litert" else _start_micro(model, graph)
            )
        except (RuntimeError, ValueError) as error:
            raise Error(f"{self.interpreter} cannot load the model: {error}") from error

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Runs one inference and returns its outputs."""
        try:
            for position, (index, values) in enumerate(zip(self._inputs, inputs, strict=True)):
                if self.interpreter == "litert":
                    self._engine.set_tensor(index, values)
                else:
                    self._engine.set_input(values, position)
            self._engine.invoke()
        except (RuntimeError, ValueError) as error:
            raise Error(
                f"{self.interpreter} cannot run the model on these inputs: {error}"
            ) from error
        return [self._tensor(index) for index in self._outputs]

    def results_named(self, name: str) -> list[Array]:
        """Returns the results of the layers of that name in the last run; names can repeat."""
        return [self._tensor(index) for index in self._results.get(name, [])]

    def _tensor(self, index: int) -> Array:
        if self.interpreter == "litert":
            values: Array = self._engine.get_tensor(index)
        else:
            values = self._engine.GetTensor(index, 0)["tensor_data"]
        return values.copy()


def _start_micro(model: bytes, graph: Any) -> Any:
    try:
        from tflite_micro import runtime
    except ImportError as error:
        raise Error(
            "the tflite-micro package is missing; install rvp-mlir with its extra, "
            "as in `pip install '.[verify]'`, or run "
            f"`pip install {'=='.join(_LAST_RELEASES['tflite-micro'])}`"
        ) from error
    # Every tensor is kept, at up to eight bytes an element with the kernels' scratch.
    elements = sum(math.prod(_listed(tensor.shape)) for tensor in graph.tensors)
    return runtime.Interpreter.from_bytes(
        model,
        arena_size=8 * elements + _ARENA_SLACK_BYTES,
        intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors,
    )


def _start_litert(model: bytes) -> Any:
    from ai_edge_litert.interpreter import Interpreter as LiteRT
    from ai_edge_litert.interpreter import OpResolverType

    engine = LiteRT(
        model_content=model,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    engine.allocate_tensors()
    return engine
