"""Models of one custom operator, and those of audio front ends and detectors."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from control_flow import unary
from models import Model, joined
from numpy.typing import DTypeLike

from rvp.models.audio import audio_front_end
from rvp.tensors import Array

#: A type, and the sizes of the axes.
Spec = tuple[DTypeLike, *tuple[int, ...]]


def custom(
    name: str, inputs: Sequence[Spec | Array], outputs: Sequence[Spec], **options: object
) -> bytes:
    """Arrays among the inputs are constants."""
    m = Model()
    operands = [
        m.plain(*each[1:], dtype=each[0]) if isinstance(each, tuple) else m.values(each, each.dtype)
        for each in inputs
    ]
    results = [m.plain(*each[1:], dtype=each[0]) for each in outputs]
    m.custom_operator(name, operands, results, **options)
    fed = [tensor for tensor, each in zip(operands, inputs, strict=True) if isinstance(each, tuple)]
    return m.finish(fed, results)


def type_code(dtype: DTypeLike) -> int:
    return int(getattr(schema.TensorType, np.dtype(dtype).name.upper()))


def rfft(dtype: DTypeLike = np.int16, length: int = 24, given: int = 20) -> bytes:
    options = {"T": type_code(dtype), "fft_length": length}
    return custom("SignalRfft", [(dtype, 2, given)], [(dtype, 2, length + 2)], **options)


def irfft(dtype: DTypeLike = np.int16, length: int = 20) -> bytes:
    options = {"T": type_code(dtype), "fft_length": length}
    return custom("SignalIrfft", [(dtype, 2, length + 2)], [(dtype, 2, length)], **options)


def delay(length: int = 2) -> bytes:
    return custom("SignalDelay", [(np.int16, 2, 3)], [(np.int16, 2, 3)], delay_length=length)


def framer(size: int = 7, step: int = 2, *, prefill: bool = False) -> bytes:
    options = {"frame_size": size, "frame_step": step, "prefill": prefill}
    outputs = [(np.int16, 2, 2, size), (bool,)]
    return custom("SignalFramer", [(np.int16, 2, 2 * step)], outputs, **options)


def stacker(left: int = 2, right: int = 1, step: int = 2) -> bytes:
    return custom(
        "SignalStacker",
        [(np.int16, 2)],
        [(np.int16, 2 * (left + right + 1)), (bool,)],
        num_channels=2,
        stacker_left_context=left,
        stacker_right_context=right,
        stacker_step=step,
    )


def overlap_add(dtype: DTypeLike = np.int16, frames: int = 3, step: int = 2) -> bytes:
    options = {"T": type_code(dtype), "frame_step": step}
    return custom(
        "SignalOverlapAdd", [(dtype, 2, frames, 5)], [(dtype, 2, frames * step)], **options
    )


def circular_buffer(cycles: int = 1) -> bytes:
    m = Model()
    x, y = m.quantized(1, 1, 1, 2, zero=-3), m.quantized(1, 3, 1, 2, zero=-3, variable=True)
    m.custom_operator("CIRCULAR_BUFFER", [x], [y], cycles_max=cycles)
    return m.finish([x], [y])


def small_front_end() -> bytes:
    return audio_front_end(step=16, window=32, channels=4)


def detector(dtype: DTypeLike = np.float32, boxes: int = 24, **changes: object) -> bytes:
    """Its inputs are the encoded boxes, and the scores of a background and of three classes."""
    options = {
        "num_classes": 3,
        "max_detections": 5,
        "max_classes_per_detection": 1,
        "detections_per_class": 2,
        "nms_score_threshold": 0.5,
        "nms_iou_threshold": 0.3,
        "use_regular_nms": False,
        **dict(zip(("y_scale", "x_scale", "h_scale", "w_scale"), (10, 9, 5, 4), strict=True)),
    } | changes
    m = Model()
    anchors = np.random.default_rng(0).integers(60, 190, (boxes, 4))
    if dtype == np.uint8:
        inputs = [
            m.quantized(1, boxes, 4, scale=1 / 64, zero=128, dtype=dtype),
            m.quantized(1, boxes, 4, scale=1 / 256, dtype=dtype),
            m.values(anchors, dtype, 1 / 256),
        ]
    else:
        inputs = [m.plain(1, boxes, 4), m.plain(1, boxes, 4), m.values(anchors / 256, dtype)]
    # Converters leave out the shapes of its outputs.
    outputs = [m.plain(), m.plain(), m.plain(), m.plain(1)]
    m.custom_operator("TFLite_Detection_PostProcess", inputs, outputs, **options)
    return m.finish(inputs[:2], outputs)


def regular_detector() -> bytes:
    return detector(use_regular_nms=True)


def suppression(boxes: int = 6, limit: int = 4, sigma: float | None = None) -> bytes:
    """With a sigma it is version 5, which gives the scores too."""
    m = Model()
    inputs = [m.plain(boxes, 4), m.plain(boxes)]
    numbers = [m.values(limit), m.values(0.5, np.float32), m.values(0.25, np.float32)]
    outputs = [m.plain(limit, dtype=np.int32), m.plain(dtype=np.int32)]
    if sigma is not None:
        numbers.append(m.values(sigma, np.float32))
        outputs.insert(1, m.plain(limit))
    m.operator(f"NON_MAX_SUPPRESSION_V{4 + (sigma is not None)}", inputs + numbers, outputs)
    return m.finish(inputs, outputs)


def composite() -> bytes:
    m = Model()
    x = m.plain(2)
    y = m.op(
        "STABLEHLO_COMPOSITE", [x], m.plain(2), "StableHLOComposite", decomposition_subgraph_index=1
    )
    return joined(m.finish([x], [y]), unary("SQUARE"))


def classifier(*shape: int) -> bytes:
    inputs = [(np.int32, *(shape or (5,))), np.int32([4, 0, 2]), np.int32([10, -3, 7])]
    return custom("BasicClassifier", inputs, [(np.bool_, 3), (np.int32, 3)])


MODELS = (
    *(rfft, irfft, delay, framer, stacker, overlap_add, circular_buffer, small_front_end),
    *(detector, regular_detector, suppression, classifier, composite),
)
