"""Compile time and memory of long kernels, at a usual size and at ten times that.

    python benchmarks/compile.py [wasm] [cpu] [webgpu] [nvrtc] [KIND ...] [--times=1,10]

Each figure is from a process of its own, with no cache: the CPU seconds of the front end, the generator and the driver,
then the growth of peak memory. A `!` marks a kernel that was warned about. NVRTC needs no GPU.
"""

import dataclasses
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import numpy as np

from anydevice import devices, registry
from anydevice import lang as al
from anydevice.devices.cuda import nvrtc

MOST_SECONDS = 120
TARGETS = {"wasm": "wat", "cpu": "llvm-cpu", "webgpu": "wgsl", "nvrtc": "cuda"}


def kernel(*lines: str, before: str = "", block: int = 64, params: str = "") -> str:
    head = f"{before}\n@al.kernel(block={block})\ndef k(x: Array[f32], at: Array[i32]{params}):"
    return "\n    ".join([head, "i = al.global_id()", "v = x[i]", *lines, "x[i] = v"])


def unrolled(n: int, *lines: str, first: str = "pass") -> str:
    return kernel(first, f"for k in al.unroll({n}):", *(f"    {line}" for line in lines))


def table(n: int) -> str:
    return f"T = {tuple(k * 7919 % 1009 / 8 for k in range(n))}"


def helpers(n: int) -> str:
    defined = "\n".join(f"def h{k}(a):\n    if a > {k}: return a - 1\n    return a * a" for k in range(n))
    return kernel(*(f"v = h{k}(v)" for k in range(n)), before=defined)


def nesting(n: int) -> str:
    heads = [f"if v < {k + 9}:" if k % 2 else f"for j{k} in range(at[{k}]):" for k in range(n)]
    lines = (" " * k + line for k, head in enumerate(heads) for line in (f"v += x[i + {k}]", head))
    return kernel(*lines, " " * n + "v += 1")


def barriers(n: int) -> str:
    turn = ("s[(i + k) % 64] = v", "al.barrier()", "v += s[k % 64]", "al.barrier()")
    return unrolled(n, *turn, first="s = al.shared(64, f32)")


def parameters(n: int) -> str:
    return kernel(*(f"v = v * p{k} + 1" for k in range(n)), params="".join(f", p{k}: f32" for k in range(n)))


def variables(n: int) -> str:
    turn = (f"    a{k} = a{k} * v + a{(k + 1) % n}" for k in range(n))
    return kernel(*(f"a{k} = v + {k}" for k in range(n)), "for j in range(at[0]):", *turn, "v = a0")


def local_array(n: int) -> str:
    return kernel(f"a = al.local({n}, f32)", "a[at[i]] = v", "v = a[at[i + 1]]", block=1024)


# The usual size of each kind, and its text at any size.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "table": (409, lambda n: kernel("v = T[at[i]]", before=table(n))),
    "lookups": (10, lambda n: table(256) + unrolled(n, "v += T[at[i + k]]")),
    "ifs": (100, lambda n: unrolled(n, "if x[i + k] > k:", "    x[i + k] = v")),
    "loads": (400, lambda n: unrolled(n, "v += x[i + k]")),
    "gathers": (100, lambda n: unrolled(n, "v += x[at[i + k]]")),
    "atomics": (100, lambda n: unrolled(n, "al.atomic_add(x, at[i + k], v)")),
    "loops": (50, lambda n: unrolled(n, "for j in range(at[k]):", "    v += x[j]")),
    "exits": (100, lambda n: unrolled(n, "if x[i + k] > v:", "    break", "v += 1")),
    "maths": (30, lambda n: unrolled(n, "v = al.sin(v) + k")),
    "sums": (30, lambda n: unrolled(n, "v += al.block_sum(v)")),
    "barriers": (50, barriers),
    "local": (409, local_array),
    "variables": (200, variables),
    "nesting": (5, nesting),
    "helpers": (100, helpers),
    "parameters": (40, parameters),
    "expression": (400, lambda n: kernel(f"v = sum((v + k) * v for k in range({n}))")),
    "arithmetic": (400, lambda n: unrolled(n, *["v = v * v + k"] * 4)),
}


def measure(target: str, kind: str, size: int) -> str:
    """In this process. The time of a driver includes one launch, as some compile only then."""
    dev = None if target == "nvrtc" else devices.open(target)
    asked = dev.attrs.target if dev else None
    if asked and target == "webgpu":  # As its backend asks, so that the launch finds the code made.
        asked = dataclasses.replace(asked, features=asked.features | {"vec4_storage", "table_buffer"})

    def stages(text: str) -> list[float]:
        marks = [time.process_time()]
        module = al.compile(text)
        marks.append(time.process_time())
        code = module.source("k", TARGETS[target], target=asked)
        marks.append(time.process_time())
        if dev:
            scalars = [1.0 for param in module.fmap["k"].params if param.kind == "scalar" and not param.hidden]
            module["k"](dev.alloc(8192, "float32"), dev.alloc(8192, "int32"), *scalars, grid=1)
            dev.sync()
        else:
            nvrtc.compile_source(str(code))
        return list(np.diff([*marks, time.process_time()]))

    stages(kernel())
    before = _peak_megabytes()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            seconds = " + ".join(f"{each:.2f}" for each in stages(KINDS[kind][1](size)))
        except registry.CompileError as error:
            return f"refused: {str(error)[:80]}"
    return f"{seconds} s, {_peak_megabytes() - before:.0f} MB{' !' * bool(warned)}"


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def apart(target: str, kind: str, size: int) -> str:
    command = [sys.executable, __file__, "--one", target, kind, str(size)]
    with tempfile.TemporaryDirectory() as empty:
        uncached = os.environ | {"ANYDEVICE_CACHE_DIR": empty, "MESA_SHADER_CACHE_DISABLE": "true"}
        done = subprocess.run(command, env=uncached, capture_output=True, text=True)
    return done.stdout.strip() or (done.stderr.strip() or f"over {MOST_SECONDS} s").splitlines()[-1]


def main(words: list[str]) -> None:
    if words[:1] == ["--one"]:
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        print(measure(words[1], words[2], int(words[3])))
        return
    given = next((word.partition("=")[2] for word in words if word.startswith("--times=")), "1,10")
    times = [int(each) for each in given.split(",")]
    print(f"| target | kind | usual size | {' | '.join(f'{each}x' for each in times)} |\n{'|---' * (3 + len(times))}|")
    for target in [word for word in words if word in TARGETS] or TARGETS:
        for kind in [word for word in words if word in KINDS] or KINDS:
            size = KINDS[kind][0]
            cells = " | ".join(apart(target, kind, size * each) for each in times)
            print(f"| {target} | {kind} | {size} | {cells} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
