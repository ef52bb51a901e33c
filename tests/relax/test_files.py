"""What `relax.load` and `modules.load` make of a model's file, sound or not."""

import contextlib
import gzip
import io
import json
import random
import struct
import subprocess
import sys
import tarfile

import numpy as np
import pytest
from click.testing import CliRunner
from helpers.devices import compile_cuda
from helpers.relax import WEIGHTS, need_native_code, path_of, rows

from anydevice import modules, registry, relax
from anydevice._plumbing.binary import Reader
from anydevice._plumbing.tvm import executable
from anydevice.cli import main
from anydevice.registry import functions
from anydevice.relax.writes import written

X = np.arange(4, dtype="f4")


def image_of(*name):
    return gzip.decompress(path_of(*name).read_bytes())


def section_of(image):
    start = image.index(executable.MAGIC)
    return start, start + struct.unpack_from("<Q", image, start - 8)[0]


@pytest.fixture
def native():
    need_native_code()


@pytest.fixture
def twice(monkeypatch, native):
    monkeypatch.setitem(functions._registered, "my.twice", lambda x: 2 * x.read())


def test_paths_bytes_and_archives_that_were_packed_again(native, tmp_path):
    image, repacked = image_of("plain", "llvm"), io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(image)) as old, tarfile.open(fileobj=repacked, mode="w:gz") as new:
        for member in old:
            new.addfile(tarfile.TarInfo(f"./model/._{member.name}"))
            member.name = f"./model/{member.name}"
            new.addfile(member, old.extractfile(member))
    (odd := tmp_path / "modèle 1").write_bytes(path_of("plain", "llvm", "so").read_bytes())
    for source in (image, memoryview(image), repacked.getvalue(), odd, str(odd)):
        model = relax.load(source)
        assert (model.device.name, model.call("first", X + 5)) == ("cpu", 5)


@pytest.mark.parametrize("name", ["block", "tour", "plain"])
def test_what_cuda_kernels_write_is_what_their_shaders_do(name):
    cuda, webgpu = (modules.load(path_of(name, target)) for target in ("cuda", "webgpu"))

    def outputs(kernel):
        return {param.name for param, writes in zip(kernel.info.params, written(kernel), strict=True) if writes}

    both = cuda.fmap.keys() & webgpu.fmap.keys()
    assert both and {each: outputs(cuda[each]) for each in both} == {each: outputs(webgpu[each]) for each in both}


@pytest.mark.parametrize("file", [("llvm", "tar"), ("webgpu", "so")])
def test_a_function_that_the_user_registers(twice, open_device, file):
    device = open_device("cpu" if file[0] == "llvm" else "webgpu")
    model = relax.load(path_of("foreign", *file), device)
    assert [model.call("forward", X + k)[3] for k in range(4)] == [6, 8, 10, 12]
    assert model.call("negate", X)[3] == -3


@pytest.mark.parametrize(
    ("source", "device", "error", "message"),
    [
        (path_of("foreign", "llvm"), None, NotImplementedError, "calls my.twice, which anydevice does not have"),
        (path_of("bare", "llvm"), None, NotImplementedError, "export the model as a .so"),
        (path_of("foreign", "opencl"), None, NotImplementedError, "has a module for opencl"),
        (path_of("compiled", "llvm"), None, NotImplementedError, 'exec_mode="compiled"'),
        (path_of("foreign", "webgpu", "wasm"), None, NotImplementedError, "host code is wasm"),
        (path_of("block", "webgpu"), "wasm", NotImplementedError, "compiled for webgpu.*load it on webgpu"),
        (path_of("block", "llvm"), "wasm", NotImplementedError, "compiled for llvm.*load it on cpu"),
        (path_of("block", "llvm"), 0, TypeError, "device must be"),
        (path_of("absent", "llvm"), None, FileNotFoundError, "there is no file"),
        (path_of("block", "llvm").parent, None, OSError, "not a regular file"),
        ("https://example.invalid/model.so", None, FileNotFoundError, "does not load from a URL"),
        (None, None, TypeError, "a path or bytes"),
        (b"", None, ValueError, "no model in these 0 bytes"),
        (b"version https://git-lfs.github.com/spec/v1", None, ValueError, "start b'version https"),
    ],
)
def test_refusals(native, source, device, error, message):
    with pytest.raises(error, match=message) as caught:
        relax.load(source, device)
    assert isinstance(caught.value, registry.Error)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (executable.MAGIC + b"\4\0\0\0\0\0\0\0000.14", executable.MAGIC + b"\4\0\0\0\0\0\0\0000.15", "version '0.15'"),
        (executable.MAGIC, executable.OLD_MAGIC, "ends in 1D"),
        (b"vm.builtin.make_tuple", b"vm.builtin.make_cache", "calls vm.builtin.make_cache"),
        (b"tvm.contrib.sort.topk", b"tvm.contrib.blas.gemm", "host code calls tvm.contrib.blas.gemm"),
        (b"\x01\0\x3e\0\x01\0\0\0", b"\x01\0\xb7\0\x01\0\0\0", "for Linux on 64-bit Arm"),
        (b"SetRaisedFromCStrParts", b"SetRaisedFromCStrOther", "TVMFFIErrorSetRaisedFromCStrOther"),
    ],
    ids=["version", "magic", "builtin", "packed function", "machine", "symbol"],
)
def test_what_we_lack_is_refused_by_name(native, old, new, message):
    with pytest.raises(registry.NotSupported, match=message):
        relax.load(image_of("tour", "llvm").replace(old, new))


