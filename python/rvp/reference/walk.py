"""Follows a compiled program through its model, layer by layer."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from rvp.errors import Error
from rvp.reference import kernels, rules
from rvp.reference.expectation import REAL, Expectation, Judge, Known
from rvp.reference.model import Graph, Layer, Model, Tensor
from rvp.reference.real import OPERATORS
from rvp.tensors import Array

_MAX_TURNS = 10_000_000

Frame = dict[Tensor, Known]


class MismatchError(Exception):
    """A result of the compiled program is wrong."""

    def __init__(self, reference: str, text: str) -> None:
        super().__init__(text)
        self.reference = reference


def _in_scale(known: Known, source: Tensor, target: Tensor) -> Known:
    if rules.shares_scale(source, target):
        return known
    slack = 1 + np.ceil(known.slack * source.scale / target.scale)
    return Known(target.to_stored(source.to_real(known.values)), slack)


@dataclass
class Walk:
    """One series of inferences from a reset."""

    model: Model
    judge: Judge
    #: For each layer that has been compared, what with.
    compared: dict[Layer, str] = field(default_factory=dict)
    _resources: dict[tuple[bytes, bytes], tuple[Tensor, Known]] = field(default_factory=dict)
    _handles: dict[Tensor, tuple[bytes, bytes]] = field(default_factory=dict)
    _called: set[Layer] = field(default_factory=set)

    def check(
        self, inputs: Sequence[Array], outputs: Sequence[Array], shown: dict[str, list[Array]]
    ) -> None:
        """Checks one inference, of which `shown` has the regions' results by the layer's name.

        Each layer starts from the program's own results, as far as it shows them.
        """
        graph = self.model.entry
        frame = {tensor: Known(each) for tensor, each in zip(graph.inputs, inputs, strict=True)}
        waiting = {name: list(results) for name, results in shown.items()}
        namesakes = Counter(layer.name for layer in graph.layers)
        finals = list(zip(graph.outputs, outputs, strict=True))
        with np.errstate(all="ignore"):
            for layer in graph.layers:
                namesakes[layer.name] -= 1
                own = waiting.get(layer.name, [])
                seen = [got for tensor, got in finals if tensor in layer.outputs] + own
                expected = self._expect(layer, frame, seen[0] if seen else None)
                for each in expected:
                    self._store(frame, each.tensor, each.best())
                # Any output of any layer of its name can be the one that a region leaves.
                own[:] = [
                    got
                    for got in own
                    if not self._adopt(layer, expected, got, frame, namesakes[layer.name] == 0)
                ]
                for each in expected:
                    for got in (got for tensor, got in finals if tensor is each.tensor):
                        self._adopt(layer, [each], got, frame, must_agree=True)
            for index, (tensor, got) in enumerate(finals):
                known = self._read(frame, tensor)
                if got.size != known.values.size:
                    raise MismatchError(
                        REAL, f"output {index} has {got.size} values, not {known.values.size}"
                    )
                if found := Expectation(tensor, known).disagreement(got):
                    raise MismatchError(REAL, f"output {index} differs\n  {found[1]}")

    def _adopt(
        self,
        layer: Layer,
        expected: Sequence[Expectation],
        got: Array,
        frame: Frame,
        must_agree: bool,
    ) -> bool:
        """Goes on from `got`, if it is a right value of one of the layer's outputs."""
        first = None
        for each in expected:
            if (got.size, got.itemsize) != (each.real.values.size, each.tensor.dtype.itemsize):
                continue
            # A region's integers have no sign of their own.
            values = got.view(each.tensor.dtype).reshape(each.real.values.shape)
            found = each.disagreement(values)
            if found is None:
                self._store(frame, each.tensor, Known(values))
                self.compared[layer] = each.interpreter
                return True
            first = first or found
        if first and must_agree:
            where = f"'{layer.name}' ({layer.op})"
            raise MismatchError(first[0], f"the first layer that differs is {where}\n  {first[1]}")
        return False

    def _store(self, frame: Frame, tensor: Tensor, known: Known) -> None:
        # A stored shape of the right size wins, as in the interpreters. Any other is stale.
        signature = tensor.table.shapeSignature
        size = math.prod(tensor.shape)
        if size == known.values.size and (signature is None or -1 not in signature):
            slack = np.broadcast_to(known.slack, known.values.shape).reshape(tensor.shape)
            known = Known(known.values.reshape(tensor.shape), 0 if known.is_exact else slack)
        if tensor.is_variable:
            self.judge.variables[tensor] = known.values
        else:
            frame[tensor] = known

    def _read(self, frame: Frame, tensor: Tensor) -> Known:
        if tensor in frame:
            return frame[tensor]
        if tensor.is_variable:
            cleared = np.full(tensor.shape, tensor.zero_point, tensor.dtype)
            return Known(self.judge.variables.get(tensor, cleared))
        if not tensor.data and 0 not in tensor.shape:
            raise Error(f"tensor '{tensor.name}' has no value")
        return Known(tensor.constant())

    def _expect(self, layer: Layer, frame: Frame, seen: Array | None) -> list[Expectation]:
        if layer.op in OPERATORS or layer.op in kernels.INTERPRETERS:
            inputs = [self._read(frame, tensor) if tensor else None for tensor in layer.inputs]
            expected = self.judge.expect(layer, inputs, seen)
        else:
            results = zip(layer.outputs, self._control(layer, frame), strict=False)
            expected = [
                Expectation(tensor, _in_scale(known, own, tensor))
                for tensor, (own, known) in results
            ]
        if layer.op in ("DENSIFY", "TFLM_DECODE"):
            # To the layers that read them, these are constants like any other.
            for each in expected:
                each.tensor.data = each.best().values.tobytes()
        return expected

    def _control(self, layer: Layer, frame: Frame) -> list[tuple[Tensor, Known]]:
        """Runs a layer that computes nothing by itself."""
        if layer.op == "VAR_HANDLE":
            names = (layer.option("container") or b"", layer.option("sharedName") or b"")
            self._handles[layer.outputs[0]] = names
            return []
        if layer.op == "READ_VARIABLE":
            output = layer.outputs[0]
            cleared = Known(np.full(output.shape, output.zero_point, output.dtype))
            return [self._resources.get(self._handles[layer.input(0)], (output, cleared))]
        if layer.op == "ASSIGN_VARIABLE":
            value = layer.input(1)
            self._resources[self._handles[layer.input(0)]] = (value, self._read(frame, value))
            return []
        if layer.op == "CALL_ONCE":
            if layer not in self._called:
                self._called.add(layer)
                self._call(self.model.graphs[layer.option("initSubgraphIndex")], [])
            return []

        values = [(tensor, self._read(frame, tensor)) for tensor in layer.inputs if tensor]
        if layer.op == "DENSIFY":
            return values
        if layer.op == "STABLEHLO_COMPOSITE":
            body = self.model.graphs[layer.option("decompositionSubgraphIndex")]
            return self._loosen(self._call(body, values))
        if layer.op == "IF":
            branch = "thenSubgraphIndex" if values[0][1].values.item() else "elseSubgraphIndex"
            return self._loosen(self._call(self.model.graphs[layer.option(branch)], values[1:]))
        if layer.op != "WHILE":
            raise Error(f"layer '{layer.name}': {layer.op} is no operator that the compiler takes")
        condition = self.model.graphs[layer.option("condSubgraphIndex")]
        for _ in range(_MAX_TURNS):
            if not self._call(condition, values)[0][1].values.item():
                return self._loosen(values)
            values = self._call(self.model.graphs[layer.option("bodySubgraphIndex")], values)
        raise Error(f"layer '{layer.name}' (WHILE) has not ended after {_MAX_TURNS} turns")

    def _loosen(self, results: list[tuple[Tensor, Known]]) -> list[tuple[Tensor, Known]]:
        """The program shows nothing inside control flow, so its floats count as one long sum."""
        is_requantized = any(
            layer.dynamic_range_input is not None
            for graph in self.model.graphs
            if graph is not self.model.entry
            for layer in graph.layers
        )
        tolerance = partial(rules.sum_tolerance, is_requantized=is_requantized)
        return [
            (tensor, Known(known.values, tolerance(known.values)))
            if tensor.is_float
            else (tensor, known)
            for tensor, known in results
        ]

    def _call(
        self, graph: Graph, arguments: Sequence[tuple[Tensor, Known]]
    ) -> list[tuple[Tensor, Known]]:
        frame = {
            tensor: _in_scale(known, own, tensor)
            for tensor, (own, known) in zip(graph.inputs, arguments, strict=True)
        }
        for layer in graph.layers:
            if layer.op in OPERATORS and not rules.is_quantized(layer):
                inputs = [self._read(frame, t).values if t else None for t in layer.inputs]
                results = list(map(Known, self.judge.evaluate(layer, inputs)))
            else:
                results = [each.best() for each in self._expect(layer, frame, None)]
            for tensor, known in zip(layer.outputs, results, strict=False):
                self._store(frame, tensor, known)
        return [(tensor, self._read(frame, tensor)) for tensor in graph.outputs]
