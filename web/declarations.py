"""The TypeScript types of a module's kernels."""

import json
import re
from typing import Any

from ..devices import FunctionInfo
from ..modules import Module
from . import specs

_TEMPLATE = """\
import type {{ Buffer, Device as AnyDevice, Launch, Options }} from "./types.js";

export type {{ Buffer, DType, Launch, Options }} from "./types.js";
export type Device = AnyDevice<Kernels>;

export interface Kernels {{
{kernels}
}}

/** WebGPU where it can run all the kernels, and else wasm. A name chooses, and a `GPUDevice` is adopted. */
export function open(choice?: "webgpu" | "wasm" | {{ readonly queue: unknown }}, options?: Options): Promise<Device>;
"""
_RESERVED = set(
    "await break case catch class const continue debugger default delete do else enum export extends false finally for "  # noqa: SIM905
    "function if implements import in instanceof interface let new null package private protected public return static "
    "super switch this throw true try typeof var void while with yield arguments eval launch".split()
)


def text(module: Module) -> str:
    return _TEMPLATE.format(kernels="\n".join(_signature(name, info) for name, info in module.fmap.items()))


def _signature(name: str, info: FunctionInfo) -> str:
    params = [
        f"{_identifier(str(arg), k)}: {_type(info, node)}"
        for k, (arg, node) in enumerate(specs.arguments(info).items())
    ]
    params.append("launch: Launch" if specs.needs_grid(info) else "launch?: Launch")
    return f"  {json.dumps(name)}({', '.join(params)}): void;"


def _identifier(name: str, place: int) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.A) and name not in _RESERVED else f"${place}"


def _type(info: FunctionInfo, node: Any) -> str:
    if isinstance(node, int):
        param = info.params[node]
        if param.kind == "buffer":
            return f'Buffer<"{param.dtype}">' if param.dtype else "Buffer"
        return {"bool": "boolean", "int64": "number | bigint"}.get(str(param.dtype), "number")
    types = [_type(info, inner) for _, inner in node]
    if isinstance(node[0][0], int):
        return f"ArrayLike<{types[0]}>" if len(set(types)) == 1 else f"readonly [{', '.join(types)}]"
    if [step for step, _ in node] == ["real", "imag"]:
        return "{ real: number; imag: number } | ArrayLike<number>"
    return "{ " + "; ".join(f"{json.dumps(step)}: {kind}" for (step, _), kind in zip(node, types, strict=True)) + " }"
