"""A quick slice of check_graphs.py: every kind of layer, on every target."""

import numpy as np
import pytest
from check_graphs import TARGETS, check_seed, describe_difference
from random_graphs import LAYERS, generate


@pytest.mark.parametrize(("position", "layer"), list(enumerate(LAYERS)))
def test_graphs_match_the_reference(position: int, layer: str) -> None:
    first = position * len(TARGETS)
    for seed in range(first, first + len(TARGETS)):
        assert check_seed(seed, layer) is None


def test_a_seed_gives_one_graph() -> None:
    assert generate(7).model == generate(7).model != generate(8).model


def test_one_wrong_bit_is_a_difference() -> None:
    want = np.ones(4, np.float32)
    got = np.nextafter(want, [1, 1, 2, 1], dtype=np.float32)
    assert "first at (2,)" in (describe_difference(got, want, approximate=False) or "")
    assert describe_difference(got, want, approximate=True) is None
    assert describe_difference(want * 1.001, want, approximate=True)
