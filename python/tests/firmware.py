"""Links a model's object into firmware/main.c, and runs that on rvp-sim or on the host."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import rvp
from conftest import ROOT
from rvp.tools import run_tool

BOARD = ROOT / "examples" / "firmware"
PASSED = 100
FAULTS = {
    101: "an output is wrong",
    102: "it wrote past a buffer",
    103: "a step was too long",
    104: "the self-test failed",
    105: "the counters do not add up",
}
_REGISTERS = re.compile(r"(\w+)=0x(\w+)")
_ACCESS = re.compile(r"f?([ls])([bhwd])u? +\w+, (-?\d+)\((\w+)\)")


@dataclass(frozen=True)
class Samples:
    """For each input and each output, the tensors of a series of inferences."""

    inputs: list[np.ndarray]
    outputs: list[np.ndarray]

    @staticmethod
    def of(model: bytes, march: str, count: int = 2) -> "Samples":
        """Takes the outputs from a build with no firmware option."""
        program = rvp.compile(model, march=march)
        drawn = [program.random_inputs(seed) for seed in range(count)]
        inputs = [np.stack(each) for each in zip(*drawn, strict=True)]
        return Samples(inputs, program.run(*inputs).outputs)

    def to_c(self) -> Iterator[str]:
        yield f"#define SAMPLES {len(self.outputs[0])}"
        for macro, name, ports in (
            ("INPUTS", "given", self.inputs),
            ("OUTPUTS", "wanted", self.outputs),
        ):
            yield f"#define {macro}(X) " + " ".join(f"X({n})" for n in range(len(ports)))
            for n, series in enumerate(ports):
                rows = ",".join("{{" + ",".join(map(str, x.tobytes())) + "}}" for x in series)
                kind = f"struct {{ uint8_t bytes[{series[0].nbytes}] ALIGNED; }}"
                yield f"const {kind} {name}{n}[] = {{{rows}}};"


def cross_flags(march: str) -> list[str]:
    """GCC's flags for the ISA without its P, and for the ABI that rvp-compile takes."""
    base = march.split("_")[0]
    abi = "ilp32" if base.startswith("rv32") else "lp64"
    abi += "d" if "d" in base else "f" if "f" in base else ""
    return [f"-march={base}_zicsr", f"-mabi={abi}", "-mcmodel=medany", "-ffreestanding"]


def symbols(program: Path) -> dict[str, range]:
    listing = subprocess.check_output(["riscv64-unknown-elf-nm", "-P", program], text=True)
    rows = [[*line.split(), "0"] for line in listing.splitlines()]
    return {row[0]: range(int(row[2], 16), int(row[2], 16) + int(row[3], 16)) for row in rows}


class Firmware:
    def __init__(
        self,
        folder: Path,
        model: bytes,
        march: str,
        samples: Samples,
        *flags: str,
        self_test: bool = False,
        gnu_as: bool = False,
        c_flags: Sequence[str] = (),
        script: Path = BOARD / "board.ld",
    ) -> None:
        self.march, self.object, self.program = march, folder / "m.o", folder / "program"
        (folder / "model").write_bytes(model)
        options = ["--emit=obj", "--name=m", f"--march={march}", f"--stats={folder / 'stats'}"]
        for kind, ports in (("input", samples.inputs), ("output", samples.outputs)):
            for n, series in enumerate(ports if self_test else ()):
                (folder / f"{kind}{n}").write_bytes(series[0].tobytes())
                options.append(f"--embed-{kind}={folder / f'{kind}{n}'}")
        run_tool("rvp-compile", str(folder / "model"), "-o", str(self.object), *options, *flags)
        if gnu_as:
            listing = str(folder / "m.s")
            run_tool(
                "rvp-compile",
                str(folder / "model"),
                "-o",
                listing,
                "--emit=asm",
                *options[1:],
                *flags,
            )
            assembler = ["riscv64-unknown-elf-gcc", "-c", *cross_flags(march)]
            subprocess.run([*assembler, listing, "-o", self.object], check=True)
        self.stats = json.loads((folder / "stats").read_text())

        #: Those that the model writes.
        self.memories = [name for name in self.stats["memories"] if not name.startswith("input")]
        listed = " ".join(f"X({name}, M_{name.upper()}_BYTES)" for name in self.memories)
        lines = [*samples.to_c(), f"#define MEMORIES(X) {listed}"]
        lines += ["#define EXTERNAL_INPUTS"] * ("input0" in self.stats["memories"])
        lines += ["#define SELF_TEST"] * self_test
        (folder / "samples.h").write_text("\n".join(lines) + "\n")

        command = [os.environ.get("CC", "clang-22")]
        if march != "host":
            command = ["riscv64-unknown-elf-gcc", *cross_flags(march), "-nostdlib", f"-I{BOARD}"]
            command += ["-T", script, BOARD / "start.S", BOARD / "board.c"]
        command += ["-O1", "-Wall", "-Wno-unused", "-Werror", f"-I{folder}", *c_flags]
        main = Path(__file__).with_suffix("") / "main.c"
        subprocess.run([*command, main, self.object, "-o", self.program], check=True)

    def run(self, *flags: str) -> str:
        command = [self.program]
        if self.march != "host":
            simulator = Path(os.environ["RVP_BIN"]) / "rvp-sim"
            command = [simulator, self.program, f"--march={self.march}", *flags]
            command.append("--max-instructions=2000000000")
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert done.returncode == PASSED, FAULTS.get(done.returncode, done.stderr)
        return done.stdout

    def count_steps(self) -> tuple[int, int]:
        """Runs it. Returns the steps of an inference, and the instructions of the longest."""
        steps, longest = self.run().split()[:2]
        return int(steps), int(longest)

    def accesses(self) -> Iterator[tuple[bool, int, int, int]]:
        """Runs it. Yields the model's accesses: whether it stores, address, bytes, and `sp`."""
        found = symbols(self.program)
        own = [found[name] for name in symbols(self.object) if name in found]
        is_own: dict[str, bool] = {}
        values = {"zero": 0}
        for line in self.run("--trace").splitlines():
            pc, colon, rest = line.partition(":")
            if colon and (access := _ACCESS.search(rest)):
                if pc not in is_own:
                    is_own[pc] = any(int(pc, 16) in each for each in own)
                if is_own[pc]:
                    address = values[access[4]] + int(access[3])
                    yield access[1] == "s", address, 1 << "bhwd".index(access[2]), values["sp"]
            values.update((name, int(value, 16)) for name, value in _REGISTERS.findall(rest))
