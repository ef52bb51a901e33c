"""`anydevice build`."""

from pathlib import Path

import click

from .. import registry
from . import output, sources
from .inspect import held, signature


@click.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", "target", required=True, type=click.Path(path_type=Path), help="The file to write.")
@click.option("--no-run", is_flag=True, help="Do not execute SOURCE: compile its text, as al.compile does.")
def build(source: Path, target: Path, no_run: bool) -> None:
    """Save the kernels of a Python file as one module, for all formats. No device is needed.

    The file is run as if imported. Each kernel is saved under the name of the global that holds it.
    """
    from .. import modules

    if target.exists() and target.samefile(source):
        raise registry.FileError(f"{target} is the source itself: choose another --output.")
    module = sources.module_of(source, no_run)
    module.save(target)
    saved = modules.load(module.to_bytes())
    for name, info in saved.fmap.items():
        output.line(f"{signature(info)}   [{', '.join(held(saved, name))}]")
    output.line(f"Wrote {target} ({output.size(target.stat().st_size)}).")
