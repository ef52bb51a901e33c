"""The built-in code generators as a plugin, and the decoder of the IR that every generator takes."""

import importlib
from collections.abc import Callable

from .. import registry
from ..devices import FunctionInfo, Target
from ..modules.generated import DECODERS, Generated
from ..modules.geometry import Places
from . import ir
from .ir import serial
from .passes import rare


def _on_demand(module: str) -> Callable[..., str]:
    def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
        return importlib.import_module(module, __package__).generate(kernel, target)

    return generate


@registry.hookimpl
def anydevice_generators() -> dict[str, Callable[..., str]]:
    return {"wat": _on_demand(".wasm"), "wgsl": _on_demand(".wgsl"), "cuda": _on_demand(".cuda")}


def generate(text: str | bytes, info: FunctionInfo, format: str) -> str | bytes:
    """The code in `format` of a function that is held as "ir"."""
    return Generated(text, info).code(format, Target())


def decode(text: str | bytes, info: FunctionInfo) -> tuple[ir.Kernel, Places]:
    """The kernel as every generator is given it."""
    return rare.for_short_blocks(serial.loads(text, info))


DECODERS["ir"] = decode  # Not by a hook: it serves every generator, even if this plugin is unregistered.
# Without `override` this would look for plugins, in the middle of an import that they may need.
registry.register_function("lang.generate", generate, override=True)
