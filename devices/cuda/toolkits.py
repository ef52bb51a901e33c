"""The NVRTCs that are installed, each with the headers of its own series.

cuda-bindings loads one NVRTC for the process, the newest, which an older driver or GPU cannot use. So the library is
called through ctypes, and both series can be loaded side by side.
"""

import ctypes
import functools
import importlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...registry import CompileError


class Series(NamedTuple):
    extra: str
    packages: dict[str, str]  # By what they hold.
    libraries: tuple[str, ...]  # Within site-packages, on Linux and on Windows.
    headers: tuple[str, ...]

    @property
    def install(self) -> str:
        packages = " ".join(self.packages[part] for part in ("bindings", "nvrtc", "cccl", "runtime"))
        return f"pip install {packages} (our extra '{self.extra}')"


_PARTS = ("nvrtc", "cccl", "runtime")
SERIES = {
    13: Series(
        "cuda",
        {part: f"nvidia-cuda-{part}" for part in _PARTS}
        | {"bindings": "cuda-bindings", "crt": "nvidia-cuda-crt", "curand": "nvidia-curand"},
        ("nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cu13/bin/*/nvrtc64_130_0.dll"),
        ("nvidia/cu13/include/cccl", "nvidia/cu13/include"),
    ),
    12: Series(
        "cuda12",
        {part: f"nvidia-cuda-{part}-cu12" for part in _PARTS}
        | {"bindings": '"cuda-bindings<13"', "crt": "nvidia-cuda-nvcc-cu12", "curand": "nvidia-curand-cu12"},
        ("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll"),
        tuple(f"nvidia/{name}/include" for name in ("cuda_cccl", "cuda_runtime", "cuda_nvcc", "curand")),
    ),
}


class Toolkit:
    """One NVRTC library, loaded."""

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))
        self._library.nvrtcGetErrorString.restype = ctypes.c_char_p
        major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        self.call("Version", ctypes.byref(major), ctypes.byref(minor))
        self.version = major.value, minor.value
        # NVRTC asks for this library by name. It does not look beside itself on Windows, nor on Linux in 13.0.
        name = "nvrtc-builtins64_{}{}.dll" if sys.platform == "win32" else "libnvrtc-builtins.so.{}.{}"
        builtins = path.with_name(name.format(*self.version))
        with suppress(OSError):  # Then a compile fails, and NVRTC says why.
            self._builtins = ctypes.CDLL(str(builtins))
        self.series = SERIES[min(major.value, max(SERIES))]
        self.call("GetNumSupportedArchs", ctypes.byref(count))
        archs = (ctypes.c_int * count.value)()
        self.call("GetSupportedArchs", archs)
        self.archs: list[int] = sorted(archs)
        self.folders = [str(folder) for folder in self._header_folders(path) if folder.is_dir()]
        # The version has no patch level, so the files themselves stand for it.
        names = ("cuda/version", "cuda_fp16.h", "crt/mma.h", "curand_kernel.h")
        files = [path, builtins, *(Path(folder, name) for folder in self.folders for name in names)]
        self.identity = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]

    def __str__(self) -> str:
        return "NVRTC {}.{}".format(*self.version)

    def attempt(self, name: str, *args: Any) -> str | None:
        """Call `nvrtc<name>`, and return the name of its failure, if any."""
        status = getattr(self._library, f"nvrtc{name}")(*args)
        return self._library.nvrtcGetErrorString(status).decode() if status else None

    def call(self, name: str, *args: Any) -> None:
        if failure := self.attempt(name, *args):
            raise CompileError(f"nvrtc{name} failed: {failure}.")

    def _header_folders(self, library: Path) -> Iterator[Path]:
        """The wheels' folders, and then one whole toolkit's. Another series' headers would not compile."""
        yield from (site / folder for site in _sites() for folder in self.series.headers)
        homes = [*filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))), "/usr/local/cuda"]
        for home in (library.resolve().parent.parent, *map(Path, homes)):
            header = home / "include/cuda_runtime_api.h"
            pattern = rb"#define\s+CUDART_VERSION\s+%d\d{3}\b" % self.version[0]
            if "site-packages" not in home.parts and header.is_file() and re.search(pattern, header.read_bytes()):
                yield from (home / "include/cccl", home / "include")
                return


def installed(newest: int | None = None) -> Iterator[Toolkit]:
    """Each NVRTC, loaded when it is reached: the wheels', up to the series `newest`, then conda's or the system's."""
    patterns = [each for number, series in SERIES.items() if number <= (newest or number) for each in series.libraries]
    seen = set()
    for path in _libraries(patterns):
        if (real := path.resolve()) not in seen and (toolkit := _load(real)):
            seen.add(real)
            yield toolkit


def _libraries(patterns: list[str]) -> Iterator[Path]:
    yield from (path for site in _sites() for pattern in patterns for path in site.glob(pattern))
    try:
        path = importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib("nvrtc").abs_path
    except (ImportError, RuntimeError, OSError):
        return
    if path:
        yield Path(path)


def _sites() -> list[Path]:
    return [Path(site).absolute() for site in dict.fromkeys(sys.path) if os.path.isdir(os.path.join(site, "nvidia"))]


@functools.cache
def _load(path: Path) -> Toolkit | None:
    try:
        return Toolkit(path)
    except (OSError, AttributeError):  # The file is damaged, or is for another processor.
        return None
