"""`anydevice conformance`."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from .. import registry

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, metavar="[DEVICE]...")
@click.option("--json", "json_path", type=_FILE, help="Write the report to this file, as JSON.")
@click.option("--junit", type=_FILE, help="Write each test's result to this file, as JUnit XML.")
@click.option("-k", "match", metavar="EXPRESSION", help="Run only the tests whose names match, as in pytest.")
@click.option("-x", "--exitfirst", is_flag=True, help="Stop at the first failure, and show its traceback.")
@click.option("--timeout", type=click.IntRange(1, 10**6), default=120, show_default=True, help="Seconds for one test.")
def conformance(
    names: tuple[str, ...], json_path: Path | None, junit: Path | None, match: str | None, exitfirst: bool, timeout: int
) -> None:
    """Run the test kit on backends. By default, on all that are registered.

    The exit status is 1 if a rule is broken, or if a device that you name is absent.
    """
    from .. import devices

    if importlib.util.find_spec("pytest") is None:
        raise click.ClickException("the kit needs pytest: pip install pytest.")
    for name in names:
        if name.partition(":")[0] not in registry.backend_names():
            devices.open(name)  # Raises the error that lists the backends, and the plugins that failed to load.
    for path in filter(None, (json_path, junit)):
        _write(path, "")  # Fails now rather than after the run, and leaves no stale report if the run dies.
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        options = [f"--device={name}" for name in names]
        options += [f"--anydevice-json={report}", f"--anydevice-timeout={timeout}"]
        options += [f"--junitxml={junit.resolve()}"] if junit else []
        options += ["-k", f"({match})"] if match else []
        status = _pytest(Path(folder), options + (["-x", "--tb=short"] if exitfirst else ["--tb=no"]))
        text = report.read_text(encoding="utf-8") if report.exists() else ""
    if json_path:
        _write(json_path, text)
    for name, device in (json.loads(text)["devices"] if text else {}).items():
        for failure in device["failures"]:
            if failure["test"] is None:
                raise registry.DeviceError(
                    f"{name} crashed or hung the process (status {status}) under the rule {failure['rule']}: "
                    f"{failure['text']}"
                )
    if status not in (0, 1):
        reason = "no test matches -k" if status == 5 else f"pytest ended with the status {status}"
        raise click.ClickException(f"the kit did not run to its end: {reason}.")
    raise SystemExit(status)


def _pytest(folder: Path, options: list[str]) -> int:
    """Run the kit in a process of its own, which a backend may crash, apart from any project's pytest settings."""
    (folder / "pytest.ini").write_text("[pytest]\n")
    kit = Path(__file__).resolve().parents[1] / "conformance"
    # A plugin that is found through this process's path, as after `python -m anydevice` in its folder, is found there.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        environment.pop(name, None)
    command = [sys.executable, "-P", "-m", "pytest", "-p", "anydevice.conformance.plugin", "-p", "no:cacheprovider"]
    command += [f"--config-file={folder / 'pytest.ini'}", f"--rootdir={kit}", f"--confcutdir={kit}"]
    command += ["-q", "-rN", str(kit), *options]  # By path: --pyargs would load ./conftest.py.
    return subprocess.run(command, env=environment, check=False).returncode


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise registry.FileError(f"cannot write {path}: {error.strerror}. Choose another path.") from None
