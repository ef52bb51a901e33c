"""The signatures of a WebAssembly module's exported functions."""

from ...devices.info import FunctionInfo, Param
from ...devices.wasm import binary
from ...registry import LimitError

_DTYPES = {"i32": "int32", "i64": "int64", "f32": "float32", "f64": "float64"}
_MAX_PARAMS = 1000  # WebAssembly's own limit. One type can serve many exports, so the total is bounded too.
_MAX_ALL_PARAMS = 200_000


def reflect(code: str | bytes) -> dict[str, FunctionInfo]:
    """Each export of WAT text or a binary that takes numbers and returns at most one."""
    module = binary.read(binary.assemble(code))
    local_names = module.local_names()
    helpers = {f"{name}.cost" for name in module.exports if module.is_parallel(name)}
    fmap, total = {}, 0
    for name, (_, index) in module.exports.items():
        signature = module.signature(name)
        if not name or signature is None or name in helpers or len(signature.results) > 1:
            continue
        total += len(signature.params)
        if len(signature.params) > _MAX_PARAMS or total > _MAX_ALL_PARAMS:
            raise LimitError(
                f"a WebAssembly function may have {_MAX_PARAMS:,} parameters, and a module's exports "
                f"{_MAX_ALL_PARAMS:,} in all; {name!r} is past that. Pass values in buffers, or export less."
            )
        if not _DTYPES.keys() >= {*signature.params, *signature.results}:
            continue
        tail = binary.PARALLEL_TAIL if module.is_parallel(name) else ("i32", "i32")
        launched = not signature.results and signature.params[-len(tail) :] == tail
        names = local_names.get(index, {})
        params = tuple(
            Param(names.get(k, f"arg{k}"), "either" if kind == "i32" else "scalar", _DTYPES[kind])
            for k, kind in enumerate(signature.params[: -len(tail)] if launched else signature.params)
        )
        if launched:
            fmap[name] = FunctionInfo(name, params)
        else:
            fmap[name] = FunctionInfo(
                name, params, (), result=_DTYPES[signature.results[0]] if signature.results else None
            )
    return fmap
