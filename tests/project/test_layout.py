"""The shape of the project: what is packaged, and who may import whom."""

import ast
import functools
import graphlib
import os
import re
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT
from helpers.browser import chromium_or_skip
from helpers.devices import library_or_skip, nvrtc_or_skip
from helpers.engines import node_or_skip

from anydevice import devices

LAYERS = {"registry": 0, "_plumbing": 1, "devices": 2, "modules": 3, "lang": 4}
LAYERS |= {"ops": 5, "relax": 5, "bitnet": 5, "tvmweb": 5, "web": 5, "conformance": 6, "cli": 7}
COMPILER = [
    "ir",
    "analysis",
    "passes",
    "front quirks simd tiles",
    "arrange pipeline",
    "clike",
    "cuda llvm python wasm wgsl",
    "builtin",
]
STRANGERS = {
    ("wasm", "clike"),
    ("llvm", "clike"),
    ("cuda", "simd"),
    ("wgsl", "simd"),
    ("clike", "simd"),
    ("pipeline", "simd"),
}
STRANGERS |= {(name, "front") for name in ("pipeline", "clike", "cuda", "llvm", "wasm", "wgsl")}
SOURCES = sorted(path.relative_to(ROOT) for folder in LAYERS for path in (ROOT / folder).rglob("*.py"))


@functools.cache
def parsed(path):
    return ast.parse((ROOT / path).read_text(encoding="utf-8"))


def imports(path, types=True):
    """The dotted names, from the package's root, that a file imports from this project."""
    tree = parsed(path)
    guards = (node for node in ast.walk(tree) if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
    only_types = {stmt for guard in guards for stmt in guard.body}
    for node in ast.walk(tree):
        if node in only_types and not types:
            continue
        if isinstance(node, ast.ImportFrom) and node.level:
            start = [*path.parts[: len(path.parts) - node.level], *filter(None, (node.module or "").split("."))]
            yield from ([*start, alias.name] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "anydevice":
            yield from ([*node.module.split(".")[1:], alias.name] for alias in node.names)


def test_the_list_of_packages_is_whole():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {"anydevice", *(".".join(("anydevice", *path.parent.parts)) for path in SOURCES)}


def test_imports_point_one_way():
    wrong = [
        f"{path} imports {'.'.join(name)}"
        for path in SOURCES
        for name in imports(path)
        if name[0] in LAYERS and name[0] != path.parts[0] and LAYERS[name[0]] >= LAYERS[path.parts[0]]
    ]
    assert not wrong


def test_the_folders_of_the_compiler_import_one_way():
    """A generator's files also import nothing of another's, but for WGSL and CUDA, which are C-like."""
    rank = {name: k for k, names in enumerate(COMPILER) for name in names.split()}
    wrong = [
        f"{path} imports {'.'.join(name)}"
        for path in SOURCES
        if path.parts[0] == "lang" and (own := path.parts[1].removesuffix(".py")) != "__init__"
        for name in imports(path)
        if name[0] == "lang" and name[1] != own and (rank[name[1]] >= rank[own] or (own, name[1]) in STRANGERS)
    ]
    assert not wrong


def test_no_files_import_one_another_in_a_circle():
    files = {path.with_suffix("").parts: path for path in SOURCES if path.stem != "__init__"}

    def file_of(name):
        return next((files[start] for k in (0, 1) if (start := tuple(name[: len(name) - k])) in files), None)

    needs = {path: set(filter(None, map(file_of, imports(path, types=False)))) for path in files.values()}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(needs)


def test_only_the_language_names_the_language():
    """A global function would be a way for a lower layer to call up that no import shows."""
    lower = (path for path in SOURCES if LAYERS[path.parts[0]] < LAYERS["lang"])
    assert [path for path in lower if re.search(r"""["']lang\.""", (ROOT / path).read_text(encoding="utf-8"))] == []


def test_the_simd_passes_know_nothing_of_wasm():
    texts = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "lang" / "simd").glob("*.py")}
    assert [name for name, text in texts.items() if re.search(r"wasm|v128|\$(data|scratch)", text, re.I)] == []


@pytest.mark.parametrize("folder", ["ops", "relax", "bitnet", "tvmweb", "web"])
def test_workloads_import_only_public_names(folder):
    for path in (path for path in SOURCES if path.parts[0] == folder):
        for top, *rest in imports(path):
            if top not in (folder, "_plumbing") and rest:
                assert rest[0] in __import__(f"anydevice.{top}", fromlist=["__all__"]).__all__, (path, top, rest)


def test_importing_loads_no_backend_library():
    code = (
        "import sys; before = set(sys.modules);"  # cuda-bindings 12 imports `cuda` as Python starts.
        "from anydevice import devices, modules, lang, registry; registry.backend_names();"
        "new = {name.split('.')[0] for name in sys.modules.keys() - before};"
        "print(*sorted({'wasmtime', 'wgpu', 'cuda', 'llvmlite', 'pytest'} & new))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""


def test_what_ci_requires_is_here():
    """Tests skip what is absent, so CI names what must not be."""
    required = set(filter(None, os.environ.get("ANYDEVICE_REQUIRE", "").split(",")))
    if not required:
        pytest.skip("ANYDEVICE_REQUIRE is not set")
    compilers = {name for name in required if name.startswith("nvrtc")}
    for name in compilers:
        nvrtc_or_skip(int(name.removeprefix("nvrtc") or 13))
    libraries = required & {"torch", "cupy", "jax", "tvm_ffi", "transformers"}
    for name in libraries:
        library_or_skip(name, load=False)
    if "node" in required:
        node_or_skip(recent=False)
    if "chromium" in required:
        chromium_or_skip()
    assert required - compilers - libraries - {"chromium", "node"} <= set(devices.available())
