"""The `anydevice` command. Each subcommand imports what it needs when it runs, so that the others start quickly."""

import io
import os
import sys
import warnings
from typing import Any

import click

from .. import __version__, registry
from .bench import bench
from .build import build
from .conformance import conformance
from .devices import list_devices
from .doctor import doctor
from .export import export
from .inspect import inspect
from .output import printable

__all__ = ["main"]


class _Commands(click.Group):
    """Turns whatever a command raises into one message and the exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A kernel's name may not exist in the locale.
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("ANYDEVICE_TRACEBACK"):
                raise
            unforeseen = f"{type(error).__name__}: {error}. Set ANYDEVICE_TRACEBACK=1 to see where it came from."
            message = str(error) if isinstance(error, registry.Error) else unforeseen
            raise click.ClickException(printable(message)) from None


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="anydevice", message="%(prog)s %(version)s")
def main() -> None:
    """One API and one kernel for CPUs, wasm, WebGPU and CUDA."""


for _command in (list_devices, doctor, conformance, inspect, build, export, bench):
    main.add_command(_command)
