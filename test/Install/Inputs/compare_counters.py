"""Checks the counts that the example firmware printed against rvp-sim's profile."""

import json
import re
import sys
from pathlib import Path

console, profile = (Path(name).read_text() for name in sys.argv[1:])
printed = re.findall(r"^(.+): (\d+) instructions, (\d+) cycles$", console, re.MULTILINE)
regions = json.loads(profile)["regions"]
assert re.match(r"class \d+\n", console), console
assert len(regions) > 1
for (name, instructions, cycles), region in zip(printed, regions, strict=True):
    assert (name, int(instructions)) == (region["name"], region["instructions"]), region
    assert int(cycles) >= int(instructions)
