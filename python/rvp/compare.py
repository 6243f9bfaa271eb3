"""Lines up the profiles of several builds of one model, layer by layer."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rvp.errors import Error
from rvp.profile import Counts, Profile, Stats, flash_bytes, ram_bytes
from rvp.program import Program, Result, Source, compile
from rvp.tensors import Array, output_disagreement, read_inputs
from rvp.tools import in_parallel

#: A layer with a lower speed-up than this is marked as gaining nothing.
LEAST_GAIN = 1.02
#: Two builds of a layer save different registers, which can cost this much.
PROLOGUE_SLACK = 32
# In the compiler's message about a budget.
_PAST_BUDGET = "error: the model does not fit"
_LEAST = re.compile(r"the least that would fit is \d+ bytes")


@dataclass(frozen=True)
class Build:
    """One way to compile the model. A saved profile comes without statistics."""

    label: str
    profile: Profile
    stats: Stats | None = None
    #: What it ran on.
    inputs: Sequence[Array] = ()

    @property
    def clock_hz(self) -> float | None:
        return self.profile["chip"]["mhz"] * 1e6 if "chip" in self.profile else None

    def fit(self) -> tuple[bool, str] | None:
        """Whether the model fits the chip's memories, and a sentence that says so."""
        chip = self.profile.get("chip")
        if not chip or not self.stats or not (chip["flash"] or chip["ram"]):
            return None
        needs = [
            ("flash", flash_bytes(self.stats), chip["flash"]),
            ("RAM", ram_bytes(self.stats), chip["ram"]),
        ]
        fits = all(need <= room for _, need, room in needs if room)
        parts = [
            f"{need / room:.0%} of its {room:,} B of {name}" if room else f"its {name} is not known"
            for name, need, room in needs
        ]
        return fits, f"{'Fits' if fits else 'Does not fit'} {chip['name']}: {', '.join(parts)}."


@dataclass(frozen=True)
class Advice:
    """A change to one build, and the cycles that it would save."""

    text: str
    cycles: int
    #: Whether the change was tried. If not, the gain comes from the build's profile.
    tried: bool = False


@dataclass
class Cost:
    """What one build spends on a layer, or on several."""

    instructions: int = 0
    packed: int = 0
    cycles: int = 0
    memory_cycles: int = 0
    #: Why the compiler left it scalar.
    reason: str = ""
    #: From the statistics, where there are any.
    shapes: str = ""
    flash_bytes: int | None = None
    ram_bytes: int | None = None

    def add(self, counts: Counts) -> None:
        self.instructions += counts["instructions"]
        self.packed += counts["packed"]
        self.cycles += counts["cycles"]
        self.memory_cycles += counts.get("memory_cycles", 0)

    @property
    def waiting(self) -> float:
        """The share of the cycles that goes to waits for memory."""
        return self.memory_cycles / (self.cycles or 1)


@dataclass
class Row:
    """A layer, an operator or the whole model, with its cost in each build."""

    name: str
    op: str
    costs: list[Cost]
    macs: int = 0

    def per_mac(self, build: int) -> float | None:
        instructions = self.costs[build].instructions
        return instructions / self.macs if self.macs and instructions else None

    def no_gain(self, build: int) -> str:
        """Why this build gains nothing here over the first, or "" if it does gain."""
        first, cost = self.costs[0], self.costs[build]
        if build == 0 or not cost.cycles or first.cycles >= LEAST_GAIN * cost.cycles:
            return ""
        if not first.cycles:
            return cost.reason or "only this build has the region"
        if not cost.packed:
            return cost.reason or "runs no P instruction"
        return "both builds are packed" if first.packed else "its P instructions save no cycles"


