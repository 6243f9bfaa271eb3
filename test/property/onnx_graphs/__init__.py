"""Random quantised ONNX graphs, with their results in exact arithmetic."""
