"""Compile models for the RISC-V P extension, run them and read their profiles.

program = rvp.compile("kws.tflite", march="rv32imc_p0p9")
result = program.run(program.inputs[0].quantize(features))
print(result.outputs[0], result.profile["total"]["instructions"])
"""

from rvp.errors import Error
from rvp.profile import Profile, Stats, load_profile
from rvp.program import Program, Region, Result, compile, load
from rvp.tensors import TensorInfo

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
