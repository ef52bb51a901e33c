import dataclasses
import io
import json
import pickle
import tarfile

import numpy as np
import pytest
import wasmtime
from helpers.devices import compile_cuda
from helpers.tvm_cases import CASES, DATA, cuda_module, library_bin, library_mblob, string, u64, wat_data, webgpu_module

from anydevice import modules, registry
from anydevice.modules import FunctionInfo, Param

ADD = modules.load(DATA / "webgpu_vector_add.bin")
ADD_SMAP = {"vector_add_kernel": ADD.source("vector_add_kernel")}
ADD_TYPES = ["handle", "handle", "handle", "int32"]
ADD_TAGS = ["blockIdx.x", "threadIdx.x", "paramWriteAccess:[0,0,1]"]
ADD_FMAP = {"vector_add_kernel": (ADD_TYPES, ADD_TAGS)}
PTX = (DATA / "cuda_matmul.ptx").read_text()
MATMUL_FMAP = {"matmul_kernel": (["handle"] * 3, ["blockIdx.y", "blockIdx.x", "threadIdx.y", "threadIdx.x"])}
LIB = ("_lib", b"")

RELOADS = {
    "as saved": lambda module: module,
    "through our format": lambda module: modules.load(module.to_bytes()),
    "through TVM's format": lambda module: modules.load(module.to_bytes(format="tvm")),
    "pickled": lambda module: pickle.loads(pickle.dumps(module)),
}


def same(left, right):
    code = [{name: module.source(name) for name in module.fmap} for module in (left, right)]
    return (dict(left.fmap), left.formats, left.kind, code[0]) == (dict(right.fmap), right.formats, right.kind, code[1])


@pytest.mark.parametrize(
    ("device", "case"), [pytest.param(case["kind"], case, id=case["name"]) for case in CASES], indirect=["device"]
)
def test_each_fixture_gives_its_expected_values(device, case):
    module = modules.load(DATA / case["file"])
    if "f16" in case["requires"] and "f16" not in device.attrs.features:
        pytest.skip(f"{device} has no f16")
    arrays = np.load(DATA / case["npz"])
    buffers = {name: device.upload(arrays[name]) for name in arrays if not name.startswith("expect_")}
    for call in case["calls"]:
        args = [buffers[arg["buffer"]] if "buffer" in arg else arg["scalar"] for arg in call["args"]]
        module[call["function"]](*args, *call["launch"])
    expected = {name.removeprefix("expect_"): arrays[name] for name in arrays if name.startswith("expect_")}
    assert expected
    for name, values in expected.items():
        np.testing.assert_allclose(buffers[name].read(), values, case["rtol"], case["atol"], strict=True)


@pytest.mark.parametrize("file", ["cuda_scalars.blob", "cuda_exported.tar"])
def test_cuda_source_compiles_without_a_gpu(file):
    module = modules.load(DATA / file)
    for name in module.fmap:
        assert name.encode() in compile_cuda(module.source(name))


