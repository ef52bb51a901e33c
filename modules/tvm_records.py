"""TVM's function records, and how its calling conventions map to `FunctionInfo` and back."""

import json
import re
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..devices.info import LAUNCH_TAGS, SHARED_TAGS, FunctionInfo, Param
from ..registry import ArgumentError, FormatError, NotSupported

_ACCESS_TAG = "paramWriteAccess:"
_SCALARS = {"webgpu": ("int32", "uint32", "float32"), "cuda": ("int32", "uint32", "int64", "float32", "float64")}
_TAGS = {"webgpu": set(LAUNCH_TAGS) - {"blockIdx.z", *SHARED_TAGS}, "cuda": set(LAUNCH_TAGS)}
# TVM takes its pointers to be aligned, and loads up to 256 bits through them at once.
_CUDA_ALIGN = 32

# Records have no names or element types, but TVM prints its declarations in one fixed way, so these are looked up
# in the code. That is many times faster than reflection, and a model library has a megabyte of shaders.
_WGSL_ENTRY = re.compile(r"^@compute @workgroup_size\((\d{1,9}), (\d{1,9}), (\d{1,9})\)\nfn (\w+)\(", re.M)
_WGSL_BUFFER = re.compile(r"^@group\(0\) @binding\(\d+\) var<storage, (\w+)> (\w+) : array<(?:vec[24]<)?(\w+)", re.M)
_WGSL_FIELD = re.compile(r"^  (\w+): [iuf]32,$", re.M)
_WGSL_ENABLE = re.compile(r"^enable (\w+);", re.M)
_CUDA_ENTRY = re.compile(r'^extern "C" __global__ void (?:__\w+__\([^()]*\) )*(\w+)\(([^()]*)\)', re.M)
_CUDA_PARAM = re.compile(r" ?([\w ]+)\*?(?: __restrict__)? (\w+)")
# u32 is left out, because TVM also prints four packed int8 values as one u32.
_ELEMENTS = {"f32": "float32", "f16": "float16", "i32": "int32"} | {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "int": "int32",
    "uint": "uint32",
    "int64_t": "int64",
    "uint64_t": "uint64",
}


class Record(NamedTuple):
    """A function as TVM describes it, with the field names of its JSON form."""

    name: str
    arg_types: list[str]
    launch_param_tags: list[str]
    arg_extra_tags: list[int]


def from_json(name: str, fields: Any) -> Record:
    """The record of one entry of a .tvm_meta.json file."""
    if not isinstance(fields, dict):
        fields = {}
    tags = fields.get("launch_param_tags", fields.get("thread_axis_tags", []))
    types, extra = fields.get("arg_types"), fields.get("arg_extra_tags", [])
    for key, items, kind in (
        ("arg_types", types, str),
        ("launch_param_tags", tags, str),
        ("arg_extra_tags", extra, int),
    ):
        if not isinstance(items, list) or not all(type(item) is kind for item in items):
            raise FormatError(
                f"in the .tvm_meta.json file, {key} of {name!r:.200} must be a list of {kind.__name__}, "
                f"not {reprlib.repr(items)}."
            )
    return Record(name, list(types or ()), tags, extra)


def webgpu_info(record: Record, code: str) -> FunctionInfo:
    tags = [tag for tag in record.launch_param_tags if not tag.startswith(_ACCESS_TAG)]
    _check_implemented(record._replace(launch_param_tags=tags), "webgpu")
    declared = _WGSL_BUFFER.findall(code)
    n_buffers = record.arg_types.count("handle")
    if len(declared) != n_buffers:
        declared = [("read_write", "", "")] * n_buffers
    writable = _write_access(record, [access == "read_write" for access, _, _ in declared])
    buffers = iter(zip(declared, writable, strict=True))
    fields = iter(_WGSL_FIELD.findall(code))
    params = []
    for index, dtype in enumerate(record.arg_types):
        if dtype == "handle":
            (_, name, element), writes = next(buffers)
            params.append(Param(name or f"arg{index}", "buffer", _ELEMENTS.get(element), writable=writes))
        else:
            params.append(Param(next(fields, f"arg{index}"), "scalar", dtype))
    if "packGridDimX" in code:
        params.append(Param("packGridDimX", "scalar", "uint32", hidden="last_block"))
    entry = _WGSL_ENTRY.search(code)
    if entry and entry[4] == record.name:
        block = (int(entry[1]), int(entry[2]), int(entry[3]))
        requires = tuple((feature, f"`enable {feature};`") for feature in _WGSL_ENABLE.findall(code))
    else:
        found = _reflect(record.name, code)
        block, requires = found.block, found.requires
    return _info(record, params, tags, block=block, requires=requires)


