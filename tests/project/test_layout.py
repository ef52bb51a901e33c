"""The shape of the project: what is packaged, and who may import whom."""

import ast
import os
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT

from anydevice import devices
from anydevice.devices.cuda.nvrtc import compile_source

LAYERS = {"registry": 0, "_plumbing": 1, "devices": 2, "modules": 3, "lang": 4}
LAYERS |= {"bitnet": 5, "tvmweb": 5, "conformance": 5, "cli": 6}
SOURCES = sorted(path.relative_to(ROOT) for folder in LAYERS for path in (ROOT / folder).rglob("*.py"))


def imports(path):
    """The dotted names, from the package's root, that a file imports from this project."""
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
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


@pytest.mark.parametrize("folder", ["bitnet", "tvmweb"])
def test_workloads_import_only_public_names(folder):
    for path in (path for path in SOURCES if path.parts[0] == folder):
        for top, *rest in imports(path):
            if top not in (folder, "_plumbing") and rest:
                assert rest[0] in __import__(f"anydevice.{top}", fromlist=["__all__"]).__all__, (path, top, rest)


def test_importing_loads_no_backend_library():
    code = (
        "import sys; from anydevice import devices, modules, lang, registry; registry.backend_names();"
        "print(*sorted({'wasmtime', 'wgpu', 'cuda', 'pytest'} & {name.split('.')[0] for name in sys.modules}))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""


def test_what_ci_requires_is_here():
    """Tests skip what is absent, so CI names what must not be."""
    required = set(filter(None, os.environ.get("ANYDEVICE_REQUIRE", "").split(",")))
    if not required:
        pytest.skip("ANYDEVICE_REQUIRE is not set")
    if "nvrtc" in required:
        assert compile_source('extern "C" __global__ void f() {}').startswith(b"\x7fELF")
    assert required - {"nvrtc"} <= set(devices.available())
