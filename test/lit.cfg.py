# ruff: noqa: F821
"""Runs the .mlir and .test files, and through unit/ the GoogleTest programs."""

import os

import lit.formats

config.name = "rvp"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.rvp_source_dir, "test")
config.test_exec_root = os.path.join(config.rvp_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.rvp_binary_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
    ]
)
# Some tests drive this build's tools through the Python package of the source tree.
config.environment["RVP_BIN"] = os.path.join(config.rvp_binary_dir, "bin")
config.environment["PYTHONPATH"] = os.path.join(config.rvp_source_dir, "python")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions += [
    ("%plugin", os.path.join(config.rvp_binary_dir, "lib", "libRVPPlugin.so")),
    ("%model", os.path.join(config.rvp_source_dir, "examples", "keyword_spotter", "model.tflite")),
    ("%llvm_prefix", os.path.dirname(config.llvm_tools_dir)),
    ("%rvp_source", config.rvp_source_dir),
    ("%rvp_build", config.rvp_binary_dir),
]
