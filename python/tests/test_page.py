"""The HTML report, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from typing import Any

import pytest

from profiles import comparison, profile, region
from rvp.report.html import to_html

HOSTILE = ["<script>document.title='run'</script>", "\"><img src=x onerror=document.title='run'>"]
NAMES = HOSTILE + [f"model/block{index}/{'long_' * 30}name" for index in range(148)]

# Uses the page as a reader would, and leaves what it saw in the document.
PROBE = """<script>
const table = document.getElementById("layers");
const rows = () => [...table.tBodies[0].rows].filter((row) => row.offsetHeight);
const names = () => rows().map((row) => row.cells[1].title);
const width = (bar) => bar.getBoundingClientRect().width;
const seen = {
  title: document.title,
  names: names(),
  shown: rows()[0].cells[1].innerText,
  bars: [...rows()[149].querySelectorAll(".bar")].map(width),
  overflow: document.documentElement.scrollWidth - innerWidth,
  tableOverflow: table.offsetWidth - table.parentElement.clientWidth,
  fetched: performance.getEntriesByType("resource").length,
};
const cycles = table.tHead.rows[0].cells[3].firstElementChild;
cycles.click();
seen.descending = names();
cycles.click();
seen.ascending = names();
const filter = document.getElementById("filter");
filter.value = "BLOCK77/";
filter.dispatchEvent(new Event("input"));
seen.filtered = names();
document.body.innerHTML = "<pre></pre>";
document.body.firstChild.textContent = JSON.stringify(seen);
</script>"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    folder = tmp_path_factory.mktemp("page")
    scalar = profile(*(region(name, 400 * (index + 1)) for index, name in enumerate(NAMES)))
    packed = profile(*(region(name, 100 * (index + 1), 9) for index, name in enumerate(NAMES)))
    page = folder / "page.html"
    page.write_bytes(to_html(comparison(scalar, packed)) + PROBE.encode())

    browser = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert browser, "install chromium, or name the browser in $CHROMIUM"
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--disable-dev-shm-usage", f"--user-data-dir={folder / 'user'}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, "--window-size=1400,900", "--dump-dom", page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    found = re.search("<pre>(.*)</pre>", done.stdout)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))


pytestmark = pytest.mark.xdist_group("page")


def test_names_stay_text(seen: dict[str, Any]) -> None:
    assert seen["title"] == "model · rvp compare"
    assert seen["names"] == NAMES
    assert seen["shown"] == HOSTILE[0]


def test_needs_no_other_file(seen: dict[str, Any]) -> None:
    assert seen["fetched"] == 0


def test_many_long_names_fit_the_window(seen: dict[str, Any]) -> None:
    assert seen["overflow"] <= 0
    assert seen["tableOverflow"] <= 0


def test_bars_are_to_scale(seen: dict[str, Any]) -> None:
    scalar, packed = seen["bars"]
    assert scalar > 100
    assert scalar / packed == pytest.approx(4, rel=0.01)


def test_sorts_and_filters(seen: dict[str, Any]) -> None:
    assert seen["descending"] == NAMES[::-1]
    assert seen["ascending"] == NAMES
    assert seen["filtered"] == [NAMES[79]]
