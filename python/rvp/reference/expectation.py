"""What one layer must give for given inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rvp.reference import dynamic_range, kernels, rules
from rvp.reference.interpreters import Interpreter, Interpreters
from rvp.reference.model import Layer, Tensor
from rvp.reference.real import OPERATORS, Kind
from rvp.reference.real.table import activate
from rvp.tensors import Array, Difference, difference_beyond

REAL = "real arithmetic"
# These take and give stored values, whatever their scales.
_UNSCALED = ("CAST", "ONE_HOT")


@dataclass(frozen=True)
class Known:
    """Stored values, and by how much those inside the compiled program may differ from them."""

    values: Array
    slack: Array | float = 0

    @property
    def is_exact(self) -> bool:
        return not np.any(self.slack)


@dataclass(frozen=True)
class Expectation:
    tensor: Tensor
    #: By real arithmetic, in stored units and not rounded.
    real: Known
    #: By an interpreter, if one is right for the layer.
    bits: Known | None = None
    interpreter: str = REAL

    def best(self) -> Known:
        """What to go on with where the compiled program does not show its own result."""
        if self.bits and (self.bits.is_exact or not self.tensor.is_float):
            return self.bits
        values, slack = self.real.values, self.real.slack
        if self.tensor.scales and values.dtype.kind == "f":
            # Only whole numbers can be stored.
            rounded = np.round(values)
            slack = np.floor(slack + abs(rounded - values))
            return Known(rounded.astype(self.tensor.dtype), slack)
        if self.bits:
            slack = slack + _distance(values, self.bits.values)
        return Known(values, slack)

    def disagreement(self, got: Array) -> tuple[str, Difference] | None:
        """Returns the reference that `got` differs from, and how."""
        real = _difference(got, self.real.values, self.real.slack)
        if self.bits is None:
            return (REAL, real) if real else None
        if self.tensor.is_float and not self.bits.is_exact:
            # Where a float sum overflows or cancels, only its order decides.
            is_same = (
                _distance(got.reshape(self.bits.values.shape), self.bits.values) <= self.bits.slack
            )
            real = _difference(got, self.real.values, np.where(is_same, np.inf, self.real.slack))
            return (self.interpreter, real) if real else None
        bits = _difference(got, self.bits.values, self.bits.slack)
        return (self.interpreter, bits) if bits else None


def _difference(got: Array, expected: Array, slack: Array | float) -> Difference | None:
    if expected.dtype.kind == "c":
        got = got.reshape(expected.shape)
        got, expected = (np.stack([each.real, each.imag], -1) for each in (got, expected))
        slack = np.expand_dims(slack, -1)
    return difference_beyond(got, expected, slack)


def _distance(a: Array, b: Array) -> Array:
    """Is 0 between two NaNs, and infinite between a NaN and a number."""
    same = (a == b) | ((a != a) & (b != b))
    wide = np.result_type(a, float)
    gap = np.nan_to_num(abs(a.astype(wide) - b.astype(wide)), nan=np.inf, posinf=np.inf)
    return np.where(same, 0, gap)


def _compute(layer: Layer, inputs: Sequence[Array | None], **more: Any) -> list[Array]:
    results = OPERATORS[layer.op].compute(layer, *inputs, **more)
    return [np.asarray(each) for each in (results if isinstance(results, list) else [results])]


def _to_real(layer: Layer, stored: Sequence[Array | None]) -> list[Array | None]:
    if layer.op in _UNSCALED:
        return list(stored)
    pairs = zip(layer.inputs, stored, strict=True)
    reals = [
        None if tensor is None or each is None else tensor.to_real(each) for tensor, each in pairs
    ]
    for position, scales in rules.implied_bias_scales(layer).items():
        if (bias := reals[position]) is not None:
            reals[position] = bias * scales
    return reals


def _to_steps(layer: Layer, results: Sequence[Array]) -> list[Array]:
    if layer.op in _UNSCALED:
        return list(results)
    return [tensor.to_steps(real) for tensor, real in zip(layer.outputs, results, strict=False)]


def _sensitivity(
    layer: Layer, inputs: list[Array | None], doubts: Sequence[Array | float], steps: list[Array]
) -> list[Array]:
    """By how much each result moves when the inputs move by their `doubts`."""
    mixes = OPERATORS[layer.op].kind == Kind.MIXES
    totals = [np.zeros(each.shape) + rules.between_probes(layer, inputs, doubts) for each in steps]
    for position, (values, doubt) in enumerate(zip(inputs, doubts, strict=True)):
        if values is None or not np.any(doubt):
            continue
        if values.dtype.kind not in "fc" and not (values.dtype == bool or layer.op == "CAST"):
            # An index in doubt can pick any value.
            return [np.full(each.shape, np.inf) for each in steps]
        signs: list[Array | int] = [1, -1]
        if np.isinf(doubt).any() and layer.input(position).is_float:
            # A float of which nothing is known can be NaN.
            signs.append(np.where(np.isinf(doubt), np.nan, 0))
        if mixes:
            signs += list(np.random.default_rng(0).choice([-1, 1], (6, *values.shape)))
        moves = [np.zeros(each.shape) for each in steps]
        for sign in signs:
            if values.dtype == bool:
                moved = np.where(np.asarray(doubt) > 0, np.asarray(sign) > 0, values)
            else:
                moved = np.where(np.isinf(doubt), sign * np.asarray(doubt), values + sign * doubt)
            probe = _compute(layer, [*inputs[:position], moved, *inputs[position + 1 :]])
            for move, a, b in zip(moves, _to_steps(layer, probe), steps, strict=True):
                np.maximum(move, _distance(a, b), out=move)
        for total, move in zip(totals, moves, strict=True):
            # A few probes do not find the worst case of each sum.
            total += 2 * move.max(initial=0) if mixes else move
    return totals


@dataclass
class Judge:
    """Works out what layers must give, one inference after another from a reset."""

    interpreters: Interpreters
    #: The one interpreter to use, if the choice is not left to the rules.
    only: Interpreter | None = None
    #: Whether floats must have the interpreter's bits where the order of operations is defined.
    exact_floats: bool = False
    #: The stored values of variable tensors.
    variables: dict[Tensor, Array] = field(default_factory=dict)
    _histories: dict[Layer, list[dict[Tensor, Array]]] = field(default_factory=dict)
    _largest_doubts: dict[Layer, float] = field(default_factory=dict)
    _doubted: set[Layer] = field(default_factory=set)

    def expect(
        self, layer: Layer, known: Sequence[Known | None], seen: Array | None = None
    ) -> list[Expectation]:
        """`seen` is the compiled program's result, from which an LSTM takes its earlier steps."""
        given = {t: each for t, each in zip(layer.inputs, known, strict=True) if t and each}
        if layer.op in kernels.INTERPRETERS:
            return self._expect_from_kernel(layer, given)
        inputs = _to_real(layer, [each.values if each else None for each in known])
        resolution = rules.input_resolution(layer)
        doubts = [
            given[t].slack * (1 if layer.op in _UNSCALED else t.scale) + resolution if t else 0
            for t in layer.inputs
        ]
        if (at := layer.dynamic_range_input) is not None and layer.input(1).scales:
            inputs[at], doubts[at] = dynamic_range.quantize(
                layer, np.asarray(inputs[at]), doubts[at]
            )
        results = _compute(layer, inputs)
        shapes = [each.shape for each in results[: len(layer.outputs)]]
        series = [{tensor: each.values for tensor, each in given.items()}]
        is_exact = all(each.is_exact for each in given.values())
        if len(results) > len(shapes):
            series = self._histories[layer] = self._histories.get(layer, []) + series
            if not is_exact:
                self._doubted.add(layer)
            is_exact = layer not in self._doubted

        moves = _sensitivity(layer, inputs, doubts, _to_steps(layer, results))
        choices = [self.only] if self.only else rules.interpreters_for(layer)
        found = None
        for interpreter in choices if is_exact else []:
            bits = self._run(interpreter, layer, series, shapes)
            if bits is None:
                continue
            results, reals = self._bound(layer, inputs, results, moves, bits[0])
            pairs = list(zip(layer.outputs, reals, bits, strict=True))
            is_sound = not any(_difference(b, r.values, r.slack) for _, r, b in pairs)
            if is_sound or self.only or all(t.is_float for t in layer.outputs):
                found = [
                    Expectation(
                        t, r, Known(b, self._leeway(layer, interpreter, r, is_sound)), interpreter
                    )
                    for t, r, b in pairs
                ]
                break
        if found is None:
            results, reals = self._bound(layer, inputs, results, moves, seen)
            found = [Expectation(*pair) for pair in zip(layer.outputs, reals, strict=True)]
        self._keep_state(layer, results)
        return found

    def _expect_from_kernel(self, layer: Layer, given: dict[Tensor, Known]) -> list[Expectation]:
        series = [{tensor: each.values for tensor, each in given.items()}]
        doubt = max(float(np.max(each.slack)) for each in given.values())
        if layer.op in kernels.STATEFUL:
            series = self._histories[layer] = self._histories.get(layer, []) + series
            doubt = self._largest_doubts[layer] = max(doubt, self._largest_doubts.get(layer, 0))
        results = kernels.run(self.interpreters, layer, series)
        found = []
        for tensor, values in zip(layer.outputs, results, strict=True):
            known = Known(values, kernels.tolerance(layer, values, doubt))
            found.append(Expectation(tensor, known, known, kernels.INTERPRETERS[layer.op]))
        return found

    def evaluate(self, layer: Layer, stored: Sequence[Array | None]) -> list[Array]:
        """Returns the results of a layer that is not quantised, by real arithmetic alone."""
        results = _compute(layer, _to_real(layer, stored))
        self._keep_state(layer, results)
        return _to_steps(layer, results)

    def _keep_state(self, layer: Layer, results: Sequence[Array]) -> None:
        states = [tensor for tensor in layer.inputs if tensor and tensor.is_variable]
        for tensor, real in zip(states, results[len(layer.outputs) :], strict=False):
            self.variables[tensor] = tensor.to_stored(real).reshape(tensor.shape)

    def _run(
        self,
        interpreter: Interpreter,
        layer: Layer,
        series: Sequence[dict[Tensor, Array]],
        shapes: Sequence[tuple[int, ...]],
    ) -> list[Array] | None:
        bits = self.interpreters.run(interpreter, layer, series, shapes)
        if bits is None or [each.size for each in bits] != [np.prod(each) for each in shapes]:
            return None
        if layer.op == "SVDF" and layer.outputs[0].scales:
            # The interpreters leave out its activation.
            output = layer.outputs[0]
            bits = [output.to_stored(activate(layer, output.to_real(bits[0])))]
        return [each.reshape(shape) for each, shape in zip(bits, shapes, strict=True)]

    def _leeway(
        self, layer: Layer, interpreter: Interpreter, real: Known, is_sound: bool
    ) -> Array | float:
        if layer.op == "DIV" and layer.outputs[0].scales:
            # For a quotient that rounds to 0, the interpreters can shift by more than 31 bits.
            return np.where(abs(real.values - layer.outputs[0].zero_point) < 0.5, real.slack, 0)
        if not layer.outputs[0].is_float:
            return rules.leeway(layer, interpreter)
        if self.exact_floats and is_sound and rules.has_defined_order(layer):
            return 0
        return real.slack if np.any(real.slack) or is_sound else 1e-45

    @staticmethod
    def _bound(
        layer: Layer,
        inputs: list[Array | None],
        results: list[Array],
        moves: Sequence[Array],
        observed: Array | None,
    ) -> tuple[list[Array], list[Known]]:
        """Returns the real results, and each output with all that rounding may add to it."""
        output = layer.outputs[0]
        shows_state = layer.op == rules.LSTM and rules.shares_scale(layer.input(18), output)
        if shows_state and observed is not None and observed.size == results[0].size:
            shown = output.to_real(observed.view(output.dtype).reshape(results[0].shape))
            results = _compute(layer, inputs, observed=shown)
        bounded = []
        for tensor, steps, move in zip(
            layer.outputs, _to_steps(layer, results), moves, strict=True
        ):
            own: Array | float = 0
            if tensor.is_float:
                own = rules.float_tolerance(layer, steps)
            elif tensor.scales and layer.op not in _UNSCALED:
                own = rules.tolerance(layer, inputs, steps)
            bounded.append(Known(steps, own + move))
        return results, bounded
