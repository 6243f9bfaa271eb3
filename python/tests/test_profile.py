"""Saved profiles: what opens, and what is refused."""

import json
from pathlib import Path

import pytest

import rvp
from rvp.files import MAX_JSON_BYTES

# As release 0.1 saves it. Every later release must read this text as it stands.
VERSION_1 = """{"version": 1, "march": "rv32imc_p0p9",
 "total": {"instructions": 12, "packed": 3, "cycles": 15},
 "regions": [{"name": "café", "op": "ADD", "calls": 1, "macs": 0,
              "instructions": 10, "packed": 3, "cycles": 11}]}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_version_1_opens_whole(encoding: str, newline: str, tmp_path: Path) -> None:
    path = tmp_path / "profil d'été"
    path.write_text(VERSION_1, encoding, newline=newline)
    assert rvp.load_profile(path) == json.loads(VERSION_1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        (VERSION_1[:70], "not JSON"),
        ("[]", "must be a table"),
        ("[" * 100_000, "nested too deeply"),
        ('{"text_bytes": 1}', "not a profile"),
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("<!DOCTYPE html>", "HTML page"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "profile format version 2"),
        (VERSION_1.replace("11", "-11"), "regions entry 1: key 'cycles': must be from 0"),
        (VERSION_1.replace("11", "9" * 400), "regions entry 1: key 'cycles': must be from 0"),
        (VERSION_1.replace("15", "true"), "total: key 'cycles': must be an integer"),
        (VERSION_1.replace('"op": "ADD",', ""), "regions entry 1: key 'op' is missing"),
    ],
    ids=range(12),
)
def test_refusals_name_the_file_and_cause(text: str, message: str, tmp_path: Path) -> None:
    path = tmp_path / "bad.json"
    path.write_text(text)
    with pytest.raises(rvp.Error, match=rf"bad\.json: .*{message}"):
        rvp.load_profile(path)


def test_size_limit(tmp_path: Path) -> None:
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_JSON_BYTES + 1)
    for path in (tmp_path / "huge", "/dev/zero"):
        with pytest.raises(rvp.Error, match="limit of 16 MiB"):
            rvp.load_profile(path)


def test_another_encoding_is_named(tmp_path: Path) -> None:
    path = tmp_path / "profile.json"
    path.write_text(VERSION_1, "utf-16")
    with pytest.raises(rvp.Error, match="not UTF-8 text: byte 0 is 0xff"):
        rvp.load_profile(path)


def test_a_chip_is_kept(tmp_path: Path) -> None:
    saved = json.loads(VERSION_1) | {"chip": {"name": "board", "mhz": 48, "flash": 0, "ram": 64}}
    saved["total"]["memory_cycles"] = 2
    path = tmp_path / "profile"
    path.write_text(json.dumps(saved))
    assert rvp.load_profile(path) == saved
