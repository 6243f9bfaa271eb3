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


class RegionProfile(Counts):
    name: str
    op: str
    calls: int
    macs: int


class Profile(TypedDict):
    version: int
    march: str
    total: Counts
    regions: list[RegionProfile]


class RegionStats(TypedDict):
    name: str
    op: str
    macs: int
    packed: bool
    reason: NotRequired[str]
    code_bytes: int
    weight_bytes: int
    live_bytes: int


class Stats(TypedDict):
    version: int
    text_bytes: int
    rodata_bytes: int
    arena_bytes: int
    stack_bytes: int
    macs: int
    regions: list[RegionStats]


def flash_bytes(stats: Stats) -> int:
    return stats["text_bytes"] + stats["rodata_bytes"]


def ram_bytes(stats: Stats) -> int:
    return stats["arena_bytes"] + stats["stack_bytes"]


def _counts(fields: Fields) -> Counts:
    return Counts(
        instructions=fields.count("instructions"),
        packed=fields.count("packed"),
        cycles=fields.count("cycles"),
    )


def load_profile(path: StrPath) -> Profile:
    """Reads a profile that `rvp-sim --profile` saved."""
    fields = Fields(read_json(path), display_name(path))
    fields.check_version("profile", PROFILE_VERSION)
    if "total" not in fields.values:
        raise Error(f"{fields.where}: not a profile of `rvp-sim --profile`: key 'total' is missing")
    return Profile(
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