@pytest.mark.parametrize("file", [("plain", "llvm", "so"), ("foreign", "llvm", "tar"), ("foreign", "webgpu", "so")])
def test_a_cut_file(twice, file):
    data = path_of(*file).read_bytes()
    for whole in (data, gzip.decompress(data).rstrip(b"\0")) if file[2] == "tar" else (data,):
        for end in range(1, len(whole) - 64, len(whole) // 50):
            with pytest.raises(registry.FormatError):
                relax.load(whole[:end])


@pytest.mark.parametrize("load", [modules.load, relax.load])
def test_a_corrupt_vm_section(load):
    image = image_of("block", "webgpu")
    start, end = section_of(image)
    for at in (start - 12, start - 8, start + 3, start + 27, end - 9):
        with pytest.raises(registry.FormatError, match="VM section is cut or corrupt at offset"):
            load(image[:at] + bytes([image[at] ^ 0x40]) + image[at + 1 :])


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, word = rng.randrange(len(content)), rng.choice([0, 1, 2, 5, -1, 2**31, 2**54, 2**56 + 1, 2**63 - 1])
        new = rng.choice([bytes([rng.randrange(256)]), bytes([content[at] ^ 1]), struct.pack("<q", word)])
        content[at : at + len(new)] = new[: len(content) - at]
    return bytes(content)


def test_the_reader_of_the_vm_section_on_any_bytes():
    image, rng, outcomes = image_of("tour", "llvm"), random.Random(0), set()
    section = image[slice(*section_of(image))]
    for end in range(0, len(section), 41):
        with pytest.raises(registry.FormatError):
            executable.read(Reader(section[:end], "it"))
    for _ in range(1000):
        try:
            outcomes.add(type(executable.read(Reader(mutated(section, rng), "it"))))
        except (registry.FormatError, registry.NotSupported) as error:
            outcomes.add(type(error))
    assert len(outcomes) == 3


def test_a_corrupt_program_that_loads_fails_with_our_errors(native):
    image, rng, ran = image_of("block", "llvm"), random.Random(1), 0
    start, end = section_of(image)
    for _ in range(120):
        with contextlib.suppress(registry.Error):
            model = relax.load(image[:start] + mutated(image[start:end], rng) + image[end:])
            ran += 1
            model.call("forward", rows(3), *WEIGHTS.values())
    assert ran > 10


@pytest.mark.parametrize("target", ["llvm", "webgpu", "cuda"])
def test_a_module_shows_the_model_s_functions(target):
    module = modules.load(path_of("block", target))
    assert module.kind == target and "for relax.load: ['_metadata', 'forward', 'packed']" in repr(module)
    assert "forward" not in module and bool(module.fmap) == (target != "llvm")
    with pytest.raises(KeyError, match=r"Use relax.load\(path\).call\('forward'"):
        module["forward"]
    shown = CliRunner().invoke(main, ["inspect", str(path_of("block", target))]).output
    assert "  forward(x, norm.weight, norm.bias, mix.weight, out.weight, out.bias)\n" in shown
    shown = CliRunner().invoke(main, ["inspect", "--json", str(path_of("plain", target, "so")), "saxpy"]).output
    assert json.loads(shown)["model"] == {"saxpy": ["a", "x", "y"]}


def test_a_library_for_another_target_is_named():
    with pytest.raises(registry.NotSupported, match="is for opencl"):
        modules.load(path_of("foreign", "opencl"))


def test_the_kernels_of_another_version_still_load():
    module = modules.load(image_of("block", "webgpu").replace(executable.MAGIC, executable.OLD_MAGIC))
    assert "softmax_kernel" in module


def test_a_library_from_wasm_ld_gives_its_shaders():
    module = modules.load(path_of("foreign", "webgpu", "wasm"))
    assert module.formats == ("wgsl",) and len(module.fmap) == 1 and "forward" in repr(module)


@pytest.mark.parametrize("name", ["block", "tour", "plain"])
def test_the_cuda_fixtures_compile(name):
    module = modules.load(path_of(name, "cuda"))
    assert compile_cuda(module.source(next(iter(module))))


def test_only_relax_runs_native_code_and_it_needs_no_tvm(native):
    path = str(path_of("plain", "llvm", "so"))
    code = f"""
import sys, numpy
from anydevice import modules, relax
is_mapped = lambda: "/anydevice-" in (maps := open("/proc/self/maps").read()) or {path!r} in maps
modules.load({path!r})
assert not is_mapped()
model = relax.load({path!r})
assert is_mapped() and not {{"tvm", "tvm_ffi", "torch"}} & sys.modules.keys()
del model
assert not is_mapped()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
