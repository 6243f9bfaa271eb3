"""Grows a graph layer by layer, and draws its inputs."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rvp.models.writer import ModelWriter, Quantization, Tensor
from rvp.tensors import Array

MAX_ELEMENTS = 3000
SIZES = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17, 24, 33)
FAMILIES = {"int8": 11, "int16": 5, "uint8": 2, "float32": 2}


def scale_of(tensor: Tensor) -> float:
    return tensor.quantization.scales[0] if tensor.quantization else 1.0


def zero_point_of(tensor: Tensor) -> int:
    return tensor.quantization.zero_points[0] if tensor.quantization else 0


def spread_of(tensor: Tensor) -> float:
    """Half the width of the real values that a tensor can hold."""
    return scale_of(tensor) * 2 ** (8 * tensor.dtype.itemsize - 1) if tensor.quantization else 4.0


class Graph:
    """A model under construction, and the random numbers that shape it."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.arrays = np.random.default_rng(seed)
        self.writer = ModelWriter()
        self.inputs: list[Tensor] = []
        self.results: list[Tensor] = []
        self.operators: list[str] = []
        self._index_limits: dict[int, int] = {}
        self._count = 0

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def between(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def size(self, most: int = 33) -> int:
        return self.random.choice([size for size in SIZES if size <= most])

    def activation(self) -> str:
        return self.random.choice(["NONE", "NONE", "NONE", "RELU", "RELU", "RELU6", "RELU_N1_TO_1"])

    def quantization(self, dtype: DTypeLike, spread: float) -> Quantization | None:
        """A scale near the one that suits values of that spread, and any zero point."""
        if np.dtype(dtype).kind == "f":
            return None
        info = np.iinfo(np.dtype(dtype))
        spread *= self.between(0.1, 10) if self.chance(0.15) else self.between(0.6, 1.6)
        scale = min(max(spread, 0.02), 2000) / 2 ** (info.bits - 1)
        if self.chance(0.1):
            # Powers of two make many ties.
            scale = 2.0 ** round(math.log2(scale))
        middle = (info.min + info.max + 1) // 2
        zero_points = [
            info.min,
            info.min,
            info.max,
            middle,
            self.random.randint(info.min, info.max),
        ]
        zero_points += [middle + self.random.randint(-20, 20)] * 3
        return Quantization.per_tensor(
            scale, 0 if info.bits > 8 else self.random.choice(zero_points)
        )

    def values(self, shape: Sequence[int], dtype: DTypeLike, extreme: bool = False) -> Array:
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            # Multiples of a quarter tie and compare equal.
            values = self.arrays.uniform(-4, 4, shape)
            return np.asarray(np.round(values * 4) / 4 if extreme else values, dtype)
        if dtype.kind == "b":
            return np.asarray(self.arrays.random(shape) < 0.5)
        info = np.iinfo(dtype)
        if extreme:
            return np.asarray(self.arrays.choice([info.min, info.max], shape), dtype)
        return np.asarray(self.arrays.integers(info.min, info.max, shape, endpoint=True), dtype)

    def any_values(self, shape: Sequence[int], dtype: DTypeLike) -> Array:
        """Like `values`, but floats are of any size, and a few are infinite or NaN."""
        if np.dtype(dtype).kind != "f":
            return self.values(shape, dtype)
        info = np.finfo(dtype)
        powers = self.arrays.uniform(info.minexp - info.nmant, info.maxexp - 1e-3, shape)
        specials = self.arrays.choice([0, 1, info.max, np.inf, np.nan], shape)
        sizes = np.where(self.arrays.random(shape) < 0.05, specials, 2**powers)
        return np.asarray(sizes * self.arrays.choice([-1, 1], shape), dtype)

    def name(self) -> str:
        self._count += 1
        return f"t{self._count}"

    def input(
        self, shape: Sequence[int], dtype: DTypeLike, quantization: Quantization | None
    ) -> Tensor:
        self.inputs.append(self.writer.tensor(self.name(), shape, dtype, quantization))
        return self.inputs[-1]

    def indices(self, shape: Sequence[int], limit: int) -> Tensor:
        """Integers below `limit`, constant or given at run time."""
        if self.chance():
            return self.integers(self.arrays.integers(0, limit, shape))
        tensor = self.input(shape, np.int32, None)
        self._index_limits[tensor.index] = limit
        return tensor

    def constant(self, values: Array, quantization: Quantization | None = None) -> Tensor:
        return self.writer.constant(self.name(), values, quantization)

    def integers(self, values: Any) -> Tensor:
        return self.constant(np.asarray(values, np.int32))

    def sibling(self, shape: Sequence[int], like: Tensor) -> Tensor:
        """An operand that converters give the scale of `like`, but the format does not."""
        return self.operand(shape, like, same_scale=self.chance(0.85))

    def operand(self, shape: Sequence[int], like: Tensor, same_scale: bool = False) -> Tensor:
        """An earlier result, a new input or a constant, of the type of `like`."""
        same_scale |= like.quantization is None
        earlier = [
            tensor
            for tensor in self.inputs + self.results
            if (tensor.shape, tensor.dtype) == (tuple(shape), like.dtype)
            and (not same_scale or tensor.quantization == like.quantization)
        ]
        if earlier and self.chance(0.6):
            return self.random.choice(earlier)
        own = like.quantization if same_scale else self.quantization(like.dtype, spread_of(like))
        if self.chance():
            return self.input(shape, like.dtype, own)
        return self.constant(self.values(shape, like.dtype), own)

    def narrower(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to `shape`."""
        if self.chance():
            return list(shape)
        return [1 if self.chance(0.4) else size for size in shape][
            self.random.randint(0, len(shape)) // 2 :
        ]

    def result(self, shape: Sequence[int], like: Tensor, spread: float | None = None) -> Tensor:
        """A tensor of the type of `like`, mostly in its scale unless `spread` is given."""
        if like.quantization is None or (spread is None and self.chance(0.88)):
            return self.alike(shape, like)
        own = self.quantization(like.dtype, spread or spread_of(like))
        return self.typed(shape, like.dtype, own)

    def alike(self, shape: Sequence[int], like: Tensor) -> Tensor:
        """A result of an operator that both interpreters refuse in another scale."""
        return self.typed(shape, like.dtype, like.quantization)

    def nearly_alike(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Returns `x`, and a model for its result. Their check passes any two tiny scales."""
        if x.quantization is None or self.chance(0.85):
            return x, x
        tiny, other = (
            self.typed(x.shape, x.dtype, Quantization.per_tensor(scale, zero_point_of(x)))
            for scale in (self.between(1e-7, 1e-6), self.between(1e-7, 1e-6))
        )
        return self.add("CAST", [x], tiny), other

    def typed(
        self, shape: Sequence[int], dtype: DTypeLike, quantization: Quantization | None = None
    ) -> Tensor:
        return self.writer.tensor(self.name(), shape, dtype, quantization)

    def add(
        self,
        name: str,
        inputs: Sequence[Tensor | None],
        output: Tensor | Sequence[Tensor],
        options: str | None = None,
        **fields: object,
    ) -> Tensor:
        """Adds an operator, and returns one of its outputs."""
        outputs = [output] if isinstance(output, Tensor) else list(output)
        self.writer.operator(name, inputs, outputs, options, **fields)
        self.operators.append(name)
        self.results += outputs
        return self.random.choice(outputs)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self.add("RESHAPE", [x, self.integers(shape)], self.result(shape, x))

    def with_rank(self, x: Tensor, rank: int) -> Tensor:
        """Reshapes `x`, if need be, by dealing out the factors of its size."""
        if len(x.shape) == rank:
            return x
        shape, rest, factor = [1] * rank, math.prod(x.shape), 2
        while rest > 1:
            if rest % factor:
                factor += 1
                continue
            shape[self.random.randrange(rank == 4, rank)] *= factor
            rest //= factor
        return self.reshape(x, shape)

    def draw_inputs(self) -> list[Array]:
        """For each input a series: uniform, extreme, near its zero point, and of any size."""
        series = []
        for tensor in self.inputs:
            if tensor.index in self._index_limits:
                limit = self._index_limits[tensor.index]
                series.append(self.arrays.integers(0, limit, (4, *tensor.shape), np.int32))
                series[-1][-1] = self.arrays.integers(-limit, 2 * limit, tensor.shape)
                continue
            samples = [
                self.values(tensor.shape, tensor.dtype, extreme) for extreme in (False, True)
            ]
            quiet = self.values(tensor.shape, tensor.dtype) / 16
            if tensor.quantization:
                info = np.iinfo(tensor.dtype)
                quiet = np.clip(quiet + zero_point_of(tensor), info.min, info.max)
            samples += [
                np.asarray(quiet, tensor.dtype),
                self.any_values(tensor.shape, tensor.dtype),
            ]
            series.append(np.stack(samples))
        return series


Builder = Callable[[Graph, Tensor], Tensor]


@dataclass(frozen=True)
class Layer:
    build: Builder
    #: The types that the compiler takes.
    types: Sequence[str]
    weight: int


LAYERS: dict[str, Layer] = {}


def layer(types: str = " ".join(FAMILIES), weight: int = 1) -> Callable[[Builder], Builder]:
    """Registers a function that adds a layer after a tensor."""

    def register(build: Builder) -> Builder:
        LAYERS[build.__name__] = Layer(build, types.split(), weight)
        return build

    return register


@dataclass(frozen=True)
class Case:
    model: bytes
    operators: list[str]
    #: Each input with one more leading dimension.
    series: list[Array]


def generate(seed: int, first: str | None = None, most_layers: int = 6) -> Case:
    """Returns the graph of a seed. `first` names the kind of its first layer."""
    graph = Graph(seed)
    families = [name for name in FAMILIES if first is None or name in LAYERS[first].types]
    [family] = graph.random.choices(families, [FAMILIES[name] for name in families])
    shape = [MAX_ELEMENTS + 1]
    while math.prod(shape) > MAX_ELEMENTS // 2:
        shape = [graph.size() for _ in range(graph.random.choice([1, 2, 3, 3, 3, 3]))]
        shape.insert(0, graph.random.choice([1, 1, 1, 1, 2, 3]))
    x = graph.input(shape, family, graph.quantization(family, graph.between(0.5, 10)))

    for position in range(graph.random.randint(1, most_layers)):
        usable = [each for each in LAYERS.values() if x.dtype.name in each.types]
        if x.dtype.kind != "f" and not x.quantization:
            break
        if not usable or math.prod(x.shape) > MAX_ELEMENTS:
            break
        [chosen] = graph.random.choices(usable, [each.weight for each in usable])
        if first and position == 0:
            chosen = LAYERS[first]
        x = chosen.build(graph, x)
    outputs = [each for each in graph.results if each is x or graph.chance(0.15)]
    return Case(graph.writer.finish(graph.inputs, outputs), graph.operators, graph.draw_inputs())
