"""The bytes of TVM's `webgpu` and `cuda` modules: bare, in a library blob, or found within a compiled library.

None of these has a magic number or a version, so the container and the record layout are found by trial.
"""

import json
import re
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from .._plumbing.binary import Malformed, Reader, blob, u64, vector
from ..devices.info import MAX_PARAMS, FunctionInfo
from ..registry import FormatError, NotSupported
from . import tvm_records
from .native import MAX_FUNCTIONS, Code, Parts
from .tvm_records import Record

KINDS = ("webgpu", "cuda")
CUDA_FORMATS = ("cuda", "ptx", "cubin", "fatbin")
_TITLE = "the TVM module"
_TYPE_CODES = ("int", "uint", "float", "handle")
_MAX_MODULES = 4096  # In one library.
_MAX_MISSES = 64  # Places in a library that look like the start of a module, and are not.
_MAX_TAGS = 64
_MAX_KIND = 64

_CUDA_HEADS = tuple(blob(format) for format in CUDA_FORMATS)
_MODULE_START = re.compile(b"|".join(re.escape(blob(kind)) for kind in KINDS))

T = TypeVar("T")


class _Found(NamedTuple):
    """One device module, framed but not yet understood."""

    kind: str
    format: str
    records: dict[str, Record]
    smap: dict[str, Code]


def looks_like(data: bytes) -> bool:
    """Whether these bytes start as a bare module or a blob does: with two small u64s, of which one may be corrupt."""
    return not data.startswith((b"\0asm", b"\x7fELF")) and (data[4:8] == bytes(4) or data[10:16] == bytes(6))


def parse(data: bytes, kinds: tuple[str, ...] = KINDS) -> Parts:
    """The device modules of the given kinds, from bare module bytes or a library blob."""
    reader = Reader(data, _TITLE)
    if data.startswith(_CUDA_HEADS):
        return _merge([_whole_module(reader, "cuda")], kinds)
    if data[17:24] != bytes(7):  # A blob has a third small u64 where a bare module has its first name.
        return _merge([_whole_module(reader, "webgpu")], kinds)
    if (size := reader.uint("the blob's size")) != reader.left:
        raise reader.error(f"the blob's size is {size:,}, but {reader.left:,} bytes follow it", 0)
    framings = (_library_bin, partial(_library_mblob, new_layout=True), partial(_library_mblob, new_layout=False))
    return _merge(_first(partial(framing, data) for framing in framings), kinds)


def search(image: bytes, kinds: tuple[str, ...] = KINDS) -> Parts:
    """The device modules of the blob that lies somewhere in `image`, a compiled library or its memory."""
    return _merge(_scan(Reader(image, "the TVM library")), kinds)


def parse_meta(code: Code, format: str, meta: str) -> Parts:
    """A CUDA module that was saved as a code file and a .tvm_meta.json."""
    try:
        entries = json.loads(meta)["func_info"].items()
    except (ValueError, RecursionError) as error:
        raise FormatError(f"the .tvm_meta.json file is not JSON: {error}.") from None
    except (TypeError, KeyError, AttributeError):
        raise FormatError('the .tvm_meta.json file has no "func_info" object: save the module again.') from None
    records = {name: tvm_records.from_json(name, fields) for name, fields in entries}
    return _merge([_Found("cuda", format, records, dict.fromkeys(records, code))], KINDS)


def _first(trials: Iterable[Callable[[], T]]) -> T:
    failures = []
    for trial in trials:
        try:
            return trial()
        except Malformed as failure:
            failures.append(failure)
    raise max(failures, key=lambda failure: failure.offset)


def _merge(modules: list[_Found], kinds: tuple[str, ...]) -> Parts:
    wanted = [module for module in modules if module.kind in kinds]
    if not wanted:
        held = ", ".join(sorted({f"{module.kind:.40}" for module in modules})) or "host code alone"
        raise NotSupported(
            f"this TVM library has no {' or '.join(kinds)} module; it holds {held}. "
            f"Compile it for the target {' or '.join(kinds)}."
        )
    fmap: dict[str, FunctionInfo] = {}
    smaps: dict[str, dict[str, Code]] = {}
    origins: dict[str, str] = {}
    for module in wanted:
        for name, info in _infos(module).items():
            if origins.setdefault(name, module.kind) != module.kind:
                raise NotSupported(
                    f"this TVM library has {name!r:.200} for both webgpu and cuda, with different conventions: "
                    'choose one with format="webgpu" or format="cuda".'
                )
            fmap.setdefault(name, info)  # As in TVM, the first module that has a name wins.
        for name, code in module.smap.items():
            if not any(name in smap for smap in smaps.values()):
                smaps.setdefault(module.format, {})[name] = code
    return fmap, smaps, wanted[0].kind


