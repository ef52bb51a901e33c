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


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    run_beside_data("\n".join(examples(page)), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = [target for target in re.findall(r"\]\(([^)#]+)", prose) if "://" not in target]
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", ["registry", "devices", "modules", "lang", "bitnet", "tvmweb"])
def test_the_reference_has_every_public_name(package):
    page = "language.md" if package == "lang" else "api.md"
    text = (ROOT / "docs" / page).read_text(encoding="utf-8") + (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert sorted(set(importlib.import_module(f"anydevice.{package}").__all__) - words) == []


def test_the_demo_runs_on_every_device_here(tmp_path):
    done = subprocess.run([sys.executable, ROOT / "examples/demo.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name in devices.available():
        assert re.search(rf"{name} +matches NumPy", done.stdout)
    assert ("webgpu_matmul.blob" in done.stdout) == ("webgpu" in devices.available())
