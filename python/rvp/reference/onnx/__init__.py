"""Checks a build of an ONNX model against onnxruntime. Only the submodules need that."""

import re


def is_onnx(file: bytes) -> bool:
    """Goes by the first field, a small version number, and the tag of the next."""
    start = re.match(rb"\x08[\x02-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", file)
    return start is not None and file[4:8] != b"TFL3"
