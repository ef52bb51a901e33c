"""Reads the outline of a WebAssembly binary: its sections, signatures, memory, globals and data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..._plumbing.wasm import CUSTOM, DATA, EXPORT, FUNCTION, GLOBAL, IMPORT, MEMORY, PASSIVE, TYPE, Reader, sections
from ...registry import CompileError, FormatError, LimitError

PAGE = 2**16
MAX_CODE_BYTES = 2**26

# The convention for code that runs on several host threads, which docs/wasm.md describes. Saved modules rely on all
# of it, so a change needs a new version, with the old one still served.
PARALLEL_MARK = "anydevice.parallel"
PARALLEL_VERSION = 1
PARALLEL_TAIL = ("i32",) * 4  # first, end, y, z
SCRATCH_PAGES = 1024  # Of env.scratch, a second memory that is each thread's own.
CANCEL = 0x400000  # The address of the cancel word. All below it is for modules' own data and stacks.
CANCELS = CANCEL + 4  # A count of the times that it was set; no part of the convention.


class Signature(NamedTuple):
    params: tuple[str, ...]
    results: tuple[str, ...]


class Global(NamedTuple):
    mutable: bool
    value: int | None  # None unless it starts as a constant i32.


@dataclass
class Outline:
    """What a module declares. Lists are indexed as the module indexes them, imports first."""

    sections: list[tuple[int, bytes]] = field(default_factory=list)
    functions: list[Signature] = field(default_factory=list)
    imports: list[tuple[str, str]] = field(default_factory=list)  # Kind and name, of all but memories.
    memories: list[int] = field(default_factory=list)  # The least pages of each, but for the scratch.
    has_scratch: bool = False
    globals: list[Global] = field(default_factory=list)
    exports: dict[str, tuple[str, int]] = field(default_factory=dict)  # Kind and index.
    data_ends: list[int | None] = field(default_factory=list)  # 0 for a passive segment, None for a computed address.
    custom: dict[str, bytes] = field(default_factory=dict)

    def signature(self, export: str) -> Signature | None:
        kind, index = self.exports.get(export, ("", 0))
        return self.functions[index] if kind == "function" and index < len(self.functions) else None

    def constant(self, export: str) -> int | None:
        kind, index = self.exports.get(export, ("", 0))
        return self.globals[index].value if kind == "global" and index < len(self.globals) else None

    def is_parallel(self, export: str) -> bool:
        return PARALLEL_MARK in self.exports and f"{export}.cost" in self.exports

    def local_names(self) -> dict[int, dict[int, str]]:
        """Function -> local -> name, as far as the name section is sound: a broken one is no error."""
        names: dict[int, dict[int, str]] = {}
        section = self.custom.get("name", b"")
        try:
            for code, part in Reader(section, 0, len(section)).sections():
                for _ in part.items() if code == 2 else ():
                    function = part.number()
                    names[function] = {part.number(): part.name() for _ in part.items()}
        except FormatError:
            pass
        return names


def assemble(code: str | bytes) -> bytes:
    """The binary of WAT text, or of a binary."""
    if len(code) > MAX_CODE_BYTES:
        raise LimitError(f"this WebAssembly module has {len(code):,} bytes; the limit is {MAX_CODE_BYTES:,}. Split it.")
    if not isinstance(code, str):
        return bytes(code)
    import wasmtime

    try:
        return bytes(wasmtime.wat2wasm(code.removeprefix("\ufeff").encode(errors="replace")))
    except wasmtime.WasmtimeError as error:
        raise CompileError(f"this is not valid WAT: {error}") from None


def read(data: bytes) -> Outline:
    """The outline of a binary. Whether its code is valid is for wasmtime to say."""
    module = Outline()
    types: list[Signature] = []
    for code, section in sections(data):
        module.sections.append((code, section.rest()))
        if code == CUSTOM:
            name = section.name()
            module.custom[name] = section.rest()
        elif code in (TYPE, IMPORT, FUNCTION, MEMORY, GLOBAL, EXPORT, DATA):
            for _ in section.items():
                _read_item(code, section, module, types)
    return module


def _read_item(code: int, reader: Reader, module: Outline, types: list[Signature]) -> None:
    def function() -> None:
        if (index := reader.number()) >= len(types):
            raise reader.error(f"there is no type {index}")
        module.functions.append(types[index])

    if code == TYPE:
        if reader.byte() != 0x60:
            raise reader.error("the types of garbage-collected code are not supported")
        params = tuple(reader.value_type() for _ in reader.items())
        types.append(Signature(params, tuple(reader.value_type() for _ in reader.items())))
    elif code == IMPORT:
        name, kind = f"{reader.name()}.{reader.name()}", reader.kind()
        if (kind, name) == ("memory", "env.scratch") and module.memories and not module.has_scratch:
            module.has_scratch = reader.limits() <= SCRATCH_PAGES
            module.imports += [(kind, name)] * (not module.has_scratch)
            return
        if kind == "memory":
            module.memories.append(reader.limits())
            return
        module.imports.append((kind, name))
        if kind == "function":
            function()
        elif kind == "table":
            reader.value_type()
            reader.limits()
        elif kind == "global":
            reader.value_type()
            module.globals.append(Global(bool(reader.byte()), None))
        else:
            reader.byte()
            reader.number()
    elif code == FUNCTION:
        function()
    elif code == MEMORY:
        module.memories.append(reader.limits())
    elif code == GLOBAL:
        reader.value_type()
        module.globals.append(Global(bool(reader.byte()), reader.constant()))
    elif code == EXPORT:
        name = reader.name()
        module.exports[name] = (reader.kind(), reader.number())
    else:
        start, content = reader.data_segment()
        module.data_ends.append(0 if start == PASSIVE else start if start is None else start + len(content))
