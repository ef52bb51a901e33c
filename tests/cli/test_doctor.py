"""`anydevice doctor`: on the real backends, and on plugins with one planted fault each."""

import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

from anydevice import devices, registry
from anydevice.cli import main
from anydevice.conformance import doctor
from anydevice.devices.cuda import doctor as cuda_doctor
from anydevice.devices.cuda import driver, images, nvrtc

on_cuda = pytest.mark.parametrize("device", ["cuda"], indirect=True)


def run(*arguments):
    return CliRunner().invoke(main, ["doctor", *map(str, arguments)], catch_exceptions=False)


def stages(result):
    (report,) = json.loads(result.stdout)["devices"]
    return {stage["name"]: stage for stage in report["stages"]}


def statuses(report):
    return {stage.name: stage.status for stage in report.stages if stage.status != "passed"}


class FiveMethods(devices.DeviceAPI):
    attrs = devices.Attrs("five methods")

    def alloc(self, nbytes):
        return bytearray(nbytes)

    def free(self, handle):
        pass

    def copy_from_to(self, src, src_offset, dst, dst_offset, nbytes, stream):
        dst[dst_offset : dst_offset + nbytes] = src[src_offset : src_offset + nbytes]

    def stream_sync(self, stream):
        pass

    def load(self, format, code, info):
        raise registry.CompileError("it runs no code")


class HostProbe(devices.Probe):
    """Runs the whole check itself. `spoil(a, b, out)` gets the arrays from their first element on."""

    def __init__(self, spoil=lambda a, b, out: None):
        self.spoil, self.released = spoil, []

    def take(self, what):
        self.releases.append((what, lambda: self.released.append(what)))

    def context(self):
        self.take("context")

    def compile(self, image):
        self.files["../log"] = b"compiled"

    def load(self):
        self.take("module")

    def allocate(self, arrays):
        self.arrays = arrays
        self.take("arrays")

    def launch(self, start, count, block):
        assert count % block
        a, b, out = (array[start:] for array in self.arrays)
        out[:count] = (a + b)[:count]
        self.spoil(a, b, out)

    def read(self):
        return self.arrays


@pytest.fixture
def plug():
    """`plug(**attributes)` registers a five-method backend called "mine"."""

    class Plugin:
        @registry.hookimpl
        def anydevice_backends(self):
            return {"mine": self.backend}

    plugin = Plugin()

    def plug_in(probe=None, **attributes):
        plugin.backend = type("Mine", (FiveMethods,), {"diagnose": classmethod(lambda *_: probe), **attributes})
        registry.register(plugin)

    yield plug_in
    registry.unregister(plugin)


def test_a_real_device_passes_every_stage_and_leaves_evidence(device, tmp_path):
    result = run(device.name, "--json", "--seed", 5, "--output", tmp_path / "new")
    found = stages(result)
    assert {name: stage["status"] for name, stage in found.items()} == dict.fromkeys(doctor.STAGES, "passed"), found
    assert result.exit_code == 0
    assert all(stage["seconds"] > 0 for stage in found.values())
    assert (tmp_path / "new/report.json").read_text() == result.stdout
    kept = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (tmp_path / "new" / device.name).iterdir()]
    assert found["compile"]["facts"]["sha256"] in kept


def test_a_backend_without_a_generator_has_its_memory_checked(plug):
    plug()
    report = doctor.examine("mine", 1)
    assert (report.status, statuses(report)) == ("partial", dict.fromkeys(["compile", "load", "launch"], "skipped"))
    assert run("mine").exit_code == 0


def test_a_copy_that_ignores_its_offset_is_caught(plug):
    plug(copy_from_to=lambda self, src, at, dst, _, *rest: FiveMethods.copy_from_to(self, src, at, dst, 0, *rest))
    result = run("mine")
    assert result.exit_code == 1
    assert all(text in result.stdout for text in ("mine: failed", "guard words have changed: out[-1024]", "Remedy: "))


def test_a_compilers_refusal_is_shown(plug):
    plug(attrs=devices.Attrs("five methods", ("wgsl",)))
    load = doctor.examine("mine", 1).stages[4]
    assert (load.name, load.status, load.error) == ("load", "failed", "it runs no code")


@pytest.mark.parametrize(
    "error, stage, status",
    [
        (ImportError("No module named 'mylib'"), "library", "unavailable"),
        (registry.DeviceUnavailable("plug it in"), "driver", "unavailable"),
        (ZeroDivisionError("a bug"), "context", "failed"),
    ],
)
def test_a_device_that_does_not_open(plug, error, stage, status):
    def refuse(self):
        raise error

    plug(__init__=refuse)
    result = run("mine", "--json")
    assert (result.exit_code, json.loads(result.stdout)["devices"][0]["status"]) == (1, status)
    assert stages(result)[stage]["status"] == status
    assert str(error) in stages(result)[stage]["error"]
    assert stages(result)["verify"]["status"] == "not run"
    assert run().exit_code == (status == "failed")  # Absence is no fault unless the device was named.


@pytest.mark.parametrize(
    "spoil, fault",
    [
        (lambda a, b, out: np.put(out, doctor.COUNT, (a + b)[doctor.COUNT]), "1 guard words have changed: out[4099]"),
        (lambda a, b, out: np.put(out, 0, 2**32 - 1), "1 sums are wrong: out[0] is 0xffffffff, not 0x00000001"),
        (lambda a, b, out: np.put(b, 7, ~b[7]), "1 input words have changed: b[7]"),
    ],
    ids=["runs over", "saturates", "writes an input"],
)
def test_a_wrong_result_is_placed(plug, spoil, fault):
    plug(HostProbe(spoil))
    report = doctor.examine("mine", 1)
    assert statuses(report) == {"verify": "failed"}
    assert fault in report.stages[-2].error


