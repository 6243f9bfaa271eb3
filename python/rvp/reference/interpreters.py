"""Runs single layers on TFLite Micro and LiteRT."""

import copy
import pickle
import resource
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Literal, Self

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from packaging.version import Version

from rvp.errors import Error
from rvp.models.writer import AlignedBuffer
from rvp.reference.model import Layer, Tensor
from rvp.tensors import Array

Interpreter = Literal["tflite-micro", "litert"]

# Earlier releases round some layers otherwise.
_FIRST_RELEASES = {"tflite-micro": "0.dev20261013214400", "ai-edge-litert": "2.4"}
_ARENA_SLACK_BYTES = 1 << 20


def _check_releases() -> None:
    for package, first in _FIRST_RELEASES.items():
        try:
            found = metadata.version(package)
        except metadata.PackageNotFoundError:
            found = None
        if found is None or Version(found) < Version(first):
            raise Error(
                f"{package} {first} or later is needed, but {found or 'none'} is installed; "
                f"run `pip install --upgrade '{package}>={first}'`, or install rvp-mlir with "
                "its extra, as in `pip install '.[verify]'`"
            )


def _write_model(
    layer: Layer, constants: dict[Tensor, bytes], shapes: dict[Tensor, Sequence[int]]
) -> tuple[bytes, list[Tensor]]:
    """Returns a model of `layer` alone, and the tensors that are its inputs."""
    tensors = list(shapes)
    model = schema.ModelT()
    model.version = 3
    model.operatorCodes = [layer.code]
    model.buffers = [AlignedBuffer(), *(AlignedBuffer(constants.get(t, b"")) for t in tensors)]
    graph = schema.SubGraphT()
    graph.tensors = [copy.copy(tensor.table) for tensor in tensors]
    for index, (table, shape) in enumerate(zip(graph.tensors, shapes.values(), strict=True)):
        table.shape, table.shapeSignature, table.buffer = list(shape), None, index + 1

    operator = copy.copy(layer.table)
    operator.opcodeIndex, operator.intermediates = 0, None
    operator.inputs = [tensors.index(tensor) if tensor else -1 for tensor in layer.inputs]
    operator.outputs = [tensors.index(tensor) for tensor in layer.outputs]
    fed = [
        tensor
        for tensor in tensors
        if not (tensor in constants or tensor in layer.outputs or tensor.is_variable)
    ]
    graph.operators, graph.outputs = [operator], operator.outputs
    graph.inputs = [tensors.index(tensor) for tensor in fed]
    model.subgraphs = [graph]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output()), fed


class Interpreters:
    """Both interpreters, in a process of their own, since their kernels abort on bad values."""

    def __init__(self) -> None:
        _check_releases()
        self._process: subprocess.Popen[bytes] | None = None
        self._refused: set[tuple[Interpreter, Layer]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def run(
        self,
        interpreter: Interpreter,
        layer: Layer,
        series: Sequence[dict[Tensor, Array]],
        output_shapes: Sequence[Sequence[int]],
    ) -> list[Array] | None:
        """Runs `layer` from a reset on each entry of `series`, and returns its last outputs.

        Returns `None` if the interpreter cannot.
        """
        if (interpreter, layer) in self._refused:
            return None
        # Kernels want their axes and sizes as constants, also those that were computed.
        constants = {
            tensor: tensor.data or values.tobytes()
            for tensor, values in series[-1].items()
            if tensor.data or (tensor.type in ("int32", "int64") and tensor != layer.inputs[0])
        }
        shapes: dict[Tensor, Sequence[int]] = {
            tensor: values.shape for tensor, values in series[-1].items()
        }
        shapes |= zip(layer.outputs, output_shapes, strict=True)
        model, fed = _write_model(layer, constants, shapes)
        # Kernels take scratch of up to eight bytes for each element.
        arena = 16 * sum(int(np.prod(shape)) for shape in shapes.values()) + _ARENA_SLACK_BYTES
        inputs = [[np.array(entry[tensor], order="C") for tensor in fed] for entry in series]
        answer = self._ask(((interpreter, model, arena), inputs, len(layer.outputs)))
        if answer is None:
            self._refused.add((interpreter, layer))
        return answer[-1] if answer else None

    def _ask(self, request: object) -> list[list[Array]] | None:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            # An abort must leave no core file in the user's folder.
            resource.prlimit(self._process.pid, resource.RLIMIT_CORE, (0, 0))
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer: list[list[Array]] | None = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            if self._process.wait() > 0:
                raise Error(
                    "the reference interpreters do not start; try `python -c "
                    "'import tflite_micro.runtime, ai_edge_litert.interpreter'`"
                ) from None
            self._stop()
            return None
        return answer

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
            self._process = None
