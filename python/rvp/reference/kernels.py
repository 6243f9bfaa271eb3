"""Custom operators, which nothing defines but an interpreter's kernel."""

import math
from collections.abc import Sequence

import numpy as np

from rvp.errors import Error
from rvp.reference import rules
from rvp.reference.interpreters import Interpreter, Interpreters
from rvp.reference.model import Layer, Tensor
from rvp.tensors import Array

_DETECTION = "TFLite_Detection_PostProcess"
STATEFUL = (
    *("CIRCULAR_BUFFER", "SignalDelay", "SignalFilterBankSpectralSubtraction", "SignalFramer"),
    *("SignalOverlapAdd", "SignalStacker"),
)
_STATELESS = (
    "BasicClassifier",
    *("SignalEnergy", "SignalFftAutoScale", "SignalFilterBank", "SignalFilterBankLog"),
    *("SignalFilterBankSquareRoot", "SignalIrfft", "SignalPCAN", "SignalRfft", "SignalWindow"),
    "TFLM_DECODE",
)
INTERPRETERS: dict[str, Interpreter] = dict.fromkeys((*STATEFUL, *_STATELESS), "tflite-micro")
# TFLite Micro takes no uint8 here, and writes past its outputs for several classes in a box.
INTERPRETERS[_DETECTION] = "litert"


def _clear_unwritten(layer: Layer, results: list[Array], inferences: int) -> None:
    """Puts zeros, as the compiler does, where the kernel leaves memory as it was."""
    first = results[0]
    if layer.op == "SignalEnergy":
        first[: layer.option("start_index")] = first[layer.option("end_index") :] = 0
    elif layer.op == "SignalStacker" and not results[1]:
        first[...] = 0
    elif layer.op == "SignalFramer" and not results[1]:
        missing = math.ceil(layer.option("frame_size") / layer.option("frame_step")) - 1
        first[..., : missing - (inferences - 1) * first.shape[-2], :] = 0
    elif layer.op == _DETECTION:
        each = 1 if layer.option("use_regular_nms") else layer.option("max_classes_per_detection")
        box, rank = np.divmod(np.arange(first.shape[1]), each)
        for values in results[:3]:
            values[0, (box >= results[3].item()) | (rank >= layer.option("num_classes"))] = 0


def run(
    interpreters: Interpreters, layer: Layer, series: Sequence[dict[Tensor, Array]]
) -> list[Array]:
    """Runs `layer` from a reset on each entry of `series`, and returns its last outputs."""
    interpreter = INTERPRETERS[layer.op]
    results = interpreters.run(interpreter, layer, series, [each.shape for each in layer.outputs])
    if results is None:
        raise Error(f"layer '{layer.name}' ({layer.op}): its reference, {interpreter}, refuses it")
    results = [np.array(each) for each in results]
    _clear_unwritten(layer, results, len(series))
    return results


def tolerance(layer: Layer, result: Array, doubt: float) -> Array | float:
    """By how much the program may differ, if its inputs may by `doubt`."""
    if result.dtype.kind != "f" or layer.op == "TFLM_DECODE":
        return math.inf if doubt else 0
    if layer.op == _DETECTION:
        # The kernel decodes boxes in float64.
        return (rules.sum_tolerance(result) if result.ndim == 3 else 0) + doubt
    # The others are sums, of fewer terms than a row has.
    return rules.sum_tolerance(result) + doubt * layer.input(0).shape[-1]
