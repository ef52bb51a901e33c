"""The package works when it is installed outside the checkout, as a user has it."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT
from helpers.manual import examples

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_readme(source, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    pip = (sys.executable, "-m", "pip", "--quiet")
    if source == "wheel":
        # A copy of the files, as a build leaves folders behind.
        for name in run("git", "ls-files", cwd=ROOT).splitlines():
            (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "checkout" / name)
        run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, tmp_path / "checkout")
        (what,) = tmp_path.glob("anydevice-*-py3-none-any.whl")
    else:
        what = f"git+{ROOT.as_uri()}"
    run(*pip, "install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", what)

    script = tmp_path / "readme.py"
    script.write_text("\n".join([*examples(ROOT / "README.md"), "import anydevice", "print(anydevice.__file__)"]))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert run(sys.executable, script, **options).splitlines()[-1] == str(tmp_path / "site/anydevice/__init__.py")
    assert "wasm" in run(sys.executable, "-m", "anydevice", "devices", **options)
    assert (tmp_path / "site/anydevice/py.typed").exists()
    assert not (tmp_path / "site/anydevice/tests").exists()
