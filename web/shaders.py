"""A function for WebGPU: its WGSL, where each argument is bound, and what it needs of a device."""

import dataclasses
import itertools
import re
from typing import Any

from .. import modules
from ..devices import Attrs, FunctionInfo
from ..modules import Module
from .specs import ObstacleError, Spec, Variant, variants

# Each limit's name in WebGPU, what it counts, and its default.
LIMITS = {
    "maxStorageBuffersPerShaderStage": ("storage buffers", 8),
    "maxComputeInvocationsPerWorkgroup": ("threads in a block", 256),
    "maxComputeWorkgroupSizeX": ("threads along a block's x", 256),
    "maxComputeWorkgroupSizeY": ("threads along a block's y", 256),
    "maxComputeWorkgroupSizeZ": ("threads along a block's z", 64),
    "maxComputeWorkgroupStorageSize": ("bytes of shared memory", 16384),
}
_FEATURES = {"f16": "shader-f16", "subgroups": "subgroups"}
_BUFFERS, _THREADS, _X, _Y, _Z, _SHARED_BYTES = (default for _, default in LIMITS.values())
_DEFAULT = Attrs(
    "a browser",
    ("wgsl",),
    frozenset({"f16"}),
    max_threads=_THREADS,
    max_block=(_X, _Y, _Z),
    max_shared_bytes=_SHARED_BYTES,
    max_buffers=_BUFFERS,
)
_ALIASED = dataclasses.replace(_DEFAULT, features=_DEFAULT.features | {"aliased_arrays"})
_SPACES_AND_MODES = ("read", "read_write", "storage", "uniform", "private", "function", "workgroup")
_DECLARATION = r"(?:@(?:group|binding)\s*\([^)]*\)\s*){{2}}var\s*<[^>]*>\s*{}\s*:([^;]*);"
_NOT_FOR_BROWSERS = re.compile(r"\bvar\s*<\s*immediate|\batomic\s*<\s*f32")
# A thread marks each word with its id, so that the runtime can tell a whole record from a mixture of several.
_REPORT = """
var<private> reporter: vec3<u32>;
fn report(at: i32, word: u32) -> u32 {{
    textureStore({name}, vec2(at, 0), vec4(word, reporter + 1u));
    return 0u;
}}
"""


def described(module: Module, name: str) -> Spec:
    info = module.fmap[name]
    if lacking := [(feature, where) for feature, where in info.requires if feature not in _FEATURES]:
        raise ObstacleError(f"WGSL has no {lacking[0][0]}, which is needed by {' '.join(lacking[0][1].split())}")
    if unset := [param.name for param in info.params if param.override and not (param.optional and info.block)]:
        raise ObstacleError(f"its override {unset[0]} needs a default")
    found = [*map(_shader, variants(module, name, "wgsl", _DEFAULT))]
    if not all(_can_merge(spec) for spec, _ in found) and found[0][0]["generated"]:
        others = [*map(_shader, variants(module, name, "wgsl", _ALIASED))]
        found = [(spec | {"aliased": other}, needs) for (spec, _), (other, needs) in zip(found, others, strict=True)]
    needs = {limit: max(each[1][k] for each in found) for k, limit in enumerate(LIMITS)}
    return {
        "variants": [spec for spec, _ in found],
        "features": sorted({_FEATURES[feature] for feature, _ in info.requires}),
        "limits": [(limit, needs[limit], what) for limit, (what, default) in LIMITS.items() if needs[limit] > default],
    }


def notes(spec: Spec) -> list[str]:
    """What keeps it off a device that has only the defaults."""
    limits = [f"{count:,} {what}, where the default is {LIMITS[limit][1]:,}" for limit, count, what in spec["limits"]]
    return [*(f"the feature {feature}" for feature in spec["features"]), *limits]


