"""The built-in code generators as a plugin, and the decoder of the IR that every generator takes."""

import functools
import importlib
from collections.abc import Callable

from .. import registry
from ..devices import Attrs, FunctionInfo, Target
from ..modules.generated import DECODERS, Arranger, Decoded, Generated
from . import ir
from .ir import serial
from .ir.declare import WAITS
from .ir.walk import has_effect, subexpressions
from .passes import rare


def _on_demand(module: str) -> Callable[..., str]:
    def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
        return importlib.import_module(module, __package__).generate(kernel, target)

    return generate


@registry.hookimpl
def anydevice_generators() -> dict[str, Callable[..., str]]:
    modules = {"wat": ".wasm", "wgsl": ".wgsl", "cuda": ".cuda", "llvm-cpu": ".llvm"}
    return {format: _on_demand(module) for format, module in modules.items()}


def generate(text: str | bytes, info: FunctionInfo, format: str) -> str | bytes:
    """The code in `format` of a function that is held as "ir"."""
    return Generated(text, info).code(format, Target())


def decode(text: str | bytes, info: FunctionInfo) -> Decoded:
    """The kernel as every generator is given it."""
    kernel, places = rare.for_short_blocks(serial.loads(text, info))
    return Decoded(kernel, places, functools.partial(_arranger, kernel))


def _arranger(kernel: ir.Kernel, format: str, attrs: Attrs) -> Arranger | None:
    in_gangs, stmts = format in ("wat", "llvm-cpu"), list(ir.statements(kernel.body))
    axes = {param.axis for param in kernel.info.params if param.hidden == "base"}
    loops = any(isinstance(stmt, ir.For | ir.Loop) for stmt in stmts)
    reorders = (len(axes) > 1 or (in_gangs and loops)) and not has_effect(kernel.body, WAITS)
    if not (reorders or (in_gangs and any(map(_may_stride, stmts)))):
        return None
    from . import arrange  # A first call waits for each import.

    return arrange.for_gangs(kernel, attrs) if in_gangs else arrange.for_warps(kernel, attrs)


def _may_stride(stmt: ir.Stmt) -> bool:
    """Whether a parameter may set how far apart its threads' items are."""
    if len(getattr(stmt, "indices", ())) > 1:
        return True
    products = (each for each in subexpressions(stmt) if isinstance(each, ir.Op) and each.op == "mul")
    return any(each.type == "int32" and ir.Const not in map(type, each.args) for each in products)


DECODERS["ir"] = decode  # Not by a hook: it serves every generator, even if this plugin is unregistered.
# Without `override` this would look for plugins, in the middle of an import that they may need.
registry.register_function("lang.generate", generate, override=True)
