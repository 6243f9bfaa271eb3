"""The JSON of `rvp-sim --profile` and `rvp-compile --stats`, as typed dictionaries."""

from typing import NotRequired, TypedDict

from rvp.errors import Error
from rvp.fields import Fields
from rvp.files import StrPath, display_name, read_json

PROFILE_VERSION = 1


class Counts(TypedDict):
    """Retired instructions, those of them that need P, and estimated cycles."""

    instructions: int
    packed: int
    cycles: int
    #: With a chip: the cycles spent waiting for memory, and those of them for flash.
    memory_cycles: NotRequired[int]
    code_wait_cycles: NotRequired[int]
    constant_wait_cycles: NotRequired[int]


class Chip(TypedDict):
    name: str
    mhz: int
    #: Bytes, or 0 where they are not known.
    flash: int
    ram: int


class RegionProfile(Counts):
    name: str
    op: str
    calls: int
    macs: int


class Profile(TypedDict):
    version: int
    march: str
    chip: NotRequired[Chip]
    total: Counts
    regions: list[RegionProfile]


class TensorStats(TypedDict):
    name: str
    type: str
    shape: list[int]
    offset: int
    bytes: int


class BufferStats(TypedDict):
    """A stretch of the arena, and the regions from its first use to its last."""

    name: str
    offset: int
    bytes: int
    first_region: int
    last_region: int


class RegionStats(TypedDict):
    name: str
    op: str
    macs: int
    packed: bool
    reason: NotRequired[str]
    shapes: str
    output: NotRequired[TensorStats]
    dropped_channels: int
    code_bytes: int
    weight_bytes: int
    live_bytes: int


class Stats(TypedDict):
    version: int
    march: str
    soft_float: bool
    text_bytes: int
    rodata_bytes: int
    arena_bytes: int
    state_bytes: int
    stack_bytes: int
    memories: dict[str, int]
    macs: int
    inputs: list[TensorStats]
    outputs: list[TensorStats]
    peak: list[TensorStats]
    buffers: NotRequired[list[BufferStats]]
    regions: list[RegionStats]


def flash_bytes(stats: Stats) -> int:
    return stats["text_bytes"] + stats["rodata_bytes"]


def ram_bytes(stats: Stats) -> int:
    banks = sum(size for name, size in stats["memories"].items() if name.startswith("bank"))
    return stats["arena_bytes"] + banks + stats["stack_bytes"]


def _counts(fields: Fields) -> Counts:
    counts = Counts(
        instructions=fields.count("instructions"),
        packed=fields.count("packed"),
        cycles=fields.count("cycles"),
    )
    for key in ("memory_cycles", "code_wait_cycles", "constant_wait_cycles"):
        if key in fields.values:
            counts[key] = fields.count(key)
    return counts


def _chip(fields: Fields) -> Chip:
    if fields.count("mhz") == 0:
        raise fields.error("mhz", "must be more than 0")
    return Chip(
        name=fields.text("name"),
        mhz=fields.count("mhz"),
        flash=fields.count("flash", 0),
        ram=fields.count("ram", 0),
    )


def load_profile(path: StrPath) -> Profile:
    """Reads a profile that `rvp-sim --profile` saved."""
    fields = Fields(read_json(path), display_name(path))
    fields.check_version("profile", PROFILE_VERSION)
    if "total" not in fields.values:
        raise Error(f"{fields.where}: not a profile of `rvp-sim --profile`: key 'total' is missing")
    profile = Profile(
        version=PROFILE_VERSION,
        march=fields.text("march"),
        total=_counts(fields.table("total")),
        regions=[
            RegionProfile(
                name=region.text("name"),
                op=region.text("op"),
                calls=region.count("calls"),
                macs=region.count("macs"),
                **_counts(region),
            )
            for region in fields.entries("regions")
        ],
    )
    if "chip" in fields.values:
        profile["chip"] = _chip(fields.table("chip"))
    return profile
