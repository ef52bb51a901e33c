"""The built-in code generators as a plugin, and the decoder of the IR that every generator takes."""

import functools
import importlib
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import registry
from ..devices import Attrs, FunctionInfo, Target, copying
from ..devices.debug.api import FORMAT as DEBUG_FORMAT
from ..modules.generated import DECODERS, Arranger, Decoded, Forms, Generated
from ..modules.geometry import Places
from ..registry.manager import offered
from . import ir
from .ir import serial
from .ir.declare import WAITS
from .ir.nodes import Breakpoint
from .ir.walk import each_body, has_effect, subexpressions
from .passes import bfloat16, rare
from .passes.nodes import Strided, address_type

_OURS: weakref.WeakKeyDictionary[Callable[..., Any], str] = weakref.WeakKeyDictionary()  # The module of each.
# Our generators take strided arrays, and those of any count of axes, whose flat indices have these types.
_ADDRESSES = {".cuda": ("int32", "int64"), ".llvm": ("int32", "int64"), ".wasm": ("int32",), ".wgsl": ("int32",)}


def _on_demand(module: str) -> Callable[..., str]:
    def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
        return importlib.import_module(module, __package__).generate(kernel, target)

    _OURS[generate] = module
    return generate


def _for_debug(kernel: ir.Kernel, target: Target | None = None) -> str:
    from . import python

    return python.generate(kernel)


@registry.hookimpl
def anydevice_generators() -> dict[str, Callable[..., str]]:
    modules = {"wat": ".wasm", "wgsl": ".wgsl", "cuda": ".cuda", "llvm-cpu": ".llvm"}
    return {format: _on_demand(module) for format, module in modules.items()} | {DEBUG_FORMAT: _for_debug}


def generate(text: str | bytes, info: FunctionInfo, format: str) -> str | bytes:
    """The code in `format` of a function that is held as "ir"."""
    return Generated(text, info).code(format, Target())


def decode(text: str | bytes, info: FunctionInfo) -> Decoded:
    kernel = saved = serial.loads(text, info)
    if Breakpoint in map(type, ir.statements(kernel.body)):
        body = each_body(kernel.body, lambda stmts: [stmt for stmt in stmts if type(stmt) is not Breakpoint])
        kernel = replace(kernel, body=body)

    def as_written() -> ir.Kernel:
        from .python import written

        return written.as_written(saved, getattr(text, "origin", None))

    return _decoded(*rare.for_short_blocks(kernel), as_written)


def _decoded(kernel: ir.Kernel, places: Places, as_written: Callable[[], ir.Kernel]) -> Decoded:
    """`as_written` gives the same kernel with its breakpoints, and with all the user's variables."""

    def specialised(forms: Forms) -> Decoded:
        from .passes import views

        return _decoded(views.specialised(kernel, forms), places, lambda: views.specialised(as_written(), forms))

    def lowered(variant: ir.Kernel, generate: Callable[..., Any], target: Target) -> ir.Kernel:
        if generate is _for_debug:
            return _without_tiles(as_written(), ".python", target)
        module = next((module for ours, module in _OURS.items() if ours is generate), "")
        return _lowered(_without_tiles(variant, module, target), _ADDRESSES.get(module, ()))

    return Decoded(kernel, places, functools.partial(_arranger, kernel), specialised, lowered)


def _without_tiles(kernel: ir.Kernel, module: str, target: Target) -> ir.Kernel:
    if not kernel.tiles:
        return kernel
    from . import tiles

    ways = {".llvm": tiles.for_cpu, ".wasm": tiles.for_wasm, ".python": tiles.for_debug, ".cuda": tiles.for_cuda}
    return ways.get(module, tiles.for_any)(kernel, target)


def _lowered(kernel: ir.Kernel, types: tuple[str, ...]) -> ir.Kernel:
    """A plugin's generator has no `types` of addresses, and gets only what version 1 of the IR has."""
    arrays = [each for each in (*kernel.params, *kernel.arrays) if isinstance(each, ir.Array)]
    if types:
        beyond = {each.name for each in arrays if not {each.shape[0].type, address_type(each)} <= {*types}}
    else:
        beyond = {a.name for a in arrays if isinstance(a, Strided) or len(a.shape) > 3 or address_type(a) != "int32"}
    kernel = rare.lower_reports(kernel, for_plugin=not types)
    if not types:
        kernel = rare.for_version_1(kernel)
    if any(array.dtype == "bfloat16" for array in arrays):
        kernel = bfloat16.as_words(kernel)
    if beyond:
        from .passes.flatten import flatten

        kernel = flatten(kernel, beyond)
    return kernel


def _arranger(kernel: ir.Kernel, format: str, attrs: Attrs) -> Arranger | None:
    if format == DEBUG_FORMAT or kernel.tiles:  # On debug, threads are to have the ids that the user knows them by.
        return None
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


def _copy_kernel(dtype: str, attrs: Attrs) -> Callable[..., Any] | None:
    """A kernel for debug would take each item that nothing has written for a fault. Plain copies pass that on."""
    served = any(format in offered("generators") for format in attrs.formats if format != DEBUG_FORMAT)
    return _copy(dtype, min(256, attrs.max_threads, attrs.max_block[0])) if served else None


@functools.cache
def _copy(dtype: str, block: int) -> Callable[..., Any]:
    from .front.text import compile

    return compile(f"""
        @al.kernel(block={block}, checked=False)
        def copy(source: Array3D["{dtype}"], target: Array3D["{dtype}"]):
            i, j, k = al.global_id(2), al.global_id(1), al.global_id(0)
            target[i, j, k] = source[i, j, k]
    """)["copy"]


copying.KERNELS[:] = [_copy_kernel]
DECODERS["ir"] = decode  # Not by a hook: it serves every generator, even if this plugin is unregistered.
# Without `override` this would look for plugins, in the middle of an import that they may need.
registry.register_function("lang.generate", generate, override=True)
