"""Profiles with chosen figures, for the tests that need no tool."""

from rvp.compare import Build, Comparison
from rvp.profile import Profile, RegionProfile


def region(
    name: str, cycles: int, packed: int = 0, macs: int = 0, op: str = "CONV_2D"
) -> RegionProfile:
    """A region of half as many instructions as cycles."""
    return RegionProfile(
        name=name, op=op, calls=1, macs=macs, instructions=cycles // 2, packed=packed, cycles=cycles
    )


def profile(*regions: RegionProfile) -> Profile:
    total = {
        key: sum(each[key] for each in regions) for key in ("instructions", "packed", "cycles")
    }
    return Profile(version=1, march="rv32imc_p0p9", total=total, regions=list(regions))


def comparison(scalar: Profile, packed: Profile, clock_hz: float | None = None) -> Comparison:
    return Comparison("model", [Build("scalar", scalar), Build("packed", packed)], [], clock_hz)
