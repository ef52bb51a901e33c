"""The built-in code generators, as a plugin, and the global function through which a module reaches any generator."""

import importlib
from collections.abc import Callable

from .. import registry
from ..devices import FunctionInfo
from ..registry.manager import offered
from . import ir
from .ir import serial


def _on_demand(module: str) -> Callable[[ir.Kernel], str]:
    def generate(kernel: ir.Kernel) -> str:
        return importlib.import_module(module, __package__).generate(kernel)

    return generate


@registry.hookimpl
def anydevice_generators() -> dict[str, Callable[[ir.Kernel], str]]:
    return {"wat": _on_demand(".wasm"), "wgsl": _on_demand(".wgsl"), "cuda": _on_demand(".cuda")}


def generate(text: str | bytes, info: FunctionInfo, format: str) -> str | bytes:
    """The code in `format` of a function that is held as "ir"."""
    generators = offered("generators")
    if format not in generators:
        raise registry.NotFound(f"no plugin generates {format!r}. There are generators for: {', '.join(generators)}.")
    return generators[format](serial.loads(text, info))


# Without `override` this would look for plugins, in the middle of an import that they may need.
registry.register_function("lang.generate", generate, override=True)
