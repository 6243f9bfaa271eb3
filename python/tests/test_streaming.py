"""Both ways to keep a streaming model's frames give the last ones, and move them once."""

import numpy as np
import pytest

import rvp
from networks import TARGETS
from rvp.models.writer import ModelWriter, Quantization

FRAMES = 40


def windowed(width: int, keeps_window: bool) -> bytes:
    """The state is the whole window, or all of it but the oldest frame."""
    writer, scale = ModelWriter(), Quantization([1.0], [0])

    def frames(name: str, count: int, variable: bool = False):
        return writer.tensor(name, (1, count, width), np.int8, scale, variable=variable)

    def drop_oldest(source, result) -> None:
        begin = writer.constant("begin", np.array([0, 1, 0], np.int32))
        size = writer.constant("size", np.array(result.shape, np.int32))
        writer.operator("SLICE", [source, begin, size], [result])

    x, window, y = frames("x", 1), frames("window", FRAMES), frames("y", 1)
    past = frames("past", FRAMES - 1, variable=not keeps_window)
    state = frames("state", FRAMES, variable=True) if keeps_window else past
    if keeps_window:
        drop_oldest(state, past)
    writer.operator("CONCATENATION", [past, x], [window], "ConcatenationOptions", axis=1)
    axis = writer.constant("axis", np.array([1], np.int32))
    writer.operator("REDUCE_MAX", [window, axis], [y], "ReducerOptions", keep_dims=True)
    if keeps_window:
        shape = writer.constant("shape", np.array(state.shape, np.int32))
        writer.operator("RESHAPE", [window, shape], [state])
    else:
        drop_oldest(window, state)
    return writer.finish([x], [y])


@pytest.mark.parametrize("march", TARGETS[:2])
@pytest.mark.parametrize("keeps_window", [False, True])
@pytest.mark.parametrize("width", [64, 60, 30])
def test_the_window_holds_the_last_frames(march: str, keeps_window: bool, width: int) -> None:
    program = rvp.compile(windowed(width, keeps_window), march=march)
    series = np.random.default_rng(0).integers(-128, 128, (3 * FRAMES, width)).astype(np.int8)
    padded = np.concatenate([np.zeros((FRAMES - 1, width), np.int8), series])
    expected = [padded[run : run + FRAMES].max(0) for run in range(len(series))]
    [got] = program.run(series[:, None, None]).outputs
    np.testing.assert_array_equal(got.reshape(series.shape), expected)
    if width % 4 == 0:
        assert program.stats["arena_bytes"] < 1.2 * FRAMES * width
