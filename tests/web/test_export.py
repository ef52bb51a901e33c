"""`anydevice export`: what it writes, what it says, and what it refuses."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import DATA, ROOT
from helpers.engines import node_or_skip, started
from helpers.manual import examples

from anydevice import lang as al
from anydevice import modules
from anydevice.cli import main

PAGE = ROOT / "docs" / "web.md"
SAXPY = examples(PAGE)[0]
NEEDY = """
from anydevice import lang as al
A = al.Array[al.f32]

@al.kernel(block=512)
def large(x: A):
    s = al.shared(5000, al.f32)
    s[al.local_id(0)] = x[0]
    al.barrier()
    x[1] = s[3]

@al.kernel
def nine(a: A, b: A, c: A, d: A, e: A, f: A, g: A, h: A, out: A):
    out[0] = a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0]

@al.kernel
def eight(a: A, b: A, c: A, d: A, e: A, f: A, g: A, out: A):
    out[0] = a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0]

@al.kernel
def halves(x: al.Array[al.f16]):
    x[0] += 1

@al.kernel
def doubles(x: al.Array[al.f64]):
    print(f"{x[0]:.1%} {x[0]:8.3f}")
"""


def export(source, folder, *more):
    if isinstance(source, str):
        text, source = source, folder.parent / "kernels.py"
        source.write_text(text, encoding="utf-8")
    return CliRunner().invoke(main, ["export", str(source), "-o", str(folder), *more])


def test_the_manual_s_example_runs_in_node(tmp_path):
    assert export(SAXPY, tmp_path / "out").exit_code == 0
    (tmp_path / "main.mjs").write_text("".join(re.findall(r"^```js\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)))
    said = subprocess.check_output([*node_or_skip(recent=False), "main.mjs"], cwd=tmp_path, text=True).splitlines()
    assert said[0] == "wasm Float32Array(3) [ 2, 4, 6 ]"
    assert said[1].startswith("BoundsError kernel 'saxpy' (kernels.py, line 7)")


def test_the_runtime_is_small_and_needs_nothing(tmp_path):
    export(SAXPY, out := tmp_path / "My Kernels")
    runtime = b"".join((out / name).read_bytes() for name in ("runtime.js", "worker.js"))
    assert len(gzip.compress(runtime)) < 15 * 1024
    package = json.loads((out / "package.json").read_text())
    assert (package["name"], package["type"]) == ("my-kernels", "module") and "dependencies" not in package


def test_it_says_what_keeps_a_kernel_off_webgpu(tmp_path):
    said = export(NEEDY, tmp_path / "out").output
    notes = {name: " ".join(lines.split()) for name, lines in re.findall(r"^(\w+)\(.*\n((?:  .*\n)*)", said, re.M)}
    assert "512 threads in a block, where the default is 256" in notes["large"]
    assert "20,000 bytes of shared memory, where the default is 16,384" in notes["large"]
    assert notes["nine"] == "On WebGPU it needs 9 storage buffers, where the default is 8."
    assert (notes["eight"], notes["halves"]) == ("", "On WebGPU it needs the feature shader-f16.")
    assert notes["doubles"].endswith(". A page does not follow the format '.1%'.") and "8.3f'" not in said
    assert notes["doubles"].startswith("Not on WebGPU: WGSL has no f64")


@pytest.mark.parametrize("build", ["webgpu", "wasm"])
def test_a_short_last_axis_leaves_few_lanes_idle(tmp_path, build):
    source = "def k(x: Array3D[f32]): x[al.global_id(0), al.global_id(1), al.global_id(2)] = 1"
    al.compile(source).save(tmp_path / "k.adm")
    export(tmp_path / "k.adm", tmp_path / "out")
    variants = json.loads((tmp_path / "out" / "code" / f"{build}.js").read_text().splitlines()[2][:-1])["variants"]
    for threads in np.array([(512, 512, 3), (512, 512, 1), (9999, 3, 3), (999, 5, 4), (99, 99, 20), (99, 99, 512)]):
        chosen = next(each for each in variants if all(threads <= each.get("most", threads)))
        extents, block = threads[chosen["axes"]], chosen["block"]
        assert threads.prod() * 4 > np.prod(-(-extents // block) * block)
        assert build == "webgpu" or extents[0] > 16  # A row is a call from JavaScript.


def test_a_saved_module_with_any_names(tmp_path):
    """They stay text."""
    module, name = al.compile(SAXPY), '__proto__"];\u2028*/ </script> ${0}'
    info = module.fmap["saxpy"]
    odd = modules.Module(
        dict.fromkeys([name, "__proto__"], info),
        {"ir": dict.fromkeys([name, "__proto__"], module.source("saxpy", "ir"))},
    )
    odd.save(tmp_path / "odd.adm")
    assert export(tmp_path / "odd.adm", tmp_path / "out").exit_code == 0
    script = "const x = dev.upload([1]); for (const name of given) k[name](1, x, x, { threads: 1 }); return list(x);"
    with started("recent node", tmp_path) as engine:
        assert engine("out", script, list(odd)) == [4]


def test_nothing_of_the_user_s_is_replaced(tmp_path):
    out = tmp_path / "out"
    export(SAXPY, out)
    (out / "package.json").write_text("{}")
    assert export(SAXPY, out).exit_code == 0 and (out / "package.json").read_text() == "{}"
    (out / "index.js").write_text("mine")
    (out / "runtime.js").unlink()
    assert "index.js is not from an export" in export(SAXPY, out).output
    assert (out / "index.js").read_text() == "mine" and not (out / "runtime.js").exists()
    assert "cannot write to" in export(tmp_path / "kernels.py", out / "package.json" / "more").output


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (DATA / "tvm" / "cuda_exported.tar", "a page can run no kernel of this module"),
        ("x = 1", "holds a kernel"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_refusals(tmp_path, source, message):
    done = export(source, tmp_path / "out")
    assert done.exit_code == 1 and message in done.output and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_types(tmp_path):
    if not (tsc := Path(sys.prefix) / "npm/node_modules/typescript/bin/tsc").exists():
        pytest.skip("TypeScript is absent: `make test` installs it")
    export(Path(__file__).with_name("kernels.py"), tmp_path / "out")
    (tmp_path / "main.mts").write_text("""
        import { open } from "./out/index.js";
        const dev = await open("wasm", { threads: 2 });
        const x = dev.upload(new Float32Array(3)), counts = dev.upload(new Int32Array(3));
        dev.kernels.saxpy(2, x, dev.alloc([3]), { threads: 3 });
        dev.kernels.blow(x.reshape([1, 3]), { push: [1, 2, 3], dt: 1, mass: x }, true, { grid: [1] });
        const values: Int32Array = await counts.slice(1).read();
        new ImageData(new Uint8ClampedArray((await dev.upload(new Uint8ClampedArray(4)).read()).buffer), 1);
        // @ts-expect-error
        dev.kernels.saxpy(2, x, counts, { threads: 3 });
        // @ts-expect-error
        dev.kernels.saxpy(2, x, x);
    """)
    command = [*node_or_skip(recent=True), tsc, "--noEmit", "--strict", "--module", "nodenext", "main.mts"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
