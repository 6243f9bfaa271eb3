"""Writes model.tflite, the model of `make demo`. Its weights are seeded, not trained."""

from pathlib import Path

from rvp.models.embedded import keyword_spotter

if __name__ == "__main__":
    Path(__file__).with_name("model.tflite").write_bytes(keyword_spotter(seed=0))
