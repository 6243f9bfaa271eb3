"""Checks random chains of integer generics against upstream MLIR.

usage: random_bodies.py FIRST_SEED COUNT

The chains are made of what the simplifying passes look for: offsets, rescales, clamps, flips
and casts, on operands that are narrow, broadcast or constant.
"""

import random
import sys

from upstream import check_all

ROWS, COLUMNS = 24, 20
MAPS = {"full": "(i, j)", "row": "(j)", "column": "(i)"}
SHAPES = {"full": f"{ROWS}x{COLUMNS}", "row": f"{COLUMNS}", "column": f"{ROWS}"}


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.count = 0

    def op(self, text: str) -> str:
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def apply(self, name: str, value: str, other: str | int, bits: int) -> str:
        if isinstance(other, int):
            other = self.op(f"arith.constant {other} : i{bits}")
        return self.op(f"arith.{name} {value}, {other} : i{bits}")

    def cast(self, value: str, old: int, new: int) -> str:
        if old == new:
            return value
        name = "trunci" if new < old else self.random.choice(["extsi", "extsi", "extui"])
        return self.op(f"arith.{name} {value} : i{old} to i{new}")

    def multiplier(self) -> int:
        value = self.random.randrange(1 << 30, 1 << 31)
        zeros = self.random.choice([0, 0, 0, 16, 24, 30])
        return value >> zeros << zeros

    def rescale(self, value: str, bits: int, scale: tuple[str, str] | None, shift: int) -> str:
        multiplier, amount = scale or (
            self.op(f"arith.constant {self.multiplier()} : i32"),
            self.op(f"arith.constant {shift} : i8"),
        )
        mode = self.random.choice(["SINGLE_ROUND", "DOUBLE_ROUND", "DOUBLE_ROUND"])
        scaled = self.op(
            f"tosa.apply_scale {value}, {multiplier}, {amount} {{rounding_mode = {mode}}}"
            f" : (i{bits}, i32, i8) -> i32"
        )
        return self.cast(scaled, 32, bits)

    def operand(self, value: str, width: int, bits: int) -> str:
        pick = self.random
        if width == 8 and pick.random() < 0.3:
            value = self.apply("xori", value, -128, 8)
        value = self.cast(value, width, bits)
        value = self.apply("subi", value, pick.randint(-128, 127), bits)
        if width < 32 and pick.random() < 0.5:
            value = self.apply("shli", value, pick.randint(0, 28 - width), bits)
            value = self.rescale(value, bits, None, pick.randint(29, 36))
        return value

    def body(self, widths: list[int], result: int, shift: int, per_channel: bool) -> None:
        pick = self.random
        bits = pick.choice([32, 32, 32, 64])
        value = self.operand("%a0", widths[0], bits)
        if len(widths) > 1:
            name = pick.choice(["addi", "addi", "subi", "muli", "maxsi"])
            value = self.apply(name, value, self.operand("%a1", widths[1], bits), bits)
        if pick.random() < 0.2:
            name = pick.choice(["divsi", "remsi", "shrsi", "shrui", "andi", "divui"])
            value = self.apply(name, value, pick.randint(1, 20), bits)
        value = self.cast(self.cast(value, bits, 32), 32, bits)
        value = self.rescale(value, bits, ("%m", "%s") if per_channel else None, shift)
        zero = pick.choice([-128, 0, pick.randint(-128, 127)])
        value = self.apply("addi", value, zero, bits)
        if result < 32:
            limit = 1 << result - 1
            value = self.apply("maxsi", value, pick.choice([-limit, -limit, zero]), bits)
            value = self.apply("minsi", value, pick.choice([limit - 1, limit - 1, 127]), bits)
        value = self.cast(value, bits, result)
        for name, constant in ("maxsi", -90), ("minsi", 100), ("xori", -128):
            if pick.random() < 0.25:
                value = self.apply(name, value, constant, result)
        self.lines.append(f"linalg.yield {value} : i{result}")

    def generic(self, inputs: list[tuple[str, str, int]]) -> tuple[str, str, int]:
        pick = self.random
        widths = [width for _, _, width in inputs]
        names = [f"%a{index}" for index in range(len(inputs))]
        result, per_channel = pick.choice([8, 8, 8, 16, 32]), pick.random() < 0.25
        shift = pick.choice([pick.randint(2, 62), pick.randint(28, 36), pick.randint(31, 52)])
        if per_channel:
            multipliers = [self.multiplier() for _ in range(COLUMNS)]
            shifts = [max(shift - pick.randint(0, 3), 2) for _ in range(COLUMNS)]
            for values, width in (multipliers, 32), (shifts, 8):
                constant = self.op(f"arith.constant dense<{values}> : tensor<{COLUMNS}xi{width}>")
                inputs = [*inputs, (constant, "row", width)]
            names += ["%m", "%s"]
        tensor = f"tensor<{SHAPES['full']}xi{result}>"
        empty = self.op(f"tensor.empty() : {tensor}")
        kinds = [kind for _, kind, _ in inputs] + ["full"]
        maps = ", ".join(f"affine_map<(i, j) -> {MAPS[kind]}>" for kind in kinds)
        name = self.op(
            f"linalg.generic {{indexing_maps = [{maps}],"
            ' iterator_types = ["parallel", "parallel"]}'
            f" ins({', '.join(name for name, _, _ in inputs)} : {types(inputs)})"
            f" outs({empty} : {tensor}) {{"
        )
        arguments = [f"{name}: i{width}" for name, (*_, width) in zip(names, inputs, strict=True)]
        self.lines.append(f"^bb0({', '.join(arguments)}, %out: i{result}):")
        self.body(widths, result, shift, per_channel)
        self.lines.append(f"}} -> {tensor}")
        return name, "full", result


def types(tensors: list[tuple[str, str, int]]) -> str:
    return ", ".join(f"tensor<{SHAPES[kind]}xi{width}>" for _, kind, width in tensors)


def make_model(seed: int) -> str:
    writer = Writer(seed)
    pick = writer.random
    shapes = [("full", 8), ("full", 8), ("full", 16), ("full", 32), ("row", 8), ("column", 8)]
    inputs = [(f"%x{index}", *shape) for index, shape in enumerate(shapes)]
    outputs = []
    for _ in range(12):
        value = pick.choice(inputs[:4])
        for _ in range(pick.choice([1, 1, 2, 3])):
            value = writer.generic([value, *pick.sample(inputs, pick.randint(0, 1))])
        outputs.append(value)
    arguments = ", ".join(f"{tensor[0]}: {types([tensor])}" for tensor in inputs)
    returned = ", ".join(name for name, _, _ in outputs)
    return "\n".join(
        [
            f"// seed {seed}",
            f"func.func @main({arguments}) -> ({types(outputs)}) {{",
            *writer.lines,
            f"return {returned} : {types(outputs)} }}",
        ]
    )


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    sys.exit(check_all([make_model(seed) for seed in range(first, first + count)]))
