"""The kernels of a Python file, as one module."""

import dataclasses
import runpy
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import registry
from . import output
from .inspect import held

if TYPE_CHECKING:
    from ..modules import Module

_MAX_SOURCE_BYTES = 16 * 2**20


def module_of(source: Path, no_run: bool) -> "Module":
    from .. import lang

    if not source.is_file() or source.stat().st_size > _MAX_SOURCE_BYTES:
        raise registry.FileError(f"{source} is not a regular file of up to {output.size(_MAX_SOURCE_BYTES)}.")
    return lang.compile(_text(source), filename=str(source)) if no_run else _kernels(_run(source), source)


def _text(source: Path) -> str:
    from ..modules.source import decode

    try:
        return decode(source.read_bytes())
    except OSError as error:
        raise registry.FileError(f"cannot read {source}: {error.strerror}.") from None


def _run(source: Path) -> dict[str, Any]:
    """The file's globals. Its folder is importable meanwhile, as a script's is."""
    folder = str(source.resolve().parent)
    sys.path.insert(0, folder)
    try:
        return runpy.run_path(str(source), run_name="__anydevice_build__")
    except registry.CompileError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(source)]
        where = f"{source}, line {lines[-1]}" if lines else source
        remedy = "Mend the file, or pass --no-run to compile it without running it."
        raise registry.CompileError(f"{where}: {type(error).__name__}: {error}\n{remedy}") from None
    finally:
        sys.path.remove(folder)


def _kernels(namespace: dict[str, Any], source: Path) -> "Module":
    """One module of the functions and modules that the globals hold."""
    from .. import modules
    from ..lang.front.kernels import Generic

    functions = {key: f for key, f in namespace.items() if isinstance(f, modules.Function)}
    named = {key: (f.module, f.info.name) for key, f in functions.items() if not isinstance(f, Generic)}
    for generic in (f for f in functions.values() if isinstance(f, Generic)):
        if not any(f in generic._instances.values() for f in functions.values()):
            if not named:
                raise registry.ArgumentError(f"{source}: {generic._advice()}")
            output.line(f"Left out: {generic._advice()}")
    for module in (value for value in namespace.values() if isinstance(value, modules.Module)):
        for name in module.fmap:
            if named.setdefault(name, (module, name)) != (module, name):
                raise registry.ArgumentError(f"{source} has two functions called {name!r}: rename one.")
    if not named:
        raise registry.NotFound(f"no global of {source} holds a kernel: mark one with @al.kernel, or pass --no-run.")
    fmap, smaps = {}, {}
    for key, (module, name) in named.items():
        fmap[key] = dataclasses.replace(module.fmap[name], name=key, symbol=module.fmap[name].entry)
        for format, code in held(module, name).items():
            smaps.setdefault(format, {})[key] = code
    return modules.Module(fmap, smaps)
