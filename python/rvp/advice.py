"""What to change in a model or its build, from measurements of that build."""

import re
from collections.abc import Iterator, Sequence

from rvp.compare import Advice, Build
from rvp.errors import Error
from rvp.profile import Profile, RegionStats, Stats
from rvp.program import Source, compile
from rvp.report.text import short_name

#: Advice that saves a smaller share of the time is left out.
LEAST_SHARE = 0.01
#: The most advice on single layers, of each kind.
MOST_LAYERS = 3
_NAME_WIDTH = 40
# A dot in a tile, with its share of the loads.
_DOT_CYCLES = 1.5


def advise(model: Source, flags: Sequence[str], build: Build) -> list[Advice]:
    """`flags` made `build`. A change that is only a flag is tried, at the cost of a build."""
    if build.stats is None:
        return []
    advice = [
        *_try_flags(model, flags, build, build.stats),
        *_largest(channel_advice(build.profile, build.stats)),
        *_largest(flash_advice(build.profile, build.stats)),
    ]
    least = LEAST_SHARE * build.profile["total"]["cycles"]
    return sorted((each for each in advice if each.cycles > least), key=lambda each: -each.cycles)


def _largest(advice: Iterator[Advice]) -> list[Advice]:
    return sorted(advice, key=lambda each: -each.cycles)[:MOST_LAYERS]


def _trials(stats: Stats) -> Iterator[tuple[str, str]]:
    """Yields each flag that may help, with its advice."""
    has_float_port = any(port["type"] == "float32" for port in stats["inputs"] + stats["outputs"])
    if has_float_port and any("quantize" in each["op"].lower() for each in stats["regions"]):
        yield "--quantized-io", "The model has float edges: pass integers, with --quantized-io."
    if stats["soft_float"]:
        march = re.sub(r"^(rv\d+im?a?)f?", r"\1f", stats["march"])
        if march != stats["march"]:
            yield f"--march={march}", f"Floats are in software: use an FPU, with --march={march}."


def _try_flags(model: Source, flags: Sequence[str], build: Build, stats: Stats) -> Iterator[Advice]:
    for flag, text in _trials(stats):
        name = flag.partition("=")[0]
        others = [each for each in flags if each.partition("=")[0] != name]
        try:
            program = compile(model, flags=[*others, flag])
        except Error:
            # A budget may rule the change out.
            continue
        inputs = [
            values if port.dtype == old["type"] else port.quantize(values)
            for port, old, values in zip(program.inputs, stats["inputs"], build.inputs, strict=True)
        ]
        cycles = program.run(*inputs).profile["total"]["cycles"]
        yield Advice(text, build.profile["total"]["cycles"] - cycles, tried=True)


def _channels(region: RegionStats) -> tuple[int, int]:
    """The last dimensions of the first input and of the result."""
    inputs, _, result = region["shapes"].rpartition(" -> ")
    first, last = (inputs or result).split(",")[0], result
    return int(first.rpartition("x")[2]), int(last.rpartition("x")[2])


def channel_advice(profile: Profile, stats: Stats) -> Iterator[Advice]:
    """Finds the hidden layers whose last few channels cost their readers a whole word."""
    word = 8 if stats["march"].startswith("rv64") else 4
    layers = [
        (region, counts["cycles"], *_channels(region))
        for region, counts in zip(stats["regions"], profile["regions"], strict=True)
        if region["macs"] and region["shapes"]
    ]
    for index, (region, cycles, before, channels) in enumerate(layers[:-1]):
        extra = channels % word
        if not region["packed"] or region["dropped_channels"] or before == channels:
            continue
        if channels < word or not 0 < extra <= word // 2:
            continue
        fewer, saved = channels - extra, 0
        for reader, reader_cycles, read, written in layers[index + 1 :]:
            if read == channels and reader["packed"]:
                # A reader saves one dot in each of its sums, and none of its epilogue.
                dots = int(_DOT_CYCLES * reader["macs"] / channels)
                share = reader_cycles * extra // channels
                saved += min(max(dots, share), reader_cycles * word // (fewer + word))
            if read != channels or written != channels:
                break
        if saved:
            yield Advice(
                f"{short_name(region['name'], _NAME_WIDTH)} has {channels} channels, just over a "
                f"multiple of the {word} that a register holds: train it with {fewer}.",
                cycles * extra // channels + saved,
            )


def flash_advice(profile: Profile, stats: Stats) -> Iterator[Advice]:
    """Finds the code and the weights that their layer waits for."""
    for region, counts in zip(stats["regions"], profile["regions"], strict=True):
        name = short_name(region["name"], _NAME_WIDTH)
        for waits, part in (
            (counts.get("code_wait_cycles", 0), "code"),
            (counts.get("constant_wait_cycles", 0), f"{region['weight_bytes']:,} B of weights"),
        ):
            if waits:
                share = waits / counts["cycles"]
                yield Advice(
                    f"{name} waits {share:.0%} of its time for flash: put its {part} in RAM.", waits
                )