def cuda_infos(records: Mapping[str, Record], code: str | bytes) -> dict[str, FunctionInfo]:
    signatures = dict(_CUDA_ENTRY.findall(code)) if isinstance(code, str) else {}
    return {name: _cuda_info(record, signatures.get(name, "")) for name, record in records.items()}


def _cuda_info(record: Record, signature: str) -> FunctionInfo:
    _check_implemented(record, "cuda")
    declared = [_CUDA_PARAM.fullmatch(text[:200]) for text in signature.split(",")]
    if len(declared) != len(record.arg_types):
        declared = [None] * len(record.arg_types)
    params = []
    for index, (dtype, match) in enumerate(zip(record.arg_types, declared, strict=True)):
        element, name = match.groups() if match else ("", f"arg{index}")
        if dtype == "handle":
            params.append(Param(name, "buffer", _ELEMENTS.get(element), align=_CUDA_ALIGN))
        else:
            params.append(Param(name, "scalar", dtype))
    return _info(record, params, record.launch_param_tags)


def _info(record: Record, params: list[Param], tags: list[str], **more: Any) -> FunctionInfo:
    try:
        return FunctionInfo(record.name, tuple(params), tuple(tags), **more)
    except ArgumentError as error:
        raise FormatError(f"the TVM module has a corrupt function record: {error}") from None


def _check_implemented(record: Record, kind: str) -> None:
    lacking = [f"the launch tag {tag!r:.100}" for tag in record.launch_param_tags if tag not in _TAGS[kind]]
    lacking += [f"the type {dtype!r:.40}" for dtype in record.arg_types if dtype not in ("handle", *_SCALARS[kind])]
    lacking += ["a tensor map argument" for tag in record.arg_extra_tags if tag]
    if lacking:
        raise NotSupported(
            f"the TVM function {record.name!r:.200} uses {lacking[0]}, which anydevice does not implement for {kind} "
            "modules. Compile it with a schedule that does without."
        )


def _write_access(record: Record, default: list[bool]) -> list[bool]:
    for tag in record.launch_param_tags:
        if tag.startswith(_ACCESS_TAG):
            text = "".join(tag.removeprefix(_ACCESS_TAG).split())
            flags = text[1:-1].split(",") if text != "[]" else []
            if text[:1] + text[-1:] != "[]" or len(flags) != len(default) or not set(flags) <= {"0", "1"}:
                raise FormatError(
                    f"the TVM function {record.name!r:.200} has {len(default)} buffers, but the tag "
                    f"{reprlib.repr(tag)} is not a list of as many flags: the module is corrupt."
                )
            return [flag == "1" for flag in flags]
    return default


def _reflect(name: str, code: str) -> FunctionInfo:
    from .reflect import wgsl  # Only shaders that TVM did not print come here.

    found = wgsl.reflect(code)
    if name not in found:
        raise FormatError(f"the TVM module's shader for {name!r:.200} has no entry point of that name: it is corrupt.")
    return found[name]


def record_of(name: str, info: FunctionInfo, kind: str) -> Record:
    """What TVM would say of this function. `obstacle` tells whether that is the whole truth."""
    params = [param for param in info.params if not param.hidden]
    types = [str(param.dtype) if param.kind == "scalar" else "handle" for param in params]
    if kind == "cuda":
        return Record(name, types, list(info.launch_tags), [0] * len(types))
    access = json.dumps([int(param.writable) for param in params if param.kind != "scalar"], separators=(",", ":"))
    return Record(name, types, [*info.launch_tags, _ACCESS_TAG + access], [])


def obstacle(name: str, info: FunctionInfo, kind: str) -> str | None:
    """What keeps TVM's runtime from calling this function as anydevice does, if anything."""
    if info.entry != name:
        return f"its entry point has another name, {info.entry!r}"
    if info.result:
        return "it returns a value"
    for tag in info.launch_tags:
        if tag not in _TAGS[kind] or (tag in SHARED_TAGS and tag != info.launch_tags[-1]):
            return f"TVM cannot take its launch tag {tag!r} there"
    n_buffers = sum(param.kind == "buffer" for param in info.params)
    buffers = scalars = 0
    for param in info.params:
        if param.hidden and (kind, param.hidden, param) != ("webgpu", "last_block", info.params[-1]):
            return f"it has the hidden parameter {param.name!r}, as generated kernels do"
        if param.kind == "buffer":
            in_place = param.binding in (None, (0, buffers)) and not param.uniform
            buffers += 1
        elif param.kind == "scalar" and param.dtype in _SCALARS[kind] and not (param.fields or param.override):
            in_place = param.binding in (None, (0, n_buffers)) and param.offset in (None, 4 * scalars)
            scalars += 1
        else:
            return f"TVM cannot pass its parameter {param.name!r} of {param.dtype}"
        if kind == "webgpu" and not in_place:
            return f"{param.name!r} is not bound where TVM binds it (buffers in order, then one uniform of scalars)"
    return None
