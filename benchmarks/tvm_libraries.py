"""How many of MLC's published WebGPU libraries load as modules, and how many of their shaders compile.

    python benchmarks/tvm_libraries.py CLONE

CLONE is a clone of github.com/mlc-ai/binary-mlc-llm-libs, which may be bare or partial: a library whose content is not
there counts as not tried. Libraries share many shaders, and each distinct text is compiled once, into a pipeline.
"""

import collections
import hashlib
import os
import subprocess
import sys
from pathlib import PurePosixPath

from anydevice import devices, modules, registry


def git(clone: str, *args: str) -> bytes:
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
    return subprocess.run(["git", "-C", clone, *args], capture_output=True, env=environment).stdout


def compiles(module: modules.Module, name: str, device: devices.Device) -> bool:
    try:
        modules.Module({name: module.fmap[name]}, {"wgsl": {name: module.source(name)}}).prebuild(device)
    except registry.Error as error:
        print(f"{name}: {' '.join(str(error).split())[:400]}", file=sys.stderr)
        return False
    return True


def main(clone: str) -> None:
    paths = [
        path for path in git(clone, "ls-tree", "-r", "--name-only", "HEAD").decode().split("\n") if ".wasm" in path
    ]
    verdicts: dict[bytes, bool] = {}
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path in paths:
        count = counts[PurePosixPath(path).parent.name if path.startswith("web-llm-models/") else "earlier"]
        count["libraries"] += 1
        if not (data := git(clone, "show", f"HEAD:{path}")):
            continue
        count["tried"] += 1
        try:
            module = modules.load(data)
        except registry.Error as error:
            print(f"{path}: {error}", file=sys.stderr)
            continue
        count["load"] += 1
        with devices.open("webgpu") as device:  # Closing it lets go of the pipelines.
            for name in module.fmap:
                key = hashlib.sha256(str(module.source(name)).encode()).digest()
                if key not in verdicts:
                    verdicts[key] = compiles(module, name, device)
                count.update(shaders=1, compile=verdicts[key])
    columns = ["libraries", "tried", "load", "shaders", "compile"]
    print(f"| version | {' | '.join(columns)} |\n|{'---|' * 6}")
    for version, count in [*counts.items(), ("all", sum(counts.values(), collections.Counter()))]:
        print(f"| {version} | {' | '.join(f'{count[column]:,}' for column in columns)} |")
    print(f"\n{sum(verdicts.values()):,} of {len(verdicts):,} distinct shaders compile.")


if __name__ == "__main__":
    if len(sys.argv) == 2 and os.path.isdir(sys.argv[1]):
        main(sys.argv[1])
    else:
        print("tvm_libraries is passed over: give it a clone of mlc-ai/binary-mlc-llm-libs.")
