"""Builds the two test libraries from guest.c. It needs clang and lld: python tests/data/tvmweb/build.py"""

import json
import runpy
import subprocess
import tempfile
from pathlib import Path

from anydevice import modules

HERE = Path(__file__).parent
FLAGS = [
    "--target=wasm32",
    "-Os",
    "-mbulk-memory",
    "-nostdlib",
    "-ffreestanding",
    "-Wall",
    "-Wl,--no-entry,--strip-all",
]


def main():
    framing = runpy.run_path(HERE.parents[1] / "tvm_cases.py")
    old_layout = (framing["DATA"] / "webgpu_scalars.bin").read_bytes()
    module = modules.load(old_layout)
    [(name, record)] = json.loads(module["webgpu.get_fmap"]()).items()
    for output, flags, blob in [
        ("tiny.wasm", [], framing["library_bin"](("_lib", b""), ("webgpu", module.to_bytes("tvm")))),
        ("tiny_c_api.wasm", ["-DC_API"], framing["library_mblob"](("_lib", b""), ("webgpu", old_layout))),
    ]:
        texts = {"BLOB": blob, "RECORD": json.dumps(record).encode(), "SHADER": module.source(name).encode()}
        header = [f"static const char {key}[] = {{{', '.join(map(str, text))}, 0}};\n" for key, text in texts.items()]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "blob.h").write_text("".join(header))
            command = ["clang", *FLAGS, "-funsigned-char", *flags, "-I", folder, HERE / "guest.c", "-o", HERE / output]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