def _infos(module: _Found) -> dict[str, FunctionInfo]:
    if module.kind == "cuda":
        return tvm_records.cuda_infos(module.records, next(iter(module.smap.values()), ""))
    return {name: tvm_records.webgpu_info(record, str(module.smap[name])) for name, record in module.records.items()}


# One module.


def _whole_module(reader: Reader, kind: str) -> _Found:
    """The module that fills `reader`, in whichever layout does."""

    def trial(new_layout: bool) -> _Found:
        own = Reader(reader.data, reader.title, reader.at, reader.end)
        module = _module(own, kind, new_layout)
        own.finish()
        return module

    return _first([partial(trial, True), partial(trial, False)])


def _module(reader: Reader, kind: str, new_layout: bool) -> _Found:
    start = reader.at
    format = reader.text("the code's format", _MAX_KIND) if kind == "cuda" else "wgsl"
    if kind == "cuda" and format not in CUDA_FORMATS:
        raise reader.error(f"the code's format is {format!r}, not one of {', '.join(CUDA_FORMATS)}", start)
    count = reader.count("the number of functions", 32, MAX_FUNCTIONS)
    records = {record.name: record for record in (_record(reader, new_layout) for _ in range(count))}
    start = reader.at
    if kind == "cuda":
        # TVM may keep the terminator that the driver wants after PTX.
        code = reader.text("the code").rstrip("\0") if format in ("cuda", "ptx") else reader.blob("the code")
        if not code:
            raise reader.error("the code is empty", start)
        return _Found(kind, format, records, dict.fromkeys(records, code))
    count = reader.count("the number of shaders", 16, MAX_FUNCTIONS)
    smap: dict[str, Code] = {reader.text("a shader's name"): reader.text("a shader") for _ in range(count)}
    if smap.keys() != records.keys():
        raise reader.error("the shaders are not those of the function records", start)
    return _Found(kind, format, records, smap)


def _record(reader: Reader, new_layout: bool) -> Record:
    name = reader.text("a function's name")
    reader.blob("a record's name")  # The key before it is the entry point.
    raw_types = reader.take(4 * reader.count("the number of arguments", 4, MAX_PARAMS - 1), "the argument types")
    types = [_type_name(*fields) for fields in struct.iter_unpack("<BBH", raw_types)]
    tags = [reader.text("a launch tag") for _ in range(reader.count("the number of launch tags", 8, _MAX_TAGS))]
    extra: list[int] = []
    if new_layout:
        start = reader.at
        count = reader.count("the number of argument tags", 4, MAX_PARAMS)
        extra = [reader.uint("an argument tag", 4) for _ in range(count)]
        if count not in (0, len(types)) or not set(extra) <= {0, 1}:
            raise reader.error("the argument tags are not one 0 or 1 for each argument", start)
    return Record(name, types, tags, extra)


def _type_name(code: int, bits: int, lanes: int) -> str:
    name = _TYPE_CODES[code] if code < len(_TYPE_CODES) else f"(type code {code})"
    return name + ("" if name == "handle" else str(bits)) + ("" if lanes == 1 else f"x{lanes}")


def _type_bytes(name: str) -> bytes:
    family = name.rstrip("0123456789")
    return struct.pack("<BBH", _TYPE_CODES.index(family), int(name.removeprefix(family) or 64), 1)


# Library blobs: a u64 size, then the modules.


def _skip_import_tree(reader: Reader) -> int:
    """Returns the number of modules. Who imports whom does not matter here, as all kernels go into one Module."""
    rows = reader.count("the number of rows of the import tree", 8, _MAX_MODULES + 1)
    if rows < 2 or reader.uint("the import tree") != 0:
        raise reader.error("the import tree does not start with row 0")
    reader.skip(8 * (rows - 1), "the import tree")
    reader.skip(8 * reader.count("the number of imports", 8), "the import tree")
    return rows - 1


def _library_bin(data: bytes) -> list[_Found]:
    """The framing of TVM 0.22 on, in which each module has its length."""
    reader = Reader(data, _TITLE, 8)
    modules = []
    for _ in range(_skip_import_tree(reader)):
        kind = reader.text("a module's kind", _MAX_KIND)
        if kind != "_lib":
            body = reader.window(reader.count("the length of a module"), "a module")
            modules.append(_whole_module(body, kind) if kind in KINDS else _Found(kind, "", {}, {}))
    reader.finish()
    return modules


