"""Takes LLVM's IR to an object file, through the cache on disk, and that into memory."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from ..._plumbing import cache as disk
from .processor import LONG, Processor

VERSIONS = {"llvmlite": llvmlite.__version__, "LLVM": ".".join(map(str, llvm.llvm_version_info))}

# A fork in the middle of a compilation would leave llvmlite's own lock held in the child.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@cache
def host() -> tuple[str, frozenset[str]]:
    """This process's triple, and the features that its processor has."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = {}
    with contextlib.suppress(RuntimeError):  # LLVM cannot tell on every system.
        features = llvm.get_host_cpu_features()
    return llvm.get_process_triple(), frozenset(name for name, present in features.items() if present)


def _machine(triple: str, processor: Processor, level: int = 2) -> Any:
    """With the large code model, since code and constants may be loaded far apart."""
    target, relocation = llvm.Target.from_triple(triple), "static" if triple.startswith("x86") else "default"
    return target.create_target_machine(processor.model, processor.extensions, level, relocation, jit=True)


def build(text: str, triple: str, processor: Processor) -> bytes:
    """An object file."""
    # A module must go before its context does, and the garbage collector keeps to no order.
    with _lock, llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.verify()
        machine = _machine(triple, processor, level := sum(len(text) < most for most in LONG))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        _optimise(module, machine, level)
        return machine.emit_object(module)


def _optimise(module: Any, machine: Any, level: int) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, options)
    passes = builder.getModulePassManager() if level == 2 else llvm.create_new_module_pass_manager()
    if level == 1:
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
    passes.run(module, builder)


def cached(builder: Callable[[str, str, Processor], bytes], text: str, processor: Processor) -> bytes:
    """The object file for this machine, from the disk or else from `builder`."""
    triple = host()[0]
    settings = repr((VERSIONS, triple, processor.model, processor.extensions))
    key = hashlib.sha256((settings + text).encode(errors="replace")).hexdigest()
    if (built := disk.get("llvm", key)) is None:
        disk.put("llvm", key, built := builder(text, triple, processor))
    return built


class Library:
    """Native code in memory, which stays there for as long as this lives."""

    def __init__(self, built: bytes, processor: Processor) -> None:
        with _lock:
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(host()[0], processor))
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(built))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        """0 if there is no such function or constant."""
        with _lock:
            return self._engine.get_global_value_address(name)
