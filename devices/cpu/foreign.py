"""Compiles hand-written code in a process of its own, since LLVM aborts at much that its verifier accepts."""

import os
import pickle
import subprocess
import sys
from typing import Any

from llvmlite import binding as llvm

from ...registry import CompileError
from . import compiler
from .processor import Processor

_LINKED = ("memset", "memcpy", "memmove", "malloc", "free")
_REPLY = b"\0reply\0"  # What Python imports as it starts may print too.
_TYPES = {"run": "void (ptr, ptr, ptr, i32, i32, i32, i32)", "cost": "float (ptr)", "scratch": "i64"}


def build(text: str, triple: str, processor: Processor) -> bytes:
    """An object file that is known to load."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    request = pickle.dumps((text, triple, processor))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        done = subprocess.run(command, input=request, capture_output=True, env=environment, check=False)
    except OSError as error:
        raise CompileError(f"cpu compiles hand-written code in a new Python, which did not start: {error}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-2000:] or f"it ended with status {done.returncode}"
        raise CompileError(f"LLVM cannot compile this code for {processor.level}: {said}")
    return pickle.loads(done.stdout.partition(_REPLY)[2])


def serve() -> None:
    """The other process. Whatever goes wrong ends it, with the reason on stderr."""
    text, triple, processor = pickle.load(sys.stdin.buffer)
    compiler.host()
    llvm.initialize_native_asmparser()  # For inline assembly.
    try:
        module = llvm.parse_assembly(text)
        module.verify()
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
    _check_symbols({each.name: each for each in (*module.functions, *module.global_variables)})
    built = compiler.build(text, triple, processor)
    _check_links(built, [each.name for each in module.functions if each.name.endswith(".run") and _is_exported(each)])
    compiler.Library(built, processor)
    sys.stdout.buffer.write(_REPLY + pickle.dumps(built))


def _is_exported(symbol: Any) -> bool:
    return symbol.linkage == llvm.Linkage.external and not symbol.is_declaration


def _check_symbols(symbols: dict[str, Any]) -> None:
    for name, symbol in symbols.items():
        if symbol.is_declaration and not name.startswith("llvm.") and name not in _LINKED:
            sys.exit(f"it needs {name!r}, and cpu links nothing in: define it in the code.")
        entry, _, part = name.rpartition(".")
        if part in _TYPES and f"{entry}.scratch" in symbols and str(symbol.global_value_type) != _TYPES[part]:
            sys.exit(f"{name} must have the type {_TYPES[part]}, not {symbol.global_value_type}.")


def _check_links(built: bytes, entries: list[str]) -> None:
    """LLVM makes calls of some instructions. MCJIT leaves those that it cannot find pointing nowhere, but ORC tells."""
    library = llvm.JITLibraryBuilder().add_object_img(built).add_current_process()
    for name in entries:
        library.export_symbol(name)
    try:
        library.link(llvm.create_lljit_compiler(), "trial")
    except RuntimeError:
        sys.exit("An instruction or an intrinsic needs that function, and cpu links nothing in: use another.")
