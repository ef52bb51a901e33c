"""The examples in the manual."""

import re
import shutil
import subprocess
import sys

from helpers import DATA


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


def run_beside_data(program, folder):
    """Run a page's examples, which may open the files of `data/`."""
    shutil.copytree(DATA, folder / "data", ignore=shutil.ignore_patterns("generated", "release"))
    (folder / "page.py").write_text(program, encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
