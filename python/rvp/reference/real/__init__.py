"""What each operator means, in float64 and exact integers.

These follow the operators' definitions, not any kernel, so that a fault which the compiler
shares with an interpreter shows.
"""

from rvp.reference.real import (
    contractions,
    elementwise,
    movement,
    ranking,
    recurrent,
    reductions,
    spectra,
)
from rvp.reference.real.table import OPERATORS, Kind

__all__ = [
    "OPERATORS",
    "Kind",
    "contractions",
    "elementwise",
    "movement",
    "ranking",
    "recurrent",
    "reductions",
    "spectra",
]
