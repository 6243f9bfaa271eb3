"""Seeded generators of the example and benchmark models."""

import inspect
import typing
from collections.abc import Callable, Mapping

from rvp.errors import Error, suggestion
from rvp.models import audio, embedded, operators, study, transformer

#: Each returns a .tflite flatbuffer or MLIR text.
GENERATORS: dict[str, Callable[..., bytes]] = {
    generator.__name__: generator
    for generator in (
        audio.audio_front_end,
        embedded.autoencoder,
        embedded.concatenation,
        embedded.float_edged,
        embedded.int16_convolution,
        embedded.inverted_residual,
        embedded.keyword_spotter,
        embedded.lstm,
        embedded.mobilenet_v2,
        embedded.residual,
        embedded.squeeze_excite,
        embedded.streaming,
        embedded.temporal_convolution,
        embedded.wake_word,
        study.alexnet,
        study.cnn,
        study.lstm_cell,
        study.mlp,
        transformer.decoder,
        transformer.encoder,
        operators.elementwise,
        operators.matmul,
        operators.nll_loss,
        operators.reduce,
    )
}

_MAX_PARAMETER = 16384


def check_parameters(name: str, parameters: Mapping[str, object]) -> None:
    """Raises `Error` unless there is such a generator, and it takes these parameters."""
    if name not in GENERATORS:
        raise Error(f"there is no generator '{name}'; {suggestion(name, GENERATORS)}")
    known = inspect.signature(GENERATORS[name]).parameters
    for key, value in parameters.items():
        if key not in known:
            raise Error(f"{name} has no parameter '{key}'; {suggestion(key, known)}")
        kind = known[key].annotation
        if choices := typing.get_args(kind):
            valid, rule = value in choices, "one of " + ", ".join(choices)
        elif key == "seed":
            valid, rule = type(value) is int and 0 <= value < 2**32, "an integer from 0 to 2^32 - 1"
        else:
            number = value if isinstance(value, int | float) and type(value) in (int, kind) else 0
            valid = 0 < number <= _MAX_PARAMETER
            rule = f"a positive {'integer' if kind is int else 'number'} up to {_MAX_PARAMETER}"
        if not valid:
            raise Error(f"parameter '{key}' of {name} must be {rule}, not {value!r}")


def generate(name: str, /, **parameters: object) -> bytes:
    """Returns the model of that name. The same parameters give the same bytes."""
    check_parameters(name, parameters)
    try:
        return GENERATORS[name](**parameters)
    except (ValueError, ZeroDivisionError, MemoryError) as error:
        raise Error(f"{name} cannot be built with {parameters}: {error}") from error
