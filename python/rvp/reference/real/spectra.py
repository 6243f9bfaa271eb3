"""The Fourier transform, and the parts of its results."""

from typing import Any

import numpy as np

from rvp.reference.model import Layer
from rvp.reference.real.table import Kind, operator
from rvp.tensors import Array


@operator("RFFT2D", Kind.MIXES)
def _rfft(layer: Layer, x: Array, lengths: Array) -> Array:
    return np.fft.rfft2(x, lengths.tolist())


@operator("COMPLEX_ABS IMAG REAL", Kind.POINTWISE)
def _part(layer: Layer, x: Array) -> Any:
    return abs(x) if layer.op == "COMPLEX_ABS" else x.real if layer.op == "REAL" else x.imag