def test_clean_up_runs_in_reverse_after_a_failure_and_reports_its_own_errors(plug):
    def spoil(*_):
        probe.releases.insert(1, ("the stubborn thing", lambda: 1 / 0))
        raise registry.DeviceError("the first error")

    probe = HostProbe(spoil)
    plug(probe)
    found = stages(run("mine", "--json"))
    assert probe.released == ["arrays", "module", "context"]
    assert found["launch"]["error"] == "the first error"
    assert found["clean-up"]["error"] == "the stubborn thing: ZeroDivisionError: division by zero"


def test_a_probe_may_add_just_one_stage(plug):
    plug(type("Partial", (devices.Probe,), {"driver": lambda self: {"firmware": 7}})())
    found = stages(run("mine", "--json"))
    assert (found["driver"]["facts"], found["verify"]["status"]) == ({"firmware": 7}, "passed")


def test_a_seed_repeats_the_data(plug, tmp_path):
    probe = HostProbe()
    plug(probe)
    seed = json.loads(run("mine", "--json", "--output", tmp_path).stdout)["seed"]
    first = probe.arrays[0]
    for again, same in ((seed, True), (seed + 1, False)):
        assert f"--seed {again}" in run("mine", "--seed", again).stdout
        assert np.array_equal(probe.arrays[0], first) == same
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["-.-log"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["nonesuch"], "known ones are"),
        (["wasm", "--ptx", __file__], "wasm cannot run a ptx file"),
        (["--ptx", __file__, "--cubin", __file__], "not both"),
        (["--ptx", "missing.ptx"], "does not exist"),
        (["--seed", "-1"], "range"),
        (["wasm", "--output", f"{__file__}/folder"], "cannot write"),
    ],
)
def test_bad_arguments(arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in " ".join(result.output.split())


def test_an_image_never_passes_unjudged():
    result = run("--ptx", __file__, "--json")
    assert result.exit_code == 1
    assert [report["device"] for report in json.loads(result.stdout)["devices"]] == ["cuda"]


def users_kernel(tmp_path, device, format, body="if (i < n) out[i] = a[i] + b[i];", signature=doctor.SIGNATURE):
    arch = f"{'sm' if format == 'cubin' else 'compute'}_{device.api._context.capability}"
    source = f"{signature} {{ unsigned i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
    (tmp_path / "image").write_bytes(nvrtc.compile_source(source, arch, device.api._context.toolkit))
    return f"--{format}", tmp_path / "image"


@on_cuda
@pytest.mark.parametrize("format", ["ptx", "cubin"])
def test_a_users_image_is_judged(device, tmp_path, format):
    def judge(**changes):
        result = run(*users_kernel(tmp_path, device, format, **changes), "--json")
        failed = [stage for stage in stages(result).values() if stage["status"] != "passed"]
        assert result.exit_code == bool(failed)
        assert not failed or doctor.SIGNATURE in failed[0]["remedy"]
        return f"{failed[0]['name']}: {failed[0]['error']}" if failed else "passed"

    assert judge() == "passed"
    assert judge(body="out[i] = a[i] + b[i];").startswith("verify: 125 guard words")
    assert judge(body="if (i < n) out[i] = a[i] | b[i];").startswith("verify: ")
    assert judge(signature=doctor.SIGNATURE.replace("unsigned n", "size_t n")).startswith("load: ")
    assert judge(signature=doctor.SIGNATURE.replace("vector_add", "other")).startswith("load: ")


@on_cuda
def test_the_jits_log_and_a_cubin_are_kept(device):
    files = doctor.examine("cuda", 1).files
    images.check_cubin(files["vector_add.cubin"])
    assert {"jit-info.log", "jit-error.log", "vector_add.ptx"} < files.keys()
    report = doctor.examine("cuda", 1, ("ptx", cuda_doctor.PTX.replace(b"add.u32", b"nonsense.u32")))
    assert b"nonsense" in report.files["jit-error.log"]
    assert "nonsense" in report.stages[3].error
    assert report.stages[-1].facts == {"released": "the linker, the context, the caller's context"}


@on_cuda
@pytest.mark.parametrize("image", [None, ("cubin", b"\x7fELF cut short")], ids=["passes", "fails"])
def test_the_callers_context_and_memory_survive(device, image):
    x, context = device.upload([1, 2]), device.api._context

    def work():
        driver.call(context.cu, "cuCtxSetCurrent", context.handle)
        assert doctor.examine("cuda", 1, image).status == ("failed" if image else "passed")
        return int(driver.call(context.cu, "cuCtxGetCurrent"))

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work).result() == int(context.handle)
    assert x.read().tolist() == [1, 2]


@on_cuda
@pytest.mark.parametrize(
    "body, error",
    [("__trap();", "is lost"), ("for (int k = 0; k < 2000; ++k) __nanosleep(1000000);", "still running")],
    ids=["traps", "goes on"],
)
def test_a_kernel_that_does_not_finish(device, tmp_path, body, error):
    start = "from anydevice import cli; from anydevice.devices.cuda import doctor; doctor.PATIENCE_SECONDS = 0.7"
    command = [sys.executable, "-c", f"{start}; cli.main()", "doctor", *users_kernel(tmp_path, device, "cubin", body)]
    result = subprocess.run([*command, "--json"], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (1, "")
    assert error in stages(result)["launch"]["error"]
