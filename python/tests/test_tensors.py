"""Quantisation, tensor files and agreement."""

from pathlib import Path

import numpy as np
import pytest

from rvp import Error, TensorInfo
from rvp.tensors import difference, read_tensor

INT16 = TensorInfo("x", "int16", (1, 2, 3), 0.5, 0)
VALUES = np.arange(6, dtype=np.int16).reshape(1, 2, 3)


def test_quantize_rounds_ties_away_from_zero_and_saturates() -> None:
    info = TensorInfo("x", "int8", (6,), 0.5, -3)
    stored = info.quantize([0.25, -0.25, 1.25, 0.2, 1e9, -np.inf])
    np.testing.assert_array_equal(stored, np.int8([-2, -4, 0, -3, 127, -128]), strict=True)
    np.testing.assert_array_equal(info.dequantize(stored[[0, 4]]), [0.5, 65])


def test_quantize_refuses_what_has_no_value() -> None:
    with pytest.raises(Error, match="NaN"):
        INT16.quantize([np.nan])
    with pytest.raises(Error, match="not quantised"):
        TensorInfo("index", "int32", (1,)).quantize([1.0])


def test_bfloat16_rounds_to_even() -> None:
    info = TensorInfo("x", "bfloat16", (3,))
    assert info.quantize([1, 1 + 2**-8, 1 + 3 * 2**-8]).tolist() == [0x3F80, 0x3F80, 0x3F82]
    assert info.dequantize([0xC000]).tolist() == [-2]


@pytest.mark.parametrize(
    "stored", [VALUES, VALUES[0], VALUES.astype(">i2"), np.asfortranarray(VALUES)]
)
def test_reads_npy_variants(stored: np.ndarray, tmp_path: Path) -> None:
    np.save(tmp_path / "x.npy", stored)
    np.testing.assert_array_equal(read_tensor(tmp_path / "x.npy", INT16), VALUES, strict=True)


def test_reads_raw_bytes_of_the_exact_size(tmp_path: Path) -> None:
    path = tmp_path / "x.bin"
    path.write_bytes(VALUES.tobytes())
    np.testing.assert_array_equal(read_tensor(path, INT16), VALUES)
    path.write_bytes(VALUES.tobytes()[1:])
    with pytest.raises(Error, match=r"x\.bin: .* 11 bytes.* 12 bytes"):
        read_tensor(path, INT16)


def test_refuses_other_tensors(tmp_path: Path) -> None:
    path = tmp_path / "x.npy"
    np.save(path, VALUES.reshape(1, 3, 2))
    with pytest.raises(Error, match=r"holds int16 \[1, 3, 2\].* is int16 \[1, 2, 3\]"):
        read_tensor(path, INT16)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(Error, match="damaged"):
        read_tensor(path, INT16)


def test_integers_must_be_equal() -> None:
    found = difference(np.int8([1, -128, 4]), np.int8([1, 127, 3]), "int8")
    assert (found.count, found.largest, found.first_index) == (2, 255, (1,))


def test_floats_may_differ_by_rounding_only() -> None:
    expected = np.float32([100, 1, np.nan, np.inf])
    assert difference(np.float32([100.001, 1, np.nan, np.inf]), expected, "float32") is None
    assert difference(np.float32([100, 1.1, 0, np.inf]), expected, "float32").count == 2
