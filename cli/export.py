"""`anydevice export`."""

from pathlib import Path

import click

from . import output, sources
from .inspect import signature


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", "folder", required=True, type=click.Path(path_type=Path), help="The folder to write.")
@click.option("--no-run", is_flag=True, help="Do not execute a Python FILE: compile its text, as al.compile does.")
def export(file: Path, folder: Path, no_run: bool) -> None:
    """Write kernels as an ES module for browsers and Node, which runs them on WebGPU or else on wasm.

    FILE is a Python file, as for `build`, or any module that anydevice loads. No device is needed.
    """
    from .. import modules
    from ..web import package

    module = sources.module_of(file, no_run) if file.suffix.lower() == ".py" else modules.load(file)
    notes, nbytes = package.write(module, folder)
    for name, lines in notes.items():
        output.line(signature(module.fmap[name]), bold=True)
        for line in lines:
            output.line(f"  {line}")
    output.line(f"Wrote {folder / 'index.js'} ({output.size(nbytes)} in all).")
