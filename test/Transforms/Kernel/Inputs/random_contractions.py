"""Runs seeded random contractions as register tiles and as plain loops, and compares them.

The operands come in any order of dimensions, sign and width, constant or not, and the
epilogues have the shifts and clamps at which one short form gives way to another.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np

TARGETS = ["rv32imc_p0p9", "rv64imc_p0p9", "rv32imc_p0p20", "rv64imc_p0p20"]
LOOPS = ["n", "y", "x", "g", "o", "ky", "kx", "c"]


def tensor(shape: list[int], bits: int) -> str:
    return "tensor<" + "".join(f"{size}x" for size in shape) + f"i{bits}>"


def affine_map(loops: list[str], results: list[str]) -> str:
    return f"affine_map<({', '.join(loops)}) -> ({', '.join(results)})>"


class Function:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.lines: list[str] = []
        self.inputs: list[np.ndarray] = []
        self.results: list[tuple[str, str]] = []

    def pick(self, *choices: int) -> int:
        return int(self.rng.choice(choices))

    def emit(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, values: np.ndarray, bits: int) -> str:
        data = values.astype(f"<i{bits // 8}").tobytes().hex()
        return self.emit(f'arith.constant dense<"0x{data}"> : {tensor(list(values.shape), bits)}')

    def operand(self, shape: list[int], bits: int, is_constant: bool) -> str:
        top = 1 << (bits - 1)
        values = self.rng.integers(-top, top, shape)
        if self.pick(0, 0, 0, 1):
            values = np.where(values < 0, -top, top - 1)
        if is_constant:
            return self.constant(values, bits)
        self.inputs.append(values.astype(f"i{bits // 8}"))
        return f"%a{len(self.inputs) - 1}"

    def factor(self, name: str, bits: int, wide: int) -> str:
        sign = "u" if self.pick(0, 0, 1) and bits == 8 else "s"
        zero_point = self.pick(0, 0, 0, -128, 7, 128) if bits == 8 else 0
        return f"""%{name}w = arith.ext{sign}i %{name} : i{bits} to i{wide}
            %{name}z = arith.constant {zero_point} : i{wide}
            %{name}f = arith.subi %{name}w, %{name}z : i{wide}"""

    def add_contraction(self) -> None:
        size = {
            "n": self.pick(1, 1, 1, 2),
            "y": self.pick(1, 1, 3, 6),
            "x": self.pick(1, 5, 8, 13),
            "g": self.pick(1, 1, 2, 5),
            "o": self.pick(1, 1, 2, 3, 9),
            "ky": self.pick(1, 1, 2, 3),
            "kx": self.pick(1, 3, 5),
            "c": self.pick(1, 1, 3, 8, 21, 70),
        }
        bits, weight_bits = self.pick(8, 8, 8, 16), self.pick(8, 8, 8, 8, 16)
        wide = 64 if bits == 16 and self.pick(0, 1) else 32

        dims = [("n", size["n"], 0, 0), ("g", size["g"], 0, 0), ("c", size["c"], 0, 0)]
        for axis in "yx":
            stride, dilation = self.pick(1, 1, 2, 3), self.pick(1, 1, 2)
            extent = (size[axis] - 1) * stride + (size["k" + axis] - 1) * dilation + 1
            low, high = (min(self.pick(0, 1, 2), (extent - 1) // 2) for _ in range(2))
            index = f"{axis} * {stride} + k{axis} * {dilation}"
            dims.append((index, extent - low - high, low, high))
        order = self.rng.permutation(5) if self.pick(0, 1) else [0, 3, 4, 1, 2]
        indices, shape, lows, highs = (
            list(row) for row in zip(*(dims[i] for i in order), strict=True)
        )
        padded = [sum(parts) for parts in zip(shape, lows, highs, strict=True)]
        value = self.emit(f"arith.constant {self.pick(0, -128, 7)} : i{bits}")
        source = self.operand(shape, bits, False)
        source = self.emit(f"""tensor.pad {source} low{lows} high{highs} {{
            ^bb0({", ".join(f"%i{i}: index" for i in range(5))}):
              tensor.yield {value} : i{bits}
            }} : {tensor(shape, bits)} to {tensor(padded, bits)}""")

        taps = [str(loop) for loop in self.rng.permutation(LOOPS[3:])]
        filter_shape = [size[loop] for loop in taps]
        weights = self.operand(filter_shape, weight_bits, bool(self.pick(0, 1, 1)))
        outputs = [str(loop) for loop in self.rng.permutation(LOOPS[:5])]
        output_shape = [size[loop] for loop in outputs]
        sums = tensor(output_shape, wide)
        init = self.emit(f"arith.constant dense<{self.pick(0, 1000, -70000)}> : {sums}")
        maps = ", ".join(affine_map(LOOPS, results) for results in (indices, taps, outputs))
        iterators = ", ".join(['"parallel"'] * 5 + ['"reduction"'] * 3)
        result = self.emit(f"""linalg.generic {{indexing_maps = [{maps}],
              iterator_types = [{iterators}]}}
            ins({source}, {weights} : {tensor(padded, bits)}, {tensor(filter_shape, weight_bits)})
            outs({init} : {sums}) {{
            ^bb0(%x: i{bits}, %w: i{weight_bits}, %acc: i{wide}):
              {self.factor("x", bits, wide)}
              {self.factor("w", weight_bits, wide)}
              %product = arith.muli %xf, %wf : i{wide}
              %sum = arith.addi %acc, %product : i{wide}
              linalg.yield %sum : i{wide}
            }} -> {sums}""")
        if (bits, weight_bits) == (8, 8) and self.pick(0, 1, 1):
            self.add_requantization(result, outputs, size)
        else:
            self.results.append((result, sums))

    def add_requantization(self, sums: str, loops: list[str], size: dict[str, int]) -> None:
        channels = [size["g"], size["o"]]
        shape = [size[loop] for loop in loops]
        bits = self.pick(8, 8, 16)
        top = 1 << (bits - 1)
        least = self.pick(30, 31, 32, 33, 38, 38, 40, 43)
        # A power of two as the multiplier makes many sums ties.
        multipliers = self.rng.integers(1 << 30, self.pick(1 << 31, (1 << 30) + 1), channels)
        shifts = self.rng.integers(least, least + self.pick(1, 3, 19), channels)
        low, high = self.pick(-top, -top, -20, 3), self.pick(top - 1, top - 1, 100)
        zero_point = self.pick(low, 0, 11)
        rounding = "DOUBLE_ROUND" if self.pick(0, 1, 1) else "SINGLE_ROUND"
        operands = f"{sums}, {self.constant(multipliers, 32)}, {self.constant(shifts, 8)}"
        empty = self.emit(f"tensor.empty() : {tensor(shape, bits)}")
        maps = ", ".join(affine_map(loops, r) for r in (loops, ["g", "o"], ["g", "o"], loops))
        result = self.emit(f"""linalg.generic {{indexing_maps = [{maps}],
              iterator_types = [{", ".join(['"parallel"'] * 5)}]}}
            ins({operands} : {tensor(shape, 32)}, {tensor(channels, 32)}, {tensor(channels, 8)})
            outs({empty} : {tensor(shape, bits)}) {{
            ^bb0(%sum: i32, %m: i32, %s: i8, %out: i{bits}):
              %scaled = tosa.apply_scale %sum, %m, %s {{rounding_mode = {rounding}}}
                  : (i32, i32, i8) -> i32
              %zero = arith.constant {zero_point} : i32
              %low = arith.constant {low} : i32
              %high = arith.constant {high} : i32
              %moved = arith.addi %scaled, %zero : i32
              %above = arith.maxsi %moved, %low : i32
              %inside = arith.minsi %above, %high : i32
              %narrow = arith.trunci %inside : i32 to i{bits}
              linalg.yield %narrow : i{bits}
            }} -> {tensor(shape, bits)}""")
        self.results.append((result, tensor(shape, bits)))

    def text(self) -> str:
        arguments = ", ".join(
            f"%a{i}: {tensor(list(a.shape), 8 * a.itemsize)}" for i, a in enumerate(self.inputs)
        )
        names, types = (", ".join(column) for column in zip(*self.results, strict=True))
        body = "\n".join(self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"


def run(function: Function, folder: Path, *flags: str) -> list[np.ndarray]:
    elf = folder / "model.elf"
    compiler = ["rvp-compile", folder / "model.mlir", "-o", elf, "--verify-each", *flags]
    subprocess.run(compiler, check=True)
    outputs = [folder / f"y{i}.npy" for i in range(len(function.results))]
    inputs = [f"--input={folder}/x{i}.npy" for i in range(len(function.inputs))]
    simulator = ["rvp-sim", elf, *inputs, *(f"--output={path}" for path in outputs)]
    subprocess.run(simulator, check=True, stdout=subprocess.DEVNULL)
    return [np.load(path) for path in outputs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the files of the last function")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=8, help="functions of five contractions")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(args.seed, args.seed + args.count):
        function = Function(seed)
        for _ in range(5):
            function.add_contraction()
        (args.folder / "model.mlir").write_text(function.text())
        for i, values in enumerate(function.inputs):
            np.save(args.folder / f"x{i}.npy", values)
        march = f"--march={TARGETS[seed % len(TARGETS)]}"
        expected = run(function, args.folder, march, "--optimize=none")
        for simd in ("--simd=packed", "--simd=scalar"):
            got = run(function, args.folder, march, simd)
            for i, (ours, theirs) in enumerate(zip(got, expected, strict=True)):
                if not np.array_equal(ours, theirs):
                    print(f"seed {seed}, {march} {simd}: result {i} differs from plain loops")
                    return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
