"""The manual's examples run, and its links lead somewhere."""

import importlib
import re
import subprocess
import sys

import pytest
from helpers import ROOT
from helpers.manual import examples, run_beside_data

from anydevice import devices

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    run_beside_data("\n".join(examples(page)), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8").lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (target, heading)


def test_the_headline_figures_are_those_of_the_performance_page():
    table = re.findall(r"^\|.*", (ROOT / "README.md").read_text(encoding="utf-8").partition("## Limits")[0], re.M)
    measured = re.findall(r"\| ([\d.]+)x \|", (ROOT / "docs" / "performance.md").read_text(encoding="utf-8"))
    headlines = re.findall(r"([\d.]+)x\b", "".join(table))
    assert headlines
    for figure in headlines:
        last_place = 10 ** -len(figure.partition(".")[2])
        assert any(abs(float(each) - float(figure)) <= last_place * 0.501 for each in measured), figure


@pytest.mark.parametrize("package", ["registry", "devices", "modules", "lang", "ops", "relax", "bitnet", "tvmweb"])
def test_the_reference_has_every_public_name(package):
    pages = ["api", *["language", "values", "threads", "tiles"] * (package == "lang")]
    text = "".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in pages)
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert sorted(set(importlib.import_module(f"anydevice.{package}").__all__) - words) == []


@pytest.mark.slow
def test_the_demo_runs_on_every_device_here(tmp_path):
    done = subprocess.run([sys.executable, ROOT / "examples/demo.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name in devices.available():
        assert re.search(rf"{name} +matches NumPy", done.stdout)
    assert ("webgpu_matmul.blob" in done.stdout) == ("webgpu" in devices.available())