@dataclass
class Comparison:
    """Builds of one model. Speed-ups are over the first."""

    title: str
    builds: list[Build]
    #: What a reader must know of the figures, such as which inputs were used.
    notes: list[str] = field(default_factory=list)
    #: Overrides the chips' own clocks.
    clock_hz: float | None = None
    #: Whether the builds differ in budget or chip, so that their totals are the point.
    is_sweep: bool = False
    #: For the build `subject`, the largest gain first.
    advice: list[Advice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.layers = _align(self.builds)
        self.total = Row("total", "", [Cost() for _ in self.builds])
        self.total.macs = sum(layer.macs for layer in self.layers)
        for cost, build in zip(self.total.costs, self.builds, strict=True):
            cost.add(build.profile["total"])
            if build.stats:
                cost.flash_bytes, cost.ram_bytes = flash_bytes(build.stats), ram_bytes(build.stats)
        #: Cycles can be compared only at one clock, so a time is in ms where all builds have one.
        self.is_timed = all(map(self.clock, range(len(self.builds))))
        #: The build that reports describe in full: the second of a pair, else the fastest.
        self.subject = 1
        if self.is_sweep or len(self.builds) != 2:
            self.subject = min(range(len(self.builds)), key=lambda b: self.time(self.total, b))

    def clock(self, build: int) -> float | None:
        return self.clock_hz or self.builds[build].clock_hz

    def time(self, row: Row, build: int) -> float:
        """Milliseconds if `is_timed`, else cycles."""
        return (self.is_timed and self.milliseconds(row, build)) or row.costs[build].cycles

    def speedup(self, row: Row, build: int) -> float | None:
        """The first build's estimated time over this build's."""
        first, cycles = row.costs[0].cycles, row.costs[build].cycles
        clocks = (self.clock(build) or 1) / (self.clock(0) or 1) if self.is_timed else 1
        return clocks * first / cycles if first and cycles else None

    def by_operator(self) -> list[Row]:
        """Sums the layers of each operator, the costliest in `subject` first."""
        rows: dict[str, Row] = {}
        for layer in self.layers:
            row = rows.setdefault(layer.op, Row(layer.op, layer.op, [Cost() for _ in self.builds]))
            row.macs += layer.macs
            for total, cost in zip(row.costs, layer.costs, strict=True):
                total.add(
                    Counts(instructions=cost.instructions, packed=cost.packed, cycles=cost.cycles)
                )
        return sorted(rows.values(), key=lambda row: -row.costs[self.subject].cycles)

    def slower_layers(self, build: int) -> list[str]:
        """Describes each layer that takes more instructions or cycles than in the first build."""
        return [
            f"{layer.name} ({layer.op}): {cost.instructions} instructions and {cost.cycles} "
            f"cycles, against {first.instructions} and {first.cycles}"
            for layer in self.layers
            for first, cost in [(layer.costs[0], layer.costs[build])]
            if max(cost.instructions - first.instructions, cost.cycles - first.cycles)
            > PROLOGUE_SLACK
        ]

    def share(self, row: Row, build: int) -> float:
        """The fraction of the build's estimated cycles that `row` takes."""
        return row.costs[build].cycles / (self.total.costs[build].cycles or 1)

    def milliseconds(self, row: Row, build: int) -> float | None:
        clock = self.clock(build)
        return 1e3 * row.costs[build].cycles / clock if clock else None

    def caveats(self) -> list[str]:
        lines = [*self.notes, "Instructions are exact. Cycles are estimates from a pipeline model."]
        chips = [build.profile["chip"] for build in self.builds if "chip" in build.profile]
        if self.clock_hz:
            lines.append(f"Milliseconds are estimated at {self.clock_hz / 1e6:g} MHz.")
        elif chips:
            clocks = dict.fromkeys(f"{chip['name']} at {chip['mhz']} MHz" for chip in chips)
            lines.append(f"Milliseconds are estimated for {', '.join(clocks)}.")
        if chips:
            lines.append("On a chip, code and weights come from flash, and the caches start cold.")
        if len(chips) < len(self.builds) and (chips or self.clock_hz):
            lines.append("Without a chip, memory has no wait states.")
        return lines


def _layers(build: Build) -> dict[str, Row]:
    """Sums the regions of each name: a layer's layout and state copies count with it."""
    grouped: dict[str, list[int]] = {}
    regions = build.profile["regions"]
    for index, region in enumerate(regions):
        grouped.setdefault(region["name"], []).append(index)
    layers = {}
    for name, indices in grouped.items():
        costliest = max(indices, key=lambda index: regions[index]["cycles"])
        cost = Cost()
        if build.stats:
            stats = build.stats["regions"]
            cost.reason = stats[costliest].get("reason", "")
            cost.shapes = stats[costliest]["shapes"]
            cost.flash_bytes = sum(
                stats[i]["code_bytes"] + stats[i]["weight_bytes"] for i in indices
            )
            cost.ram_bytes = max(stats[i]["live_bytes"] for i in indices)
        for index in indices:
            cost.add(regions[index])
        macs = sum(regions[index]["macs"] for index in indices)
        layers[name] = Row(name, regions[costliest]["op"], [cost], macs)
    return layers


def _align(builds: Sequence[Build]) -> list[Row]:
    """Makes a row of each layer, in execution order. A build may lack a layer."""
    rows: dict[str, Row] = {}
    places: dict[str, tuple[int, int, int]] = {}
    for index, build in enumerate(builds):
        anchor = -1
        for position, (name, layer) in enumerate(_layers(build).items()):
            if name not in rows:
                rows[name] = Row(name, layer.op, [Cost() for _ in builds])
                places[name] = (anchor if index else position, index, position)
            anchor = places[name][0]
            rows[name].costs[index] = layer.costs[0]
            rows[name].macs = max(rows[name].macs, layer.macs)
    return [rows[name] for name in sorted(rows, key=places.__getitem__)]


def _compile_all(
    model: Source, builds: Mapping[str, Sequence[str]], on_step: Callable[[], None]
) -> tuple[dict[str, Program], list[str]]:
    """Returns the programs by label, and a note on each build that is past its budget."""

    def attempt(flags: Sequence[str]) -> Program | Error:
        try:
            return compile(model, flags=flags)
        except Error as error:
            if _PAST_BUDGET not in str(error):
                raise
            return error
        finally:
            on_step()

    results = dict(zip(builds, in_parallel(attempt, builds.values()), strict=True))
    programs = {label: each for label, each in results.items() if isinstance(each, Program)}
    errors = {label: each for label, each in results.items() if isinstance(each, Error)}
    if not programs:
        raise next(iter(errors.values()))
    return programs, [
        f"{label} does not fit: {'; '.join(_LEAST.findall(str(error))) or 'see rvp-compile'}."
        for label, error in errors.items()
    ]


def compare(
    model: Source,
    builds: Mapping[str, Sequence[str]],
    input_files: Sequence[str] = (),
    seed: int = 0,
    on_step: Callable[[], None] = lambda: None,
) -> tuple[list[Build], list[str]]:
    """Builds with each label's flags and runs on the same inputs, which must give equal outputs.

    Returns the builds that fit their budgets, and notes on what was run.
    `on_step` is called after each compilation and each run.
    """
    by_label, notes = _compile_all(model, builds, on_step)
    labels, programs = list(by_label), list(by_label.values())
    tensors = programs[0].inputs
    inputs = read_inputs(input_files, tensors) if input_files else programs[0].random_inputs(seed)
    note = f"No inputs were given, so they are random, from seed {seed}."
    if input_files or not inputs:
        note = f"Inputs: {', '.join(input_files) or 'none'}."

    def run(program: Program) -> Result:
        result = program.run(*inputs)
        on_step()
        return result

    results = in_parallel(run, programs)
    for label, result in zip(labels[1:], results[1:], strict=True):
        if found := output_disagreement(programs[0].outputs, result.outputs, results[0].outputs):
            raise Error(f"{label} disagrees with {labels[0]} in {found}")
    return [
        Build(label, result.profile, program.stats, inputs)
        for label, program, result in zip(labels, programs, results, strict=True)
    ], [*notes, note, "The outputs of all builds agree."]
