"""Compile models for the RISC-V P extension, run them and read their profiles.

program = rvp.compile("kws.tflite", march="rv32imc_p0p9")
result = program.run(program.inputs[0].quantize(features))
print(result.outputs[0], result.profile["total"]["instructions"])
"""

import importlib
from typing import TYPE_CHECKING

from rvp.errors import Error
from rvp.profile import Profile, Stats, load_profile

if TYPE_CHECKING:
    from rvp.program import Program, Region, Result, compile, load
    from rvp.tensors import TensorInfo
else:

    def __getattr__(name: str) -> object:
        """NumPy loads on first use, by when the `rvp` command is ready for Ctrl-C."""
        if name not in __all__:
            raise AttributeError(f"module 'rvp' has no attribute '{name}'")
        return getattr(importlib.import_module("rvp.program"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.1.0"
__all__ = [
    "Error",
    "Profile",
    "Program",
    "Region",
    "Result",
    "Stats",
    "TensorInfo",
    "compile",
    "load",
    "load_profile",
]
