"""Integer expressions that are both the body of a generic and its value in NumPy."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rvp.tensors import Array

COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
# Each takes its operands as signed, or as unsigned if its name ends in `ui`.
BINARY = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrsi": operator.rshift,
    "shrui": operator.rshift,
    "divui": operator.floordiv,
    "divsi": lambda a, b: np.sign(a) * (abs(a) // b),
    "minsi": np.minimum,
    "minui": np.minimum,
    "maxsi": np.maximum,
    "maxui": np.maximum,
}


def wrap(values: ArrayLike, bits: int) -> Array:
    half = 1 << (bits - 1)
    return ((np.asarray(values, np.int64) + half) & (2 * half - 1)) - half


@dataclass
class Value:
    lines: list
    name: str
    bits: int
    signed: np.ndarray

    def read(self, unsigned: bool) -> Array:
        return self.signed & ((1 << self.bits) - 1) if unsigned else self.signed

    def emit(self, text: str, bits: int, values: ArrayLike) -> Value:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Value(self.lines, name, bits, wrap(values, bits))

    def like(self, other: Value | int) -> Value:
        if isinstance(other, Value):
            return other
        number = int(wrap(other, self.bits))
        return self.emit(f"arith.constant {number} : i{self.bits}", self.bits, number)

    def apply(self, op: str, other: Value | int) -> Value:
        other, unsigned = self.like(other), op.endswith("ui")
        values = BINARY[op](self.read(unsigned), other.read(unsigned))
        return self.emit(f"arith.{op} {self.name}, {other.name} : i{self.bits}", self.bits, values)

    def to(self, bits: int, unsigned: bool = False) -> Value:
        if bits == self.bits:
            return self
        op = "trunci" if bits < self.bits else "extui" if unsigned else "extsi"
        text = f"arith.{op} {self.name} : i{self.bits} to i{bits}"
        return self.emit(text, bits, self.read(unsigned))

    def test(self, predicate: str, other: Value | int) -> Value:
        other, unsigned = self.like(other), predicate[0] == "u"
        values = COMPARISONS[predicate[-2:]](self.read(unsigned), other.read(unsigned))
        text = f"arith.cmpi {predicate}, {self.name}, {other.name} : i{self.bits}"
        return self.emit(text, 1, values)

    def where(self, condition: Value, other: Value | int) -> Value:
        other = self.like(other)
        text = f"arith.select {condition.name}, {self.name}, {other.name} : i{self.bits}"
        return self.emit(text, self.bits, np.where(condition.signed, self.signed, other.signed))

    def clamp(self, low: int, high: int) -> Value:
        return self.apply("maxsi", low).apply("minsi", high)

    def __abs__(self) -> Value:
        return self.emit(f"math.absi {self.name} : i{self.bits}", self.bits, abs(self.signed))

    def __add__(self, other: Value | int) -> Value:
        return self.apply("addi", other)

    def __sub__(self, other: Value | int) -> Value:
        return self.apply("subi", other)

    def __mul__(self, other: Value | int) -> Value:
        return self.apply("muli", other)

    def __lshift__(self, other: Value | int) -> Value:
        return self.apply("shli", other)

    def __rshift__(self, other: Value | int) -> Value:
        return self.apply("shrsi", other)

    @property
    def s(self) -> Value:
        return self.to(32)

    @property
    def u(self) -> Value:
        return self.to(32, unsigned=True)


Bodies = dict[str, Callable[[Value, Value], Value]]


def extreme_pairs(bits: int, count: int = 1024) -> Array:
    """Every pair of the values at which lanes go wrong, and then random ones."""
    half = 1 << (bits - 1)
    near = [base + step for base in (0, half, half // 2, -half // 2) for step in (-2, -1, 0, 1)]
    corners = wrap([*near, 99, 100, 101, 3, 4], bits)
    pairs = np.random.default_rng(bits).integers(-half, half, (2, count))
    pairs[:, : corners.size**2] = np.reshape(np.meshgrid(corners, corners), (2, -1))
    return pairs


def program(
    bodies: Bodies, bits: int, pairs: Array, sums: bool = False
) -> tuple[bytes, list[Array]]:
    """Returns a function with a layer for each body, and the results that it has to give."""
    shape = f"tensor<{pairs.shape[1]}xi{bits}>"
    result, element = ("tensor<i32>", "i32") if sums else (shape, f"i{bits}")
    each = "affine_map<(i) -> (i)>"
    maps = f"{each}, {each}, {'affine_map<(i) -> ()>' if sums else each}"
    layers, expected = [], []
    for index, (name, body) in enumerate(bodies.items()):
        lines = []
        value = body(Value(lines, "%x", bits, pairs[0]), Value(lines, "%y", bits, pairs[1]))
        value = value.to(32 if sums else bits)
        values = np.broadcast_to(value.signed, pairs[0].shape)
        expected.append(wrap(values.sum() + 7, 32) if sums else values)
        if sums:
            value = value + Value(lines, "%o", 32, 0)
        text = "\n".join(lines)
        layers.append(f"""%r{index} = linalg.generic {{indexing_maps = [{maps}],
            iterator_types = ["{"reduction" if sums else "parallel"}"]}}
            ins(%a, %b : {shape}, {shape}) outs(%start : {result}) {{
            ^bb0(%x: i{bits}, %y: i{bits}, %o: {element}):
            {text}
            linalg.yield {value.name} : {element}
            }} -> {result} loc("{name}")""")
    types = ", ".join([result] * len(layers))
    text = "\n".join(layers)
    model = f"""func.func @main(%a: {shape}, %b: {shape}) -> ({types}) {{
        %start = arith.constant dense<7> : {result}
        {text}
        return {", ".join(f"%r{index}" for index in range(len(layers)))} : {types}
        }}"""
    return model.encode(), expected
