"""Random TFLite graphs, each a function of its seed."""

from . import contractions, elementwise, litert_only, movement, recurrent, reductions
from .graph import LAYERS, Case, Graph, generate

__all__ = [
    "LAYERS",
    "Case",
    "Graph",
    "contractions",
    "elementwise",
    "generate",
    "litert_only",
    "movement",
    "recurrent",
    "reductions",
]
