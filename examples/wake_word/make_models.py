"""Writes the example's two models. The weights are seeded, not trained."""

from pathlib import Path

from rvp.models import generate

if __name__ == "__main__":
    Path(__file__).with_name("front_end.tflite").write_bytes(generate("audio_front_end"))
    Path(__file__).with_name("streaming.tflite").write_bytes(generate("wake_word"))
