"""Lines up the profiles of several builds of one model, layer by layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rvp.errors import Error
from rvp.profile import Counts, Profile, Stats
from rvp.program import Source, compile
from rvp.tensors import Array, output_disagreement, read_inputs
from rvp.tools import in_parallel

#: A layer with a lower speed-up than this is marked as gaining nothing.
LEAST_GAIN = 1.02
#: Two builds of a layer save different registers, which can cost this much.
PROLOGUE_SLACK = 32


@dataclass(frozen=True)
class Build:
    """One way to compile the model. A saved profile comes without statistics."""

    label: str
    profile: Profile
    stats: Stats | None = None


@dataclass
class Cost:
    """What one build spends on a layer, or on several."""

    instructions: int = 0
    packed: int = 0
    cycles: int = 0
    #: Why the compiler left it scalar.
    reason: str = ""

    def add(self, counts: Counts) -> None:
        self.instructions += counts["instructions"]
        self.packed += counts["packed"]
        self.cycles += counts["cycles"]


@dataclass
class Row:
    """A layer, an operator or the whole model, with its cost in each build."""

    name: str
    op: str
    costs: list[Cost]
    macs: int = 0

    def speedup(self, build: int) -> float | None:
        """The first build's estimated cycles over this build's."""
        first, cycles = self.costs[0].cycles, self.costs[build].cycles
        return first / cycles if first and cycles else None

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
    clock_hz: float | None = None

    def __post_init__(self) -> None:
        self.layers = _align(self.builds)
        self.total = Row("total", "", [Cost() for _ in self.builds])
        self.total.macs = sum(layer.macs for layer in self.layers)
        for cost, build in zip(self.total.costs, self.builds, strict=True):
            cost.add(build.profile["total"])

    def by_operator(self) -> list[Row]:
        """Sums the layers of each operator, the costliest in the last build first."""
        rows: dict[str, Row] = {}
        for layer in self.layers:
            row = rows.setdefault(layer.op, Row(layer.op, layer.op, [Cost() for _ in self.builds]))
            row.macs += layer.macs
            for total, cost in zip(row.costs, layer.costs, strict=True):
                total.add(
                    Counts(instructions=cost.instructions, packed=cost.packed, cycles=cost.cycles)
                )
        return sorted(rows.values(), key=lambda row: -row.costs[-1].cycles)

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
        return 1e3 * row.costs[build].cycles / self.clock_hz if self.clock_hz else None

    def caveats(self) -> list[str]:
        lines = [*self.notes, "Instructions are exact. Cycles are estimates from a pipeline model."]
        if self.clock_hz:
            lines.append(
                f"Milliseconds are estimated at {self.clock_hz / 1e6:g} MHz, "
                "and assume memory with no wait states."
            )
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
            cost.reason = build.stats["regions"][costliest].get("reason", "")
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


def compare(
    model: Source,
    builds: Mapping[str, Sequence[str]],
    input_files: Sequence[str] = (),
    seed: int = 0,
) -> tuple[list[Build], list[str]]:
    """Builds with each label's flags and runs on the same inputs, which must give equal outputs.

    Returns the builds, and notes on what was run.
    """
    programs = in_parallel(lambda flags: compile(model, flags=flags), builds.values())
    inputs: list[Array]
    if input_files or not programs[0].inputs:
        inputs = read_inputs(input_files, programs[0].inputs)
        note = f"Inputs: {', '.join(input_files) or 'none'}."
    else:
        inputs = programs[0].random_inputs(seed)
        note = f"No inputs were given, so they are random, from seed {seed}."
    results = in_parallel(lambda program: program.run(*inputs), programs)

    labels = list(builds)
    for label, result in zip(labels[1:], results[1:], strict=True):
        if found := output_disagreement(programs[0].outputs, result.outputs, results[0].outputs):
            raise Error(f"{label} disagrees with {labels[0]} in {found}")
    return [
        Build(label, result.profile, program.stats)
        for label, program, result in zip(labels, programs, results, strict=True)
    ], [note, "The outputs of all builds agree."]
