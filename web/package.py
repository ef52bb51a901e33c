"""The folder that an export is."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._plumbing.files import write_whole
from ..devices import FunctionInfo
from ..modules import Module
from ..registry import CompileError, FileError, NotFound, NotSupported
from . import binaries, bundle, declarations, shaders, specs
from .specs import ObstacleError, Spec

_MARK = "// Written by anydevice export.\n"
# The format specs that the runtime follows.
_PRINTED = re.compile(r"(.?[<>^=])?[-+ ]?\d*([bdoxX]?|(\.\d+)?[eEfF])", re.S)
_INDEX = """\
import { openWith } from "./runtime.js";
import kernels from "./code/kernels.js";

const builds = {
  webgpu: () => import("./code/webgpu.js"),
  wasm: () => import("./code/wasm.js"),
  baseline: () => import("./code/baseline.js"),
};

export const open = (choice, options) => openWith(kernels, builds, choice, options);
"""
_BUILDS: dict[str, Callable[[Module, str], Spec]] = {
    "webgpu": shaders.described,
    "wasm": functools.partial(binaries.described, baseline=False),
    "baseline": functools.partial(binaries.described, baseline=True),
}


def write(module: Module, folder: Path) -> tuple[dict[str, list[str]], int]:
    """Returns what there is to say of each kernel, and the bytes that were written."""
    builds = {build: [_attempt(make, module, name) for name in module.fmap] for build, make in _BUILDS.items()}
    notes = {name: _notes(*(builds[build][k] for build in _BUILDS)) for k, name in enumerate(module.fmap)}
    for name, info in module.fmap.items():
        notes[name] += [
            f"A page does not follow the format {spec!r}." for spec in _formats(info) if not _PRINTED.fullmatch(spec)
        ]
    if all("obstacle" in spec for build in builds.values() for spec in build):
        why = next((f" {name}: {' '.join(lines)}" for name, lines in notes.items()), "")
        raise NotSupported(f"a page can run no kernel of this module: export Python kernels or WGSL.{why}")
    kernels, site = [], 1
    for name, info in module.fmap.items():
        kernels.append(specs.kernel(module, name, site))
        site += len(info.sites)
    texts = {f"code/{name}.js": _data(value) for name, value in (builds | {"kernels": kernels}).items()}
    texts |= {"index.d.ts": declarations.text(module), "index.js": _INDEX}
    texts |= bundle.texts()
    files = {name: (_MARK + text).encode() for name, text in texts.items()}
    _save(folder, files)
    return notes, sum(map(len, files.values()))


def _attempt(make: Callable[[Module, str], Spec], module: Module, name: str) -> Spec:
    try:
        return make(module, name)
    except NotFound:
        return {"obstacle": "the module has no code for it"}
    except (ObstacleError, CompileError) as error:
        return {"obstacle": " ".join(str(error).split()).rstrip(".")}


def _notes(webgpu: Spec, wasm: Spec, baseline: Spec) -> list[str]:
    if "obstacle" in webgpu:
        lines = [f"Not on WebGPU: {webgpu['obstacle']}."]
    else:
        lines = [f"On WebGPU it needs {need}." for need in shaders.notes(webgpu)]
    if "obstacle" in baseline:
        lines.append(f"Not on {'wasm' if 'obstacle' in wasm else 'the baseline of wasm'}: {baseline['obstacle']}.")
    return lines


def _formats(info: FunctionInfo) -> list[str]:
    parts = (part for kind, text in info.sites if kind in ("print", "values") for part in json.loads(text))
    return sorted({part[1] for part in parts if not isinstance(part, str)})


def _data(items: list[Any]) -> str:
    return "export default [\n" + "".join(json.dumps(item, separators=(",", ":")) + ",\n" for item in items) + "];\n"


def _package(folder: Path) -> bytes:
    name = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or "kernels"
    fields = {"name": name, "version": "0.0.0", "type": "module", "types": "./index.d.ts"}
    return json.dumps(fields | {"exports": "./index.js"}, indent=2).encode() + b"\n"


def _save(folder: Path, files: dict[str, bytes]) -> None:
    """Only what an earlier export wrote is replaced."""
    try:
        for path in (folder / name for name in files):
            if path.exists() and not (path.is_file() and path.read_bytes().startswith(_MARK.encode())):
                raise FileError(f"{path} is not from an export, and would be lost: choose another folder.")
        if not (folder / "package.json").exists():  # One that is there is the user's to keep.
            files = files | {"package.json": _package(folder)}
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(folder / name, content)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot write to {folder}: {error.strerror or error}. Choose another folder.") from None