def _shader(variant: Variant) -> tuple[Spec, list[int]]:
    code, info, spec = variant
    if not info.block or _NOT_FOR_BROWSERS.search(code):
        raise ObstacleError("it uses immediates or atomic<f32>, which are wgpu's own, or has no fixed block")
    places = [k for k, param in enumerate(info.params) if param.kind == "buffer"]
    buffers = [_binding(code, info, place, k, spec["generated"]) for k, place in enumerate(places)]
    status = next((each for each in buffers if info.params[each["param"]].hidden == "status"), None)
    if status and len(buffers) > _DEFAULT.max_buffers and spec["generated"]:
        code, status["type"] = _with_texture(code, info, status["name"]), "texture"
    storage = sum(each["type"].endswith("storage") for each in buffers)
    # Tiles and proofs of uniformity take shared memory that the info does not count.
    shared = modules.from_source(code, "wgsl").fmap[info.entry].shared_bytes if "<workgroup>" in code else 0
    x, y, z = info.block
    more = {"code": code, "buffers": buffers, "uniforms": _uniforms(info, len(buffers))}
    return spec | more, [storage, x * y * z, x, y, z, shared]


def _can_merge(spec: Spec) -> bool:
    """Whether any two of its arrays that may lie in one buffer can be one binding."""
    arrays = [(each, param) for each in spec["buffers"] if "role" not in (param := spec["params"][each["param"]])]
    return all(
        a.get("element", 0) == b.get("element", 1)
        for (a, p), (b, q) in itertools.combinations(arrays, 2)
        if p.get("dtype") == q.get("dtype") and "storage" in (a["type"], b["type"])
    )


def _binding(code: str, info: FunctionInfo, place: int, number: int, generated: bool) -> Spec:
    """Two buffers with the same `element` can be one binding, if the code calls one by the other's name."""
    param = info.params[place]
    group, binding = param.binding or (0, number)
    name = re.findall(rf"@binding\({binding}\) var<.*?> (\w+)", code)[0] if generated else param.name
    spec: dict[str, Any] = {"param": place, "group": group, "binding": binding, "name": name}
    word = re.escape(name)
    declared = re.search(_DECLARATION.format(word), code)
    writable = bool(declared and "read_write" in declared[0]) if generated else param.writable
    spec["type"] = "uniform" if param.uniform else "storage" if writable else "read-only-storage"
    meanings = re.findall(rf"\b(?:let|var|const)\s+{word}\b|\b{word}\s*:|@{word}\b", code)
    is_unique = len(meanings) == 1 and name not in _SPACES_AND_MODES
    # A barrier may rely on a buffer's being read-only.
    if declared and is_unique and not param.uniform and (writable or "Barrier" not in code):
        spec |= {"declaration": declared[0], "element": "".join(declared[1].split())}
    return spec


def _uniforms(info: FunctionInfo, binding: int) -> list[Spec]:
    """Each has its scalars' parameters and offsets. With no offsets they lie in order, in four bytes each."""
    uniforms: dict[tuple[int, int], Spec] = {}
    for k, param in enumerate(info.params):
        if param.kind == "scalar" and not param.override:
            group, number = key = param.binding or (0, binding)
            uniform = uniforms.setdefault(key, {"group": group, "binding": number, "size": 0, "scalars": []})
            offset = 4 * len(uniform["scalars"]) if param.offset is None else param.offset
            if param.dtype in ("float16", "float32"):
                stored = "float32" if param.offset is None else param.dtype
            else:
                stored = "int32"
            uniform["scalars"].append((k, offset, stored))
            uniform["size"] = max(uniform["size"], -(-max(offset + 4, param.min_bytes) // 16) * 16)
    return [uniforms[key] for key in sorted(uniforms)]


def _with_texture(code: str, info: FunctionInfo, name: str) -> str:
    """The variant whose error word is a storage texture, as the user's arrays take all the storage buffers."""
    code = re.sub(rf"var<storage, read_write> {name}:.*", f"var {name}: texture_storage_2d<rgba32uint, write>;", code)
    code = re.sub(rf"atomicLoad\(&{name}\[\w+\]\)", "0u", code)
    code = re.sub(rf"atomic(?:Store|Exchange)\(&{name}\[(\w+)\]", r"report(\1", code)
    head = rf"(fn {re.escape(info.entry)}\()((?s:.*?)\) \{{\n)"
    code = re.sub(
        head, r"\1@builtin(global_invocation_id) global_index: vec3<u32>, \2    reporter = global_index;\n", code
    )
    return code + _REPORT.format(name=name)