@pytest.mark.parametrize("reload", RELOADS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_fixture_survives_a_round_trip(case, reload):
    module = modules.load(DATA / case["file"])
    assert (module.kind, module.formats) == (case["kind"], (case["format"],))
    assert same(RELOADS[reload](module), module)


@pytest.mark.parametrize("case", [case for case in CASES if case["layout"] == "new"], ids=lambda case: case["name"])
def test_a_module_is_written_back_as_tvm_wrote_it(case):
    original = (DATA / case["file"]).read_bytes()
    written = modules.load(original).to_bytes(format="tvm")
    assert written == original if case["container"] == "raw" else string(written) in original


def test_a_webgpu_record_becomes_the_whole_convention():
    info = modules.load(DATA / "webgpu_scalars.bin").fmap["scale_shift_kernel"]
    assert info == FunctionInfo(
        "scale_shift_kernel",
        (
            Param("X_ptr", "buffer", "float32", writable=False),
            Param("Y_ptr", "buffer", "float32"),
            Param("alpha", "scalar", "float32"),
            Param("n", "scalar", "int32"),
            Param("shift", "scalar", "int32"),
            Param("packGridDimX", "scalar", "uint32", hidden="last_block"),
        ),
        block=(128, 1, 1),
    )
    half = modules.load(DATA / "webgpu_f16.bin").fmap["half_mul_add_kernel"]
    assert [feature for feature, _ in half.requires] == ["f16"]


def test_tvms_special_names():
    assert json.loads(ADD["webgpu.get_fmap"]()) == {
        "vector_add_kernel": {
            "name": "vector_add_kernel",
            "arg_types": ADD_TYPES,
            "launch_param_tags": ADD_TAGS,
            "arg_extra_tags": [],
        }
    }
    assert "fn vector_add_kernel(" in ADD["webgpu.get_shader"]("vector_add_kernel")


@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
def test_a_tvm_kernel_takes_keywords_slices_and_aliases(device):
    add, values = ADD["vector_add_kernel"], np.arange(101, dtype="float32")
    a = device.upload(values)
    add(a[1:], a[1:], a[1:], 100, threads=100)
    add(a, a, a, 0, 0, 64)  # A dynamic shape of 0 gives a grid of 0.
    np.testing.assert_array_equal(a.read(), 2 * values)
    with pytest.raises(TypeError, match=r"B_ptr.*float64"):
        add(a, device.upload(np.zeros(101)), a, 100, 2, 64)


@pytest.mark.parametrize("device", ["webgpu", "cuda"], indirect=True)
def test_an_exported_library_runs_with_vector_loads_from_an_odd_slice(device):
    module = modules.load(DATA / f"{device.name}_exported.tar")
    values = np.arange(1026, dtype="float32")
    a, b, counts = device.upload(values), device.alloc(1026), device.upload(np.arange(8, dtype="int32"))

    module["vec_kernel"](a[1:1025], b[1:1025], 2.0, 4, 64)
    module["tiny_kernel"](counts, counts, 8)

    np.testing.assert_array_equal(b.read(), [0, *2 * values[1:1025], 0])
    assert counts.read().tolist() == list(range(1, 9))


def as_elf(blob):
    return b"\x7fELF\2\1\1" + bytes(57) + b"\0__tvm_ffi__library_bin\0" + string("cuda") + b"filler" + blob + bytes(99)


def as_tar(blob):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        entry = tarfile.TarInfo("devc.o")
        entry.size = len(as_elf(blob))
        tar.addfile(entry, io.BytesIO(as_elf(blob)))
    return file.getvalue()


def as_wasm(blob):
    return bytes(wasmtime.wat2wasm(f'(module (memory 1) (func (export "TVMWasmAllocSpace")) {wat_data(1024, blob)})'))


@pytest.mark.parametrize("wrap", [bytes, as_elf, as_tar, as_wasm])
@pytest.mark.parametrize("before", [[], [LIB], [("relax.Executable", string("webgpu") + b"\1\2\3"), LIB]])
@pytest.mark.parametrize(("frame", "new"), [(library_bin, True), (library_mblob, True), (library_mblob, False)])
def test_every_container_and_layout_gives_the_same_functions(frame, new, before, wrap):
    webgpu, cuda = webgpu_module(ADD_FMAP, ADD_SMAP, new), cuda_module(MATMUL_FMAP, PTX, new=new)
    data = wrap(frame(*before, ("webgpu", webgpu), ("const_loader", b"opaque"), ("cuda", cuda)))

    assert set(modules.load(data).fmap) == {"vector_add_kernel", "matmul_kernel"}
    assert same(modules.load(data, format="webgpu"), ADD)
    assert same(modules.load(data, format="cuda"), modules.load(DATA / "cuda_matmul.ptx"))


def test_the_loaders_are_global_functions():
    data = (DATA / "webgpu_vector_add.bin").read_bytes()
    assert same(registry.get_function("ffi.Module.load_from_bytes.webgpu")(data), ADD)
    assert registry.get_function("ffi.Module.load_from_bytes.cuda")(cuda_module(MATMUL_FMAP, PTX)).kind == "cuda"


@pytest.mark.parametrize("new", [True, False])
@pytest.mark.parametrize(("format", "code"), [("cubin", b"\x7fELF\0\xff"), ("fatbin", b"\x50\xed\x55\xba\0")])
def test_cuda_images_stay_bytes(format, code, new):
    module = modules.load(cuda_module(MATMUL_FMAP, code, format, new))
    assert module.source("matmul_kernel", format) == code
    assert module.to_bytes("tvm") == cuda_module({k: (*v, [0] * 3) for k, v in MATMUL_FMAP.items()}, code, format)


def test_the_first_module_with_a_name_wins_and_two_kinds_must_be_chosen_between():
    first, second = cuda_module(MATMUL_FMAP, PTX + "\0"), cuda_module(MATMUL_FMAP, "other", "cuda")
    module = modules.load(library_bin(LIB, ("cuda", first), ("cuda", second)))
    assert (module.formats, module.source("matmul_kernel")) == (("ptx",), PTX)

    clash = library_bin(
        LIB,
        ("webgpu", webgpu_module(ADD_FMAP, ADD_SMAP)),
        ("cuda", cuda_module({"vector_add_kernel": (ADD_TYPES, [])}, PTX)),
    )
    with pytest.raises(registry.NotSupported, match='format="webgpu"'):
        modules.load(clash)


@pytest.mark.parametrize("frame", [library_bin, library_mblob])
def test_a_library_for_another_target_is_refused_by_name(frame):
    with pytest.raises(registry.NotSupported, match="holds metal"):
        modules.load(frame(LIB, ("metal", b"whatever")))


@pytest.mark.parametrize(
    ("record", "named"),
    [
        ((["handle"], ["blockIdx.x", "clusterCtaIdx.x"]), "clusterCtaIdx.x"),
        ((["handle"], ["blockIdx.x", "tirx.use_cooperative_launch"]), "tirx.use_cooperative_launch"),
        ((["handle"], ["tirx.use_programtic_dependent_launch"]), "tirx.use_programtic_dependent_launch"),
        ((["handle"], ["blockIdx.x"], [1]), "tensor map"),
        ((["int8"], ["blockIdx.x"]), "int8"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(record, named):
    with pytest.raises(registry.NotSupported, match=f"'k'.*{named}"):
        modules.load(cuda_module({"k": record}, PTX))


@pytest.mark.parametrize("flags", ["[0,1]", "[0,0,2]", "0,0,1", "", "[" * 100_000])
def test_write_flags_that_do_not_fit_are_refused(flags):
    with pytest.raises(registry.FormatError, match="3 buffers"):
        modules.load(webgpu_module({"vector_add_kernel": (ADD_TYPES, [f"paramWriteAccess:{flags}"])}, ADD_SMAP))


def test_without_write_flags_the_shader_tells():
    assert same(modules.load(webgpu_module({"vector_add_kernel": (ADD_TYPES, ADD_TAGS[:2])}, ADD_SMAP)), ADD)


@pytest.mark.parametrize("name", [case["file"] for case in CASES if case["container"] != "meta_json"])
def test_a_cut_file_is_refused_with_an_offset(name):
    data = (DATA / name).read_bytes()
    for length in [*range(200), *range(200, len(data), 37), len(data) - 1]:
        with pytest.raises(registry.FormatError, match=r"offset \d+"):
            modules.load(data[:length])
    with pytest.raises(registry.FormatError, match=r"offset \d+"):
        modules.load(data + b"\0")


def test_errors_say_where_and_what():
    raw, blob = ((DATA / name).read_bytes() for name in ("webgpu_vector_add.bin", "webgpu_matmul.blob"))
    with pytest.raises(registry.FormatError, match="offset 8: the length of a function's name is 1,152,921"):
        modules.load(raw[:8] + u64(2**60) + raw[16:])
    with pytest.raises(registry.FormatError, match="offset 0: the number of functions is 1,152,921"):
        modules.load(u64(2**60) + raw[8:])
    with pytest.raises(registry.FormatError, match="offset 0: the blob's size is 2,051, but 992 bytes follow"):
        modules.load(blob[:1000])
    with pytest.raises(registry.FormatError, match="the length of a shader is"):
        modules.load(raw[:-10])


@pytest.mark.parametrize(("suffix", "code"), [(".ptx", PTX), (".cu", "// source\n"), (".cubin", b"\x7fELF\0")])
@pytest.mark.parametrize("tags_key", ["launch_param_tags", "thread_axis_tags"])
def test_a_code_file_takes_the_records_beside_it(tmp_path, suffix, code, tags_key):
    tags = ["blockIdx.x", "tir.use_dyn_shared_memory"]
    meta = {"func_info": {"k": {"name": "other", "arg_types": ["handle", "int64", "float64"], tags_key: tags}}}
    (tmp_path / "a.b.tvm_meta.json").write_text(json.dumps(meta), encoding="utf-8-sig")
    (tmp_path / f"a.b{suffix}").write_bytes(code if isinstance(code, bytes) else code.encode())

    module = modules.load(tmp_path / f"a.b{suffix}")

    assert module.source("k") == code
    assert [param.dtype for param in module.fmap["k"].params] == [None, "int64", "float64"]
    assert module.fmap["k"].launch_tags == tuple(tags)


@pytest.mark.parametrize("meta", ["", "[]", "{}", '{"func_info": 1}', '{"func_info": {"k": {}}}', "[" * 100_000])
def test_bad_records_beside_a_code_file_are_refused(tmp_path, meta):
    (tmp_path / "k.ptx").write_text(PTX)
    (tmp_path / "k.tvm_meta.json").write_text(meta)
    with pytest.raises(registry.FormatError, match=r"k\.ptx.*tvm_meta\.json"):
        modules.load(tmp_path / "k.ptx")


SCALE = """
struct Args { by: f32, n: u32 }
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<uniform> args: Args;
const SIZE = 32;
@compute @workgroup_size(SIZE) fn scale(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < args.n) { x[id.x] *= args.by; }
}
"""


@pytest.mark.parametrize("device", ["webgpu"], indirect=True)
def test_a_shader_that_follows_the_convention_can_be_written_for_tvm(device):
    module = modules.load(modules.from_source(SCALE).to_bytes("tvm"))
    x = device.upload(np.ones(40, "float32"))
    module["scale"](x, 3.0, 39, threads=39)
    assert x.read().tolist() == [3.0] * 39 + [1.0]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"symbol": "other"}, "another name"),
        ({"launch_tags": ("blockIdx.z",)}, "blockIdx.z"),
        ({"params": (Param("x", "buffer", binding=(1, 0)),)}, "'x' is not bound"),
        ({"params": (Param("h", "scalar", "float16"),)}, "'h' of float16"),
        ({"params": (Param("t", "scalar", "int32", hidden="threads"),)}, "hidden parameter 't'"),
    ],
)
def test_what_tvm_cannot_express_is_refused_by_name(change, named):
    info = dataclasses.replace(ADD.fmap["vector_add_kernel"], **change)
    with pytest.raises(registry.NotSupported, match=f"'vector_add_kernel'.*{named}"):
        modules.Module({info.name: info}, {"wgsl": ADD_SMAP}).to_bytes("tvm")


def test_formats_that_tvm_lacks_are_refused():
    fmap = {name: FunctionInfo(name) for name in "ab"}
    with pytest.raises(registry.NotSupported, match="none of wgsl"):
        modules.Module(fmap, {"wat": {"a": "", "b": ""}}).to_bytes("tvm")
    with pytest.raises(registry.NotSupported, match="one code for all"):
        modules.Module(fmap, {"cuda": {"a": "one", "b": "two"}}).to_bytes("tvm")
