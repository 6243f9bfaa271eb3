"""A front end that turns PCM into features, of TFLite Micro's Signal operators."""

from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rvp.models.writer import ModelWriter, Quantization, Tensor

_LOWEST_HZ = 125
# Fraction bits: of windows and filters, of smoothing factors, of the noise, and of gains.
_WEIGHT_BITS, _FACTOR_BITS, _NOISE_BITS, _GAIN_BITS = 12, 14, 10, 21
_LOG_SCALE = 64
_LARGEST_FEATURE = 10.4
#: How the front end's output is stored.
FEATURES = Quantization.per_tensor(_LARGEST_FEATURE / 256, -128)


def _mel(hertz: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1127 * np.log1p(hertz / 700)


def _filter_tables(channels: int, length: int, rate: int) -> list[NDArray[np.int16]]:
    """Triangular filters, evenly spaced in mels, as the five tables of SignalFilterBank."""
    bins = _mel(np.arange(length // 2 + 1) * rate / length)
    low, high = _mel(np.array([_LOWEST_HZ, rate * 15 / 32]))
    edges = np.linspace(low, high, channels + 2)
    bounds = np.searchsorted(bins, edges)
    rising = np.concatenate(
        [
            np.interp(bins[first:end], band, (0, 1 << _WEIGHT_BITS)).round()
            for (first, end), band in zip(pairwise(bounds), pairwise(edges), strict=True)
        ]
    )
    falling = (1 << _WEIGHT_BITS) - rising
    tables = (falling, rising, bounds[:-1], bounds[:-1] - bounds[0], np.diff(bounds))
    return [each.astype(np.int16) for each in tables]


def _gain_table(noise_bits: int) -> NDArray[np.int16]:
    """The gains of a noise of 0 and 1, then for each octave a parabola through three gains."""

    def gain(noise: float) -> int:
        return min(round(2**_GAIN_BITS / (noise / 2**noise_bits + 80) ** 0.95), 2**15 - 1)

    table = [gain(0), gain(1)]
    for octave in range(1, 32):
        start, middle, end = (gain(2**octave * share) for share in (1, 1.5, 2))
        slope = 4 * (middle - start) - (end - start)
        table += [start, slope, end - start - slope, 0]
    return np.array(table, np.int16)


def audio_front_end(
    step: int = 160, window: int = 480, channels: int = 40, rate: int = 16000
) -> bytes:
    """Takes `step` samples of int16 in each run, and gives int8 [1, 1, 1, channels].

    Those are the logarithms of the mel spectrum of the last `window` samples, less its noise.
    """
    if not step <= window >= 4 or rate < 4 * _LOWEST_HZ:
        raise ValueError("it needs a window of 4 and of a step or more, and a rate of 500 or more")
    length = 1 << (window - 1).bit_length()
    # The bits by which the roots of the filters' sums are smaller than the samples' sums.
    lost_bits = max(length.bit_length() - 1 - _WEIGHT_BITS // 2, 0)
    writer = ModelWriter()

    def result(name: str, size: int, dtype: DTypeLike = np.uint32) -> Tensor:
        return writer.tensor(name, [size], dtype)

    def reshape(x: Tensor, name: str, *shape: int) -> Tensor:
        y = writer.tensor(name, shape, x.dtype, x.quantization)
        writer.operator(
            "RESHAPE", [x, writer.constant(f"{name}_shape", np.array(shape, np.int32))], [y]
        )
        return y

    def factor(share: float) -> int:
        return int(share * 2**_FACTOR_BITS)

    pcm, frames = result("pcm", step, np.int16), writer.tensor("frames", (1, window), np.int16)
    outputs = [frames, writer.tensor("valid", (), bool)]
    writer.custom_operator(
        "SignalFramer", [pcm], outputs, frame_size=window, frame_step=step, prefill=True
    )
    hann = np.sin(np.pi * (np.arange(window) + 0.5) / window) ** 2
    inputs = [
        reshape(frames, "frame", window),
        writer.constant("hann", (hann * 2**_WEIGHT_BITS).round().astype(np.int16)),
    ]
    windowed, scaled = result("window", window, np.int16), result("scale", window, np.int16)
    writer.custom_operator("SignalWindow", inputs, [windowed], shift=_WEIGHT_BITS)
    shift = writer.tensor("shift", (), np.int32)
    writer.custom_operator("SignalFftAutoScale", [windowed], [scaled, shift])
    spectrum, energy = result("fft", length + 2, np.int16), result("energy", length // 2 + 1)
    writer.custom_operator("SignalRfft", [scaled], [spectrum], T=7, fft_length=length)

    tables = _filter_tables(channels, length, rate)
    first, end = int(tables[2][0]), int(tables[2][-1] + tables[4][-1])
    writer.custom_operator("SignalEnergy", [spectrum], [energy], start_index=first, end_index=end)
    names = ("falling", "rising", "first_bins", "first_weights", "widths")
    sums, roots = result("filters", channels, np.uint64), result("root", channels)
    inputs = [energy, *map(writer.constant, names, tables)]
    writer.custom_operator("SignalFilterBank", inputs, [sums], num_channels=channels)
    writer.custom_operator("SignalFilterBankSquareRoot", [sums, shift], [roots])

    clean, noise = result("denoise", channels), result("noise", channels)
    writer.custom_operator(
        "SignalFilterBankSpectralSubtraction",
        [roots],
        [clean, noise],
        num_channels=channels,
        smoothing=factor(0.025),
        one_minus_smoothing=factor(1) - factor(0.025),
        alternate_smoothing=factor(0.06),
        alternate_one_minus_smoothing=factor(1) - factor(0.06),
        smoothing_bits=_NOISE_BITS,
        min_signal_remaining=factor(0.05),
        clamping=False,
        spectral_subtraction_bits=_FACTOR_BITS,
    )
    inputs = [clean, noise, writer.constant("gains", _gain_table(_NOISE_BITS - lost_bits))]
    levelled = result("level", channels)
    writer.custom_operator(
        "SignalPCAN", inputs, [levelled], snr_shift=max(_GAIN_BITS - lost_bits - 12, 0)
    )
    logs = writer.tensor("log", [channels], np.int16, Quantization.per_tensor(1 / _LOG_SCALE))
    writer.custom_operator(
        "SignalFilterBankLog",
        [levelled],
        [logs],
        input_correction_bits=lost_bits,
        output_scale=_LOG_SCALE,
    )
    features = writer.tensor("quantize", [channels], np.int8, FEATURES)
    writer.operator("QUANTIZE", [logs], [features])
    return writer.finish([pcm], [reshape(features, "features", 1, 1, 1, channels)])
