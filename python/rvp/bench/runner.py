"""Compiles and runs each entry of a suite."""

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from rvp import models
from rvp.bench.suite import Model, Suite
from rvp.errors import Error
from rvp.profile import Profile, Stats, flash_bytes, ram_bytes
from rvp.program import Source, compile
from rvp.tensors import Array, TensorInfo, output_disagreement, read_inputs
from rvp.tools import in_parallel

#: The figures that repeat exactly, and so can be held to a baseline.
METRICS = ("instructions", "cycles", "flash_bytes", "ram_bytes")


@dataclass(frozen=True)
class Run:
    """One model on one target with one flag set: its figures, or why it has none."""

    model: str
    target: str
    flags: str
    figures: dict[str, int]
    compile_seconds: float | None = None
    error: str | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.model, self.target, self.flags


_Outputs = tuple[list[TensorInfo], list[Array]]


def figures(profile: Profile, stats: Stats) -> dict[str, int]:
    total = profile["total"]
    values = total["instructions"], total["cycles"], flash_bytes(stats), ram_bytes(stats)
    return dict(zip(METRICS, values, strict=True))


def _target_flag(target: str) -> str:
    return f"--march={target}" if target.lower().startswith("rv") else f"--mcpu={target}"


def run_suite(
    suite: Suite, jobs: int | None = None, on_done: Callable[[], None] = lambda: None
) -> list[Run]:
    """Returns every run in the suite's order. All builds of a model must agree on its outputs."""

    @functools.lru_cache(maxsize=4)
    def source(index: int) -> Source:
        model = suite.models[index]
        return model.path or models.generate(model.generator, **model.parameters)

    def measure(entry: tuple[int, str, str]) -> tuple[Run, _Outputs | None]:
        index, target, flags = entry
        run = Run(suite.models[index].name, target, flags, {})
        try:
            options = [_target_flag(target), *suite.flag_sets[flags]]
            return _measure(run, suite.models[index], source(index), options)
        except Error as error:
            return replace(run, error=str(error)), None
        finally:
            on_done()

    entries = [
        (index, target, flags)
        for index in range(len(suite.models))
        for target in suite.targets
        for flags in suite.flag_sets
    ]
    runs = []
    first: dict[str, tuple[Run, list[Array]]] = {}
    for run, outputs in in_parallel(measure, entries, jobs):
        if outputs is not None:
            other, expected = first.setdefault(run.model, (run, outputs[1]))
            if found := output_disagreement(*outputs, expected):
                run = replace(run, error=f"disagrees with {other.target} {other.flags} in {found}")
        runs.append(run)
    return runs


def _measure(run: Run, model: Model, source: Source, flags: list[str]) -> tuple[Run, _Outputs]:
    start = time.perf_counter()
    program = compile(source, flags=flags)
    seconds = time.perf_counter() - start
    inputs = read_inputs(model.inputs, program.inputs) if model.inputs else program.random_inputs()
    result = program.run(*inputs)
    measured = replace(run, figures=figures(result.profile, program.stats), compile_seconds=seconds)
    return measured, (program.outputs, result.outputs)