def _library_mblob(data: bytes, new_layout: bool) -> list[_Found]:
    """The framing up to TVM 0.21, in which a module ends where its parser stops."""
    reader = Reader(data, _TITLE, 8)
    modules = []
    for _ in range(reader.count("the number of modules", 8, _MAX_MODULES)):
        kind = _kind(reader)
        if kind == "_import_tree":
            _skip_import_tree(reader)
        elif kind in KINDS:
            modules.append(_module(reader, kind, new_layout))
        elif kind != "_lib":  # Only its own parser knows its length, so the modules after it are searched for.
            return [*modules, _Found(kind, "", {}, {}), *_scan(reader)]
    reader.finish()
    return modules


def _kind(reader: Reader) -> str:
    start = reader.at
    kind = reader.text("a module's kind", _MAX_KIND)
    if not re.fullmatch(r"[\w.]+", kind):
        raise reader.error(f"{kind!r} is not the name of a kind of module", start)
    return kind


def _scan(reader: Reader) -> list[_Found]:
    """The device modules in either framing, each found by the name of its kind."""
    modules: list[_Found] = []
    misses: list[Malformed] = []
    while len(misses) < _MAX_MISSES and (match := _MODULE_START.search(reader.data, reader.at, reader.end)):
        kind, reader.at = match[0][8:].decode(), match.end()
        try:
            module, reader.at = _first(partial(_embedded, reader, kind, layout) for layout in (None, True, False))
            modules.append(module)
        except Malformed as miss:  # The same bytes may be a string constant of the program.
            misses.append(miss)
    if misses and (not modules or len(misses) == _MAX_MISSES):
        raise misses[0]
    return modules


def _embedded(outer: Reader, kind: str, new_layout: bool | None) -> tuple[_Found, int]:
    """A module and its end. With `new_layout` None, its length comes first."""
    reader = Reader(outer.data, outer.title, outer.at, outer.end)
    if new_layout is None:
        module = _whole_module(reader.window(reader.count("the length of a module"), "a module"), kind)
        return module, reader.at
    module = _module(reader, kind, new_layout)
    end = reader.at
    _kind(reader)  # At least the import tree follows.
    return module, end


# Writing.


def fmap_json(fmap: Mapping[str, FunctionInfo]) -> str:
    """What TVM's `webgpu.get_fmap` returns."""
    return json.dumps({name: tvm_records.record_of(name, info, "webgpu")._asdict() for name, info in fmap.items()})


def dumps(fmap: Mapping[str, FunctionInfo], smaps: Mapping[str, Mapping[str, Code]]) -> bytes:
    """Bare module bytes in the layout of TVM 0.21 on, of the first format that TVM has and that has every function."""
    formats = [format for format in ("wgsl", *CUDA_FORMATS) if format in smaps and fmap.keys() <= smaps[format].keys()]
    if not formats:
        raise _inexpressible("this module", f"none of wgsl, {', '.join(CUDA_FORMATS)} has all its functions")
    format = formats[0]
    kind = "webgpu" if format == "wgsl" else "cuda"
    for name, info in fmap.items():
        if obstacle := tvm_records.obstacle(name, info, kind):
            raise _inexpressible(repr(name), obstacle)
    records = vector(_record_bytes(tvm_records.record_of(name, info, kind)) for name, info in fmap.items())
    smap = {name: code for name, code in smaps[format].items() if name in fmap}
    if kind == "webgpu":
        return records + vector(blob(name) + blob(code) for name, code in smap.items())
    if len(codes := set(smap.values())) != 1:
        raise _inexpressible("this module", f"a cuda module has one code for all functions, and this has {len(codes)}")
    return blob(format) + records + blob(codes.pop())


def _record_bytes(record: Record) -> bytes:
    extra = u64(len(record.arg_extra_tags)) + bytes(4 * len(record.arg_extra_tags))
    types, tags = vector(map(_type_bytes, record.arg_types)), vector(map(blob, record.launch_param_tags))
    return blob(record.name) * 2 + types + tags + extra


def _inexpressible(what: str, why: str) -> NotSupported:
    return NotSupported(f"{what} cannot be written in TVM's format: {why}. Save it in anydevice's own format instead.")
