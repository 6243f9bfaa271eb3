"""A model's inputs and outputs: their description, files, random values and agreement."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rvp.errors import Error
from rvp.files import MIB, StrPath, display_name, read_bytes

Array = NDArray[Any]

_MAX_FILE_BYTES = 512 * MIB

# Floating-point results depend on the order of a sum. Two agree within this
# fraction of the largest magnitude in the tensor.
_TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


@dataclass(frozen=True)
class TensorInfo:
    """A tensor at a model's edge. A quantised value q means scale * (q - zero_point)."""

    name: str
    #: NumPy's name of the element type, or "bfloat16".
    type: str
    shape: tuple[int, ...]
    scale: float | None = None
    zero_point: int = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that hold it. Those of bfloat16 hold its bits."""
        return np.dtype("uint16" if self.type == "bfloat16" else self.type)

    def quantize(self, real: ArrayLike) -> Array:
        """Converts real numbers to this tensor's type, rounding as TFLite does."""
        if self.type == "bfloat16":
            single = np.asarray(real, np.float32)
            bits = single.view(np.uint32).astype(np.uint64)
            nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
            return np.where(np.isnan(single), 0x7FC0, nearest_even).astype(np.uint16)
        if self.dtype.kind not in "iu":
            return np.asarray(real, self.dtype)
        if self.scale is None:
            raise Error(f"tensor '{self.name}' is {self.type} with no scale: it is not quantised")
        steps = (np.asarray(real, np.float32) / np.float32(self.scale)).astype(np.float64)
        if np.isnan(steps).any():
            raise Error(f"NaN cannot be quantised for tensor '{self.name}'")
        rounded = np.trunc(steps + np.copysign(0.5, steps)) + self.zero_point
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(rounded, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> NDArray[np.float32]:
        """Converts this tensor's values to the real numbers that they mean."""
        if self.type == "bfloat16":
            return np.asarray(np.asarray(stored, np.uint32) << 16, np.uint32).view(np.float32)
        real = (np.asarray(stored, np.float64) - self.zero_point) * (self.scale or 1.0)
        return np.asarray(real, np.float32)


def read_tensor(path: StrPath, info: TensorInfo) -> Array:
    """Reads a .npy file or raw bytes, shaped as `info` or as a series of such."""
    name, data = display_name(path), read_bytes(path, _MAX_FILE_BYTES)
    wanted = f"input '{info.name}' is {info.type} {list(info.shape)}"
    size = math.prod(info.shape) * info.dtype.itemsize
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        if len(data) != size:
            raise Error(f"{name}: not a .npy file, and {len(data)} bytes; {wanted}, {size} bytes")
        return np.frombuffer(data, info.dtype).reshape(info.shape)
    try:
        array: Array = np.load(io.BytesIO(data), allow_pickle=False)
    # NumPy lets the errors of Python's own parser through, of many types.
    except Exception as error:
        raise Error(f"{name}: a damaged .npy file: {error}") from error
    if array.dtype.newbyteorder("=") == info.dtype:
        array = array.astype(info.dtype, order="C")
        unbatched = info.shape[1:] if info.shape[:1] == (1,) else info.shape
        if array.shape in (info.shape, unbatched):
            return array.reshape(info.shape)
        if array.size and array.ndim and array.shape[1:] in (info.shape, unbatched):
            return array.reshape(-1, *info.shape)
    raise Error(f"{name}: holds {array.dtype.name} {list(array.shape)}, but {wanted}")


def read_inputs(paths: Sequence[StrPath], infos: Sequence[TensorInfo]) -> list[Array]:
    if len(paths) != len(infos):
        raise Error(f"the model has {len(infos)} inputs, but {len(paths)} files are given")
    return [read_tensor(path, info) for path, info in zip(paths, infos, strict=True)]


def random_inputs(infos: Sequence[TensorInfo], seed: int = 0) -> list[Array]:
    """Returns uniform values: 8- and 16-bit integers over their range, floats in [-1, 1].

    Wider integers are mostly indices, so they are 0 or 1.
    """
    random = np.random.RandomState(seed % 2**32)

    def draw(info: TensorInfo) -> Array:
        if info.type in _TOLERANCES:
            return info.quantize(random.uniform(-1, 1, info.shape))
        if info.dtype.kind == "b" or info.dtype.itemsize > 2:
            return np.asarray(random.randint(0, 2, info.shape), info.dtype)
        limits = np.iinfo(info.dtype)
        return np.asarray(random.randint(limits.min, limits.max + 1, info.shape), info.dtype)

    return [draw(info) for info in infos]


@dataclass(frozen=True)
class Difference:
    """How two tensors disagree."""

    count: int
    size: int
    largest: float
    first_index: tuple[int, ...]
    got: float
    expected: float

    def __str__(self) -> str:
        return (
            f"{self.count} of {self.size} values differ, by up to {self.largest:g}; the first, "
            f"at {list(self.first_index)}, is {self.got:g} instead of {self.expected:g}"
        )


def difference(got: Array, expected: Array, type: str) -> Difference | None:
    """Compares tensors of one size: integers exactly, floats up to rounding."""
    got = got.reshape(expected.shape)
    if type == "bfloat16":
        got, expected = map(TensorInfo("", type, ()).dequantize, (got, expected))
    if type not in _TOLERANCES:
        return difference_beyond(got, expected, 0)
    magnitude = np.abs(expected[np.isfinite(expected)].astype(np.float64)).max(initial=0)
    return difference_beyond(got, expected, _TOLERANCES[type] * magnitude)


def difference_beyond(got: Array, expected: Array, slack: Array | float) -> Difference | None:
    """Compares tensors of one size. Only an infinite `slack` lets a number pass for a NaN."""
    got = got.reshape(expected.shape)
    wide_got, wide_expected = got.astype(np.float64), expected.astype(np.float64)
    with np.errstate(invalid="ignore"):
        is_near = (np.abs(wide_got - wide_expected) <= slack) & (slack > 0) | np.isinf(slack)
    wrong = ~(is_near | (got == expected) | (np.isnan(wide_got) & np.isnan(wide_expected)))
    if not wrong.any():
        return None
    first = tuple(map(int, np.argwhere(wrong)[0]))
    largest = float(np.abs(wide_got[wrong] - wide_expected[wrong]).max())
    return Difference(
        int(wrong.sum()), wrong.size, largest, first, wide_got[first], wide_expected[first]
    )


def output_disagreement(
    infos: Sequence[TensorInfo], got: Sequence[Array], expected: Sequence[Array]
) -> str | None:
    """Describes the first output in which two runs differ."""
    for index, (info, ours, theirs) in enumerate(zip(infos, got, expected, strict=True)):
        if found := difference(ours, theirs, info.type):
            return f"output {index}: {found}"
    return None
