"""Seeded graphs of linalg and tensor ops, with the results that NumPy gives for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
SIZES = [1, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 19, 32, 45]
MAX_ELEMENTS = 6000


@dataclass
class Tensor:
    name: str
    data: Array

    @property
    def element(self) -> str:
        return f"i{8 * self.data.itemsize}"

    @property
    def type(self) -> str:
        return type_of(self.data)


def type_of(data: Array) -> str:
    return "tensor<" + "".join(f"{n}x" for n in data.shape) + f"i{8 * data.itemsize}>"


def joined(items: Any) -> str:
    return ", ".join(map(str, items))


def dims(rank: int) -> list[str]:
    return [f"d{i}" for i in range(rank)]


def unsigned(x: Array) -> Array:
    return x.astype(f"u{x.itemsize}")


BINARY = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": lambda a, b: np.maximum(unsigned(a), unsigned(b)).astype(a.dtype),
    "minui": lambda a, b: np.minimum(unsigned(a), unsigned(b)).astype(a.dtype),
}


class Graph:
    """Each step takes a recent tensor and adds one op."""

    def __init__(self, seed: int, steps: int = 14) -> None:
        self.random = np.random.default_rng(seed)
        self.dtype = np.dtype(self.pick([np.int8, np.int8, np.int8, np.int16, np.int32]))
        self.lines: list[str] = []
        self.inputs: list[Tensor] = []
        self.tensors = [self.input(self.shape())]
        used = set()
        kinds = [self.binary, self.binary, self.widened, self.slice, self.pad, self.concat]
        kinds += [self.reduce, self.pool, self.reshape, self.gather, self.insert, self.scatter]
        for _ in range(steps):
            x = self.pick(self.tensors[-3:])
            if not 1 < x.data.size <= MAX_ELEMENTS or x.data.ndim > 4:
                x = self.input(self.shape())
            used.add(x.name)
            self.tensors.append(self.pick(kinds)(x))
        self.outputs = [t for t in self.tensors if t.name not in used or self.number(0, 5) == 0]

    def text(self) -> str:
        arguments = joined(f"{t.name}: {t.type}" for t in self.inputs)
        types = joined(t.type for t in self.outputs)
        end = f"return {joined(t.name for t in self.outputs)} : {types}"
        return "\n".join([f"func.func @main({arguments}) -> ({types}) {{", *self.lines, end, "}"])

    def pick(self, choices: Sequence[Any]) -> Any:
        return choices[self.number(0, len(choices) - 1)]

    def number(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high, endpoint=True))

    def element(self) -> int:
        info = np.iinfo(self.dtype)
        return int(self.pick([info.min, info.max, 0, self.number(info.min, info.max)]))

    def shape(self) -> list[int]:
        return [self.pick(SIZES[:10]) for _ in range(self.number(0, 2))] + [self.pick(SIZES[1:])]

    def input(self, shape: Sequence[int]) -> Tensor:
        info = np.iinfo(self.dtype)
        data = self.random.integers(info.min, info.max, shape, self.dtype, endpoint=True)
        if self.inputs and data.size and self.number(0, 3) == 0:
            return self.add(
                f'arith.constant dense<"0x{data.tobytes().hex()}"> : {type_of(data)}', data
            )
        self.inputs.append(Tensor(f"%x{len(self.inputs)}", data))
        return self.inputs[-1]

    def partner(self, shape: Sequence[int]) -> Tensor:
        found = [t for t in self.tensors if t.data.shape == tuple(shape)]
        return self.pick(found) if found and self.number(0, 1) else self.input(shape)

    def add(self, text: str, data: Array) -> Tensor:
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return Tensor(f"%t{len(self.lines) - 1}", np.asarray(data, self.dtype))

    def generic(
        self,
        operands: Sequence[Tensor],
        maps: Sequence[Sequence[str]],
        loops: Sequence[str],
        body: str,
        result: Array,
        start: int | None = None,
    ) -> Tensor:
        """`body` makes %r from %a, %b and %acc; T stands for the element type."""
        result = np.asarray(result).astype(self.dtype)
        kind, t = type_of(result), self.tensors[0].element
        empty = f"arith.constant dense<{start}> :" if start is not None else "tensor.empty() :"
        init = self.add(f"{empty} {kind}", result)
        affine = joined(f"affine_map<({joined(dims(len(loops)))}) -> ({joined(m)})>" for m in maps)
        iterators = joined(f'"{loop}"' for loop in loops)
        ins = f"{joined(x.name for x in operands)} : {joined(x.type for x in operands)}"
        names = [*["%a", "%b"][: len(operands)], "%acc"]
        return self.add(
            f"linalg.generic {{indexing_maps = [{affine}], iterator_types = [{iterators}]}}"
            f" {f'ins({ins})' if operands else ''} outs({init.name} : {kind}) {{\n"
            f"^bb0({joined(f'{name}: {t}' for name in names)}):\n{body.replace('T', t)}\n"
            f"linalg.yield %r : {t}\n}} -> {kind}",
            result,
        )

    def elementwise(self, x: Tensor, body: str, compute: Any) -> Tensor:
        """The second operand may be broadcast, and the result transposed."""
        rank = x.data.ndim
        kept = [i for i in range(rank) if self.number(0, 3)]
        y = self.partner([x.data.shape[i] for i in kept])
        wide = y.data.reshape([n if i in kept else 1 for i, n in enumerate(x.data.shape)])
        order = self.random.permutation(rank) if self.number(0, 3) == 0 else range(rank)
        maps = [dims(rank), [f"d{i}" for i in kept], [f"d{i}" for i in order]]
        result = compute(x.data, wide).transpose(order)
        return self.generic([x, y], maps, ["parallel"] * rank, body, result)

    def binary(self, x: Tensor) -> Tensor:
        op = self.pick(list(BINARY))
        return self.elementwise(x, f"%r = arith.{op} %a, %b : T", BINARY[op])

    def widened(self, x: Tensor) -> Tensor:
        """Computes in 64 bits and clamps, sometimes beyond what an element holds."""
        op, extend = self.pick(["addi", "subi", "maxsi", "minui"]), self.pick(["si", "si", "ui"])
        info = np.iinfo(self.dtype)
        low = self.pick([info.min, info.min, 0, self.element(), info.min - 1])
        high = self.pick([info.max, info.max, self.element(), 2 * info.max + 1])
        body = f"""%p = arith.ext{extend} %a : T to i64
            %q = arith.ext{extend} %b : T to i64
            %s = arith.{op} %p, %q : i64
            %low = arith.constant {low} : i64
            %high = arith.constant {high} : i64
            %u = arith.maxsi %s, %low : i64
            %v = arith.minsi %u, %high : i64
            %r = arith.trunci %v : i64 to T"""

        def compute(*operands: Array) -> Array:
            a, b = ((unsigned(v) if extend == "ui" else v).astype(np.int64) for v in operands)
            return np.minimum(np.maximum(BINARY[op](a, b), low), high)

        return self.elementwise(x, body, compute)

    def reduce(self, x: Tensor) -> Tensor:
        op, start = self.pick(["maxsi", "minsi", "maxui", "addi", "subi"]), self.element()
        rank = x.data.ndim
        kept = [i for i in range(rank) if self.number(0, 1)]
        rows = x.data.transpose([i for i in range(rank) if i not in kept] + kept)
        shape = [x.data.shape[i] for i in kept]
        result = np.full(shape, start, self.dtype)
        for row in rows.reshape(-1, *shape):
            result = np.asarray(BINARY[op](result, np.asarray(row)))
        loops = ["parallel" if i in kept else "reduction" for i in range(rank)]
        maps = [dims(rank), [f"d{i}" for i in kept]]
        return self.generic([x], maps, loops, f"%r = arith.{op} %acc, %a : T", result, start)

    def pool(self, x: Tensor) -> Tensor:
        """Slides a window, with or without weights, along the first dimension."""
        rank, length = x.data.ndim, x.data.shape[0]
        window, stride = self.input([self.number(1, min(length, 5))]), self.number(1, 3)
        count, start = (length - window.data.size) // stride + 1, self.element()
        weighted = self.number(0, 2) == 0
        result = np.full([count, *x.data.shape[1:]], start, self.dtype)
        for tap, weight in enumerate(window.data):
            row = x.data[tap::stride][:count]
            result = result + row * weight if weighted else np.maximum(result, row)
        body = "%r = arith.maxsi %acc, %a : T"
        if weighted:
            body = "%p = arith.muli %a, %b : T\n%r = arith.addi %acc, %p : T"
        maps = [[f"d0 * {stride} + d{rank}", *dims(rank)[1:]], [f"d{rank}"], dims(rank)]
        loops = ["parallel"] * rank + ["reduction"]
        return self.generic([x, window], maps, loops, body, result, start)

    def scatter(self, x: Tensor) -> Tensor:
        """A transposed convolution, whose points write the same elements."""
        rank, length, window = x.data.ndim, x.data.shape[0], self.input([3])
        result = np.zeros([2 * length + 1, *x.data.shape[1:]], self.dtype)
        for tap, weight in enumerate(window.data):
            result[tap::2][:length] += x.data * weight
        maps = [dims(rank), [f"d{rank}"], [f"d0 * 2 + d{rank}", *dims(rank)[1:]]]
        loops = ["reduction"] + ["parallel"] * (rank - 1) + ["reduction"]
        body = "%p = arith.muli %a, %b : T\n%r = arith.addi %acc, %p : T"
        return self.generic([x, window], maps, loops, body, result, 0)

    def gather(self, x: Tensor) -> Tensor:
        """Reverses or rotates one dimension."""
        rank = x.data.ndim
        axis, rotates = self.number(0, rank - 1), self.number(0, 1)
        length = x.data.shape[axis]
        lines = [f"%i{i} = linalg.index {i} : index" for i in range(rank)]
        lines += [f"%n = arith.constant {length} : index"]
        lines += [f"%last = arith.constant {length - 1} : index"]
        if rotates:
            lines += [f"%s = arith.addi %i{axis}, %last : index", "%j = arith.remui %s, %n : index"]
        else:
            lines += [f"%j = arith.subi %last, %i{axis} : index"]
        indices = joined("%j" if i == axis else f"%i{i}" for i in range(rank))
        lines += [f"%r = tensor.extract {x.name}[{indices}] : {x.type}"]
        result = np.roll(x.data, 1, axis) if rotates else np.flip(x.data, axis)
        return self.generic([], [dims(rank)], ["parallel"] * rank, "\n".join(lines), result)

    def box(self, x: Tensor) -> tuple[tuple[Any, ...], str]:
        """Returns a random part of `x` as NumPy and as MLIR spell it."""
        first = [self.pick([0, self.number(0, n - 1)]) for n in x.data.shape]
        steps = [self.pick([1, 1, 1, 2]) for _ in first]
        most = [(n - 1 - f) // s + 1 for n, f, s in zip(x.data.shape, first, steps, strict=True)]
        sizes = [self.pick([n, self.number(1, n)]) for n in most]
        index = tuple(slice(f, f + n * s, s) for f, n, s in zip(first, sizes, steps, strict=True))
        return index, f"[{joined(first)}] [{joined(sizes)}] [{joined(steps)}]"

    def slice(self, x: Tensor) -> Tensor:
        index, text = self.box(x)
        part = x.data[index]
        return self.add(f"tensor.extract_slice {x.name}{text} : {x.type} to {type_of(part)}", part)

    def insert(self, x: Tensor) -> Tensor:
        index, text = self.box(x)
        result = x.data.copy()
        part = self.binary(self.partner(result[index].shape))
        if part.data.shape != result[index].shape:
            return part
        result[index] = part.data
        return self.add(
            f"tensor.insert_slice {part.name} into {x.name}{text} : {part.type} into {x.type}",
            result,
        )

    def pad(self, x: Tensor) -> Tensor:
        low, high = ([self.pick([0, 0, 1, 4]) for _ in x.data.shape] for _ in range(2))
        value = self.element()
        result = np.pad(x.data, list(zip(low, high, strict=True)), constant_values=value)
        return self.add(
            f"tensor.pad {x.name} low[{joined(low)}] high[{joined(high)}] {{\n"
            f"^bb0({joined(f'%{d}: index' for d in dims(x.data.ndim))}):\n"
            f"%v = arith.constant {value} : {x.element}\ntensor.yield %v : {x.element}\n"
            f"}} : {x.type} to {type_of(result)}",
            result,
        )

    def concat(self, x: Tensor) -> Tensor:
        axis, parts = self.number(0, x.data.ndim - 1), [x]
        for _ in range(self.number(1, 2)):
            shape = list(x.data.shape)
            shape[axis] = self.pick([shape[axis], self.pick(SIZES[:8])])
            parts.insert(self.number(0, 1), self.partner(shape))
        result = np.concatenate([part.data for part in parts], axis)
        return self.add(
            f"tensor.concat dim({axis}) {joined(part.name for part in parts)}"
            f" : ({joined(part.type for part in parts)}) -> {type_of(result)}",
            result,
        )

    def reshape(self, x: Tensor) -> Tensor:
        rows = self.pick([n for n in range(1, 9) if x.data.size % n == 0])
        result = x.data.reshape(rows, -1)
        shape = self.add(f"arith.constant dense<{list(result.shape)}> : tensor<2xindex>", result)
        return self.add(
            f"tensor.reshape {x.name}({shape.name})"
            f" : ({x.type}, tensor<2xindex>) -> {type_of(result)}",
            result,
        )
