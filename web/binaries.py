"""A function for wasm, in either of two builds."""

import base64
import re

from ..devices import Attrs
from ..modules import Module
from .specs import ObstacleError, Spec, Variant, variants

_FEATURES = frozenset({"f16", "f64", "i64", "atomic_i64", "atomic_f64"})
_BEST = Attrs("an engine", ("wat",), _FEATURES, vector_bits=128, quirks=frozenset())
_BASELINE = Attrs("an older engine", ("wat",), _FEATURES | {"baseline_wasm"}, vector_bits=128, quirks=frozenset())
_IMPORT = b"\3env\6memory\2"  # Its flags come next, and the runtime sets the one for a shared memory.


def described(module: Module, name: str, baseline: bool) -> Spec:
    found = [*variants(module, name, "wat", _BASELINE if baseline else _BEST)]
    if not found[0].spec["generated"]:
        raise ObstacleError("hand-written wasm is not exported, as JavaScript can call it as it is")
    return {"variants": [*map(_binary, found)]}


def _binary(variant: Variant) -> Spec:
    import wasmtime

    binary = bytes(wasmtime.wat2wasm(_anonymous(variant.code).replace("(memory $data 1)", "(memory $data 1 65536)")))
    pages = re.search(r"\(memory \$scratch (\d+)\)", variant.code)
    return variant.spec | {
        "code": base64.b64encode(binary).decode(),
        "flags": binary.index(_IMPORT) + len(_IMPORT),
        "scratchPages": int(pages[1]) if pages else 0,
    }


def _anonymous(text: str) -> str:
    """The names of locals and labels would be in the binary."""
    numbers: dict[str, int] = {}
    names = re.compile(r"\$(?!(?:data|scratch)[\s)])[^\s()]+")
    return names.sub(lambda match: f"${numbers.setdefault(match[0], len(numbers)):x}", text)
