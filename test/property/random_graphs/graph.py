"""Grows a graph layer by layer, and draws its inputs."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rvp.models.writer import ModelWriter, Quantization, Tensor
from rvp.reference import Interpreter
from rvp.tensors import Array

MAX_ELEMENTS = 3000
SIZES = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17, 24, 33)
# TFLite Micro has no uint8 arithmetic, so those graphs are LiteRT's to judge.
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
        self.interpreter: Interpreter = "tflite-micro"
        self.writer = ModelWriter()
        self.inputs: list[Tensor] = []
        self.results: list[Tensor] = []
        self.operators: list[str] = []
        #: Float results that another correct order or library rounds differently.
        self.approximate: set[int] = set()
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
        # TFLite Micro aborts on a comparison whose scale is 1 or more.
        scale = min(max(spread, 0.02), 80) / 2 ** (info.bits - 1)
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
        info = np.iinfo(dtype)
        if extreme:
            return np.asarray(self.arrays.choice([info.min, info.max], shape), dtype)
        return np.asarray(self.arrays.integers(info.min, info.max, shape, endpoint=True), dtype)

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

    def operand(self, shape: Sequence[int], like: Tensor, same_scale: bool = False) -> Tensor:
        """An earlier result, a new input or a constant, of the type of `like`."""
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
        """A tensor of the type of `like`, in its scale unless `spread` is given."""
        own = like.quantization if spread is None else self.quantization(like.dtype, spread)
        return self.typed(shape, like.dtype, own)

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

    def rounded(self, tensor: Tensor) -> Tensor:
        """Marks a result as approximate, if it is a float."""
        if tensor.dtype.kind == "f":
            self.approximate.add(tensor.index)
        return tensor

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
        """For each input a series of three: uniform, extreme, and near its zero point."""
        series = []
        for tensor in self.inputs:
            if tensor.index in self._index_limits:
                limit = self._index_limits[tensor.index]
                series.append(self.arrays.integers(0, limit, (3, *tensor.shape), np.int32))
                continue
            samples = [
                self.values(tensor.shape, tensor.dtype, extreme) for extreme in (False, True)
            ]
            quiet = self.values(tensor.shape, tensor.dtype) / 16
            if tensor.quantization:
                info = np.iinfo(tensor.dtype)
                quiet = np.clip(quiet + zero_point_of(tensor), info.min, info.max)
            series.append(np.stack([*samples, np.asarray(quiet, tensor.dtype)]))
        return series


Builder = Callable[[Graph, Tensor], Tensor]


@dataclass(frozen=True)
class Layer:
    build: Builder
    #: The types for which the reference interpreter has a sound kernel.
    types: Sequence[str]
    weight: int
    #: Whether it is the only layer of a graph, which LiteRT judges.
    alone: bool


LAYERS: dict[str, Layer] = {}


def layer(
    types: str = " ".join(FAMILIES), weight: int = 1, *, alone: bool = False
) -> Callable[[Builder], Builder]:
    """Registers a function that adds a layer after a tensor."""

    def register(build: Builder) -> Builder:
        LAYERS[build.__name__] = Layer(build, types.split(), weight, alone)
        return build

    return register


@dataclass(frozen=True)
class Case:
    model: bytes
    interpreter: Interpreter
    operators: list[str]
    #: Each input with one more leading dimension.
    series: list[Array]
    #: For each output, whether it may differ in its last bits.
    approximate: list[bool]


def generate(seed: int, first: str | None = None, most_layers: int = 6) -> Case:
    """Returns the graph of a seed. `first` names the kind of its first layer."""
    graph = Graph(seed)
    families = [name for name in FAMILIES if first is None or name in LAYERS[first].types]
    [family] = graph.random.choices(families, [FAMILIES[name] for name in families])
    if family == "uint8":
        graph.interpreter = "litert"
    shape = [MAX_ELEMENTS + 1]
    while math.prod(shape) > MAX_ELEMENTS // 2:
        shape = [graph.size() for _ in range(graph.random.choice([1, 2, 3, 3, 3, 3]))]
        shape.insert(0, graph.random.choice([1, 1, 1, 1, 2, 3]))
    x = graph.input(shape, family, graph.quantization(family, graph.between(0.5, 10)))

    for position in range(graph.random.randint(1, most_layers)):
        usable = [each for each in LAYERS.values() if x.dtype.name in each.types]
        if not usable or x.index in graph.approximate or math.prod(x.shape) > MAX_ELEMENTS:
            break
        usable = [each for each in usable if position == 0 or not each.alone]
        [chosen] = graph.random.choices(usable, [each.weight for each in usable])
        if first and position == 0:
            chosen = LAYERS[first]
        x = chosen.build(graph, x)
        if chosen.alone:
            graph.interpreter = "litert"
            break
    outputs = [each for each in graph.results if each is x or graph.chance(0.15)]
    return Case(
        graph.writer.finish(graph.inputs, outputs),
        graph.interpreter,
        graph.operators,
        graph.draw_inputs(),
        [each.index in graph.approximate for each in outputs],
    )
