"""`anydevice doctor`."""

import json
import platform
import re
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .. import __version__, registry
from .output import line, printable

if TYPE_CHECKING:
    from ..conformance.doctor import Report

_MAX_IMAGE_BYTES = 64 * 2**20
_COLOURS = {"passed": "green", "failed": "red", "unavailable": "yellow", "partial": "yellow", "skipped": "yellow"}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, metavar="[DEVICE]...")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--seed", type=click.IntRange(0), help="Repeat the run that had this seed.")
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), help="Keep the evidence in this folder.")
@click.option("--ptx", type=_FILE, help="Judge your own PTX of vector_add(a, b, out, n).")
@click.option("--cubin", type=_FILE, help="Judge your own cubin of it.")
def doctor(
    names: tuple[str, ...], as_json: bool, seed: int | None, output: Path | None, ptx: Path | None, cubin: Path | None
) -> None:
    """Check, stage by stage, whether devices really work here. By default, all of them.

    The exit status is 1 if a stage fails, or if a device that you name is absent.
    """
    from ..conformance.doctor import examine, judges

    if ptx and cubin:
        raise click.UsageError("give --ptx or --cubin, not both.")
    image = _read("ptx", ptx) if ptx else _read("cubin", cubin) if cubin else None
    chosen = names or [name for name in registry.backend_names() if not image or judges(name, image[0])]
    seed = secrets.randbits(32) if seed is None else seed
    reports = [examine(name, seed, image) for name in dict.fromkeys(chosen)]
    # An image that no device could try has not been judged, and must not look as if it had passed.
    bad = ("failed", "unavailable") if names or image else ("failed",)
    ok = not any(report.status in bad for report in reports)
    broken = {plugin.name: plugin.error for plugin in registry.plugins() if plugin.error}
    document = {
        "anydevice": __version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "seed": seed,
        "ok": ok,
        "devices": [report.as_json() for report in reports],
        "broken_plugins": broken,
    }
    text = json.dumps(document, indent=2, default=str)
    if as_json:
        click.echo(text)
    else:
        for report in reports:
            _show(report)
        for plugin, error in broken.items():
            line(f"The plugin {plugin} failed to load, so its devices were not checked: {error}")
        line(f"To repeat this run, pass --seed {seed}.")
    if output:
        _keep(output, text, reports)
    if not ok:
        raise SystemExit(1)


def _read(format: str, path: Path) -> tuple[str, bytes]:
    from ..modules.source import decode

    try:
        if not path.is_file():
            raise OSError("it is not a regular file")
        if path.stat().st_size > _MAX_IMAGE_BYTES:
            raise registry.LimitError(f"{path} is over {_MAX_IMAGE_BYTES:,} bytes: build the one kernel alone.")
        data = path.read_bytes()
    except OSError as error:
        raise registry.FileError(f"cannot read {path}: {error.strerror or error}.") from None
    return format, decode(data).encode() if format == "ptx" else data


def _keep(folder: Path, text: str, reports: list["Report"]) -> None:
    files = {folder / "report.json": f"{text}\n".encode()}
    for report in reports:
        files |= {folder / _file_name(report.device) / _file_name(name): data for name, data in report.files.items()}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise registry.FileError(f"cannot write to {folder}: {error.strerror}. Choose another --output.") from None


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "-", name)


def _show(report: "Report") -> None:
    name = click.style(printable(report.device), bold=True)
    click.echo(f"{name}: {click.style(report.status, _COLOURS[report.status])}")
    for stage in report.stages:
        if stage.status != "not run":
            status = click.style(f"{stage.status:<11}", _COLOURS[stage.status])
            facts = printable(", ".join(f"{key}={value}" for key, value in stage.facts.items()))
            click.echo(f"  {stage.name:<9} {status} {stage.seconds * 1000:7.1f} ms  {facts}".rstrip())
            for text in [*(stage.error or "").splitlines(), *([f"Remedy: {stage.remedy}"] if stage.remedy else [])]:
                line(f"      {text}")
    line()
