"""Runs models on the reference kernels. As a program, it answers pickled requests."""

import os
import pickle
import signal
import sys
from collections.abc import Sequence
from typing import Any


class Engine:
    """One interpreter with one model. State carries over from run to run."""

    def __init__(self, interpreter: str, model: bytes, arena_bytes: int = 64 << 20) -> None:
        self._is_micro = interpreter == "tflite-micro"
        if self._is_micro:
            from tflite_micro import runtime

            self._engine = runtime.Interpreter.from_bytes(model, arena_size=arena_bytes)
            return
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        self._engine = Interpreter(
            model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        self._engine.allocate_tensors()

    def run(self, inputs: Sequence[Any], output_count: int = 1) -> list[Any]:
        engine = self._engine
        if self._is_micro:
            for position, values in enumerate(inputs):
                engine.set_input(values, position)
            engine.invoke()
            return [engine.get_output(position) for position in range(output_count)]
        for details, values in zip(engine.get_input_details(), inputs, strict=True):
            engine.set_tensor(details["index"], values)
        engine.invoke()
        return [engine.get_tensor(details["index"]) for details in engine.get_output_details()]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The interpreters print to standard output.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while True:
        try:
            settings, series, output_count = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        answer: list[list[Any]] | None
        try:
            engine = Engine(*settings)
            answer = [engine.run(inputs, output_count) for inputs in series]
        except (RuntimeError, ValueError):
            answer = None
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
