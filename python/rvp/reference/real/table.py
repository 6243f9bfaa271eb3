"""The table of operators, and what several of them share."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from rvp.reference.model import Layer
from rvp.tensors import Array

#: Takes the layer and the real values of its inputs. Returns an array, or a list of them.
Function = TypeVar("Function", bound=Callable[..., Any])


class Kind(enum.Enum):
    #: Each result is one of the input's values.
    MOVES = enum.auto()
    #: Each result is a function of one value of each input.
    POINTWISE = enum.auto()
    MIXES = enum.auto()


@dataclass(frozen=True)
class Operator:
    compute: Callable[..., Any]
    kind: Kind


OPERATORS: dict[str, Operator] = {}


def operator(names: str, kind: Kind) -> Callable[[Function], Function]:
    def register(compute: Function) -> Function:
        OPERATORS.update(dict.fromkeys(names.split(), Operator(compute, kind)))
        return compute

    return register


def activate(layer: Layer, x: Array) -> Array:
    """Applies the fused activation, which also makes floats finite."""
    largest = float(np.finfo(np.float32).max)
    low, high = {"RELU": (0, largest), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}.get(
        layer.activation, (-largest, largest)
    )
    if x.dtype.kind != "f":
        limits = np.iinfo(x.dtype)
        low, high = max(int(low), limits.min), min(int(high), limits.max)
    return np.asarray(np.clip(x, low, high))


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))
