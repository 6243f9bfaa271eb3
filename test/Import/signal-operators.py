# Each operator is compared with TFLite Micro's kernel, and with what it means.
# RUN: python3 %s | FileCheck %s --implicit-check-not='exit {{[^1]}}'

import math

import applications
import numpy as np
from applications import circular_buffer, custom, delay, framer, irfft, overlap_add, rfft, stacker
from models import edited, show, unpack, verified
from numpy.testing import assert_allclose, assert_array_equal

from rvp.models import generate
from rvp.tensors import Array

random = np.random.default_rng(0)


def noise(dtype: type, *shape: int) -> Array:
    if dtype == np.float32:
        return random.uniform(-1, 1, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def of_any_size(dtype: type, *shape: int) -> Array:
    return noise(dtype, *shape) >> random.integers(0, np.iinfo(dtype).bits, shape, dtype)


# Each radix comes first and later. The second inference is loud enough to wrap.
for dtype, length in (
    *((np.int16, length) for length in (4, 6, 10, 64, 90, 400)),
    *((np.int32, length) for length in (16, 180)),
    *((np.float32, length) for length in (8, 600)),
):
    is_float = dtype == np.float32
    x = noise(dtype, 2, 2, length - 1)
    x[0] = x[0] / 4
    spectrum = verified(rfft(dtype, length, length - 1), x)[0][0].astype(float)
    # Integers are divided by the length, in both directions.
    expected = np.fft.rfft(x[0].astype(float), length) / (1 if is_float else length)
    assert_allclose(spectrum.view(complex), expected, atol=1e-4 if is_float else 6)
    x = noise(dtype, 2, 2, length + 2)
    x[0] = x[0] / 4
    samples = verified(irfft(dtype, length), x)[0][0]
    expected = np.fft.irfft(x[0].astype(float).view(complex))
    assert_allclose(samples, expected, atol=1e-6 if is_float else 6)

edges = [k * k + gap for k in (1, 2**16 - 1, 2**16, 2**31, 2**32 - 1) for gap in (-1, 0, k, k + 1)]
edges += [int(k) ** 2 - 1 for k in of_any_size(np.uint32, 400) | 1]
x = np.concatenate([np.uint64([*edges, 2**64 - 1]), of_any_size(np.uint64, 2000)])
inputs, outputs = [(np.uint64, len(x)), (np.int32,)], [(np.uint32, len(x))]
[roots] = verified(custom("SignalFilterBankSquareRoot", inputs, outputs), [x, x], [0, 3])
nearest = [(math.isqrt(4 * each) + 1) // 2 for each in x.tolist()]
assert_array_equal(roots[0], np.minimum(nearest, np.where(x >> 32, 2**32 - 1, 2**16 - 1)))

x = np.concatenate([np.arange(600, dtype=np.uint32), of_any_size(np.uint32, 3000)])
for scale, bits in ((1024, 0), (2900, 3)):
    options = {"output_scale": scale, "input_correction_bits": bits}
    model = custom("SignalFilterBankLog", [(np.uint32, len(x))], [(np.int16, len(x))], **options)
    expected = np.minimum(scale * np.log(np.maximum(x << bits, 1)), 2**15 - 1)
    assert_allclose(verified(model, x)[0].ravel(), expected, atol=scale / 128)

vector = (np.uint32, len(x))
model = custom("SignalPCAN", [vector, vector, noise(np.int16, 125) // 4], [vector], snr_shift=9)
verified(model, x[::-1], x)

for clamping in (False, True):
    vector = (np.uint32, 9)
    model = custom(
        "SignalFilterBankSpectralSubtraction",
        [vector],
        [vector, vector],
        num_channels=9,
        smoothing=3000,
        one_minus_smoothing=13384,
        alternate_smoothing=9000,
        alternate_one_minus_smoothing=7384,
        smoothing_bits=4,
        min_signal_remaining=800,
        clamping=clamping,
        spectral_subtraction_bits=14,
    )
    verified(model, of_any_size(np.uint32, 6, 9))

model = custom("SignalWindow", [(np.int16, 3, 5), noise(np.int16, 5)], [(np.int16, 3, 5)], shift=13)
verified(model, noise(np.int16, 3, 5))
model = custom("SignalEnergy", [(np.int16, 8)], [(np.uint32, 4)], start_index=1, end_index=3)
assert verified(model, [1, 1, 3, -4, -32768, -32768, 1, 1])[0].ravel().tolist() == [0, 25, 2**31, 0]

model = custom("SignalFftAutoScale", [(np.int16, 3)], [(np.int16, 3), (np.int32,)])
x = [[0, 0, 0], [1, -3, 2], [16383, 0, 0], [0, -16384, 0], [5, 0, -32768], [-32768, 5, 0]]
assert verified(model, x)[1].tolist() == [0, 13, 1, 0, 0, 12]

x = noise(np.int16, 6, 2, 3)
for length in (0, 2, 7):
    streams = np.hstack(verified(delay(length), x)[0])
    assert_array_equal(streams, np.pad(np.hstack(x), [(0, 0), (length, 0)])[:, :18])
for size, step, prefill in ((7, 2, False), (7, 2, True), (4, 4, False), (2, 3, False)):
    verified(framer(size, step, prefill=prefill), noise(np.int16, 4, 2, 2 * step))
for left, right, step in ((2, 1, 2), (0, 0, 1), (1, 0, 1), (0, 2, 3)):
    verified(stacker(left, right, step), noise(np.int16, 7, 2))
for dtype, frames, step in ((np.int16, 3, 2), (np.float32, 1, 1), (np.int16, 2, 5)):
    verified(overlap_add(dtype, frames, step), noise(dtype, 3, 2, frames, 5))
[buffers] = verified(circular_buffer(), np.arange(4).reshape(2, 1, 1, 1, 2))
assert buffers.reshape(2, 6).tolist() == [[-3, -3, -3, -3, 0, 1], [-3, -3, 0, 1, 2, 3]]

# A tone after silence is loudest in a channel that rises with its pitch.
loudest = []
for hertz in (400, 1500, 5000):
    tone = 8000 * np.sin(2 * np.pi * hertz / 16000 * np.arange(480))
    pcm = np.concatenate([np.zeros(160), tone]).reshape(4, 160)
    features = verified(generate("audio_front_end"), pcm)[0].reshape(4, 40).astype(int)
    assert (features[0] == -128).all()
    loudest.append(np.flatnonzero(features[-1] > features[-1].max() - 20).mean())
assert_allclose(loudest, [4, 17, 34], atol=2)

# CHECK: (SignalRfft): the length of its FFT must be even and from 4 to 32768, with no prime
# CHECK-SAME: factor above 5, but is 28; use a power of two
show("factor 7", rfft(length=28))
# CHECK: a row of 20 does not fit an FFT of 16
show("long row", rfft(length=16))
# CHECK: an FFT of 20 needs rows of 22, but they have 20
show("short spectrum", edited(irfft(), "tensors.0.shape", [2, 20]))
# CHECK: its option 'delay_length' must be from 0 to 2147483647, but is -1
show("negative delay", delay(-1))
# CHECK: it needs a number as its option 'delay_length'
show("no options", edited(delay(), "operators.0.customOptions", None))
# CHECK: its options are damaged: their 3 bytes are not a flexbuffer
show("damaged options", edited(delay(), "operators.0.customOptions", [200, 36, 1]))
# CHECK: its output 't1' cannot be a variable tensor
show("variable output", edited(delay(), "tensors.1.isVariable", value=True))
# CHECK: 5 samples do not divide into steps of 2
show("half a step", edited(framer(), "tensors.0.shape", [2, 5]))
# CHECK: its option 'stacker_step' must be from 1 to 4, but is 5
show("long step", stacker(step=5))
# CHECK: its option 'cycles_max' must be 1, but is 2
show("strided buffer", circular_buffer(2))

FRONT_END = applications.small_front_end()
BUFFERS = {each.name.decode(): each.buffer for each in unpack(FRONT_END).subgraphs[0].tensors}


def damage_table(name: str, values: list[int]) -> None:
    show(name, edited(FRONT_END, f"buffers.{BUFFERS[name]}.data", np.int16(values).view(np.uint8)))


# CHECK: (SignalFilterBank): band 0 needs frequency 90, but there are 17
damage_table("first_bins", [90] * 5)
# CHECK: (SignalFilterBank): band 0 needs weight -1, but there are
damage_table("first_weights", [-1] * 5)
