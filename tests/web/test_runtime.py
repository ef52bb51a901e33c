"""An export, in each engine, does what the same kernels do in Python."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import DATA
from helpers.engines import NAMES, started

from anydevice import devices, registry
from anydevice.cli import main

pytestmark = pytest.mark.slow
SOURCE = Path(__file__).with_name("kernels.py")
WIDE = """
from anydevice import lang as al

@al.kernel
def wide(x: al.Array[al.i64], y: al.Array[al.f64], by: al.i64):
    i = al.global_id(0)
    x[i] *= by
    y[i] = al.f64(x[i]) / 3

@al.kernel
def rounded(y: al.Array[al.f64]):
    value = y[al.global_id(0)]
    print(f"{value:.0f} {value:.1f} {value:.2f} {value:.6f} {value:.0e} {value:.1e}")
"""
BY_HAND = """
struct Params { scale: f32, shift: vec2<f32>, count: u32 }
@group(0) @binding(3) var<storage, read_write> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> b: array<f32>;
@group(1) @binding(0) var<uniform> params: Params;
override more: f32 = 0.5;
@compute @workgroup_size(32) fn affine(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < params.count) { b[id.x] = a[id.x] * params.scale + params.shift.y + more; }
}
@group(0) @binding(0) var<storage, read_write> points: array<vec3<f32>>;
@compute @workgroup_size(1) fn firsts() { points[0].x = 1; }"""


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    (folder / "wide.py").write_text(WIDE)
    (folder / "hand.wgsl").write_text(BY_HAND)
    sources = {"main": SOURCE, "wide": folder / "wide.py", "hand": folder / "hand.wgsl"}
    for name, source in (sources | {"tvm": DATA / "tvm" / "webgpu_vector_add.bin"}).items():
        assert CliRunner().invoke(main, ["export", str(source), "-o", str(folder / name)]).exit_code == 0
    return folder


@pytest.fixture(scope="module", params=NAMES)
def engine(request, exports):
    with started(request.param, exports) as engine:
        yield engine


@pytest.fixture
def js(engine):
    return lambda *args: engine("main", *args)


@pytest.fixture
def on_gpu(engine):
    if engine.name != "webgpu":
        pytest.skip("it is about WebGPU")
    return engine


@pytest.fixture(scope="module")
def python():
    return runpy.run_path(str(SOURCE))


def failure_of(launch):
    with pytest.raises(registry.Error) as caught:
        launch()
        devices.get("wasm").sync()
    return f"{caught.type.__name__}: {caught.value}"


def test_the_device_that_opens(engine, js):
    name, description = js("return [dev.name, dev.description]")
    assert name == ("webgpu" if engine.name == "webgpu" else "wasm")
    wanted = {"wasm": "relaxed SIMD, 1 thread", "workers": "relaxed SIMD, 3 threads", "recent node": "relaxed SIMD"}
    assert description.startswith(wanted.get(engine.name, "")) and description
    if engine.name != "webgpu":
        assert js("return failure(() => open('webgpu'))").startswith("DeviceUnavailable: there is no WebGPU")


def test_a_row_of_launches(js):
    """More than one batch holds, with a write among them."""
    assert js("""
        const x = dev.upload(new Float32Array([1, 2, 3])), y = dev.alloc([3], "float32");
        for (let turn = 0; turn < 1200; turn++) {
          if (turn === 1000) x.write([0, 0, 1]);
          k.saxpy(turn % 2, x, y, { threads: 3 });
        }
        return list(y);
    """) == [500, 1000, 1600]


def test_records_and_vectors(js):
    assert js("""
        const p = dev.alloc([2, 3]), mass = dev.upload([1, 2]);
        k.blow(p, { push: [2, 4, 6], dt: 0.5, mass }, true, { threads: 2 });
        k.blow(p, [new Float32Array([2, 0, 0]), 1, mass], true, { threads: 2 });
        k.blow(p, { push: [9, 9, 9], dt: 1, mass }, false, { threads: 2 });
        return list(p);
    """) == [3, 2, 3, 1.5, 1, 1.5]


def test_axes_and_bytes(js):
    y, x, c = np.indices((9, 21, 3))
    script = """
        const image = dev.alloc([11, 21, 3], "uint8");
        k.number(image.slice(1, -1), 7, { threads: [9, 21] });
        return list(image);
    """
    assert js(script) == [0] * 63 + (7 + 10 * y + 3 * x + c).ravel().tolist() + [0] * 63


def test_axes_of_any_length(js):
    shapes = [(300, 3, 4), (70, 5, 4), (2, 70, 1), (3, 70, 3), (2, 20, 5), (2, 9, 64), (2, 3, 300), (1, 1, 1)]
    script = """return Promise.all(given.map((shape) => {
        const x = dev.alloc(shape[0] * shape[1] * shape[2], "int32").reshape(...shape);
        k.volume(x, { threads: x.shape });
        return list(x);
    }));"""
    assert js(script, shapes) == [[*range(np.prod(shape))] for shape in shapes]


def test_slices_of_bytes_leave_their_neighbours(js):
    script = """
        const bytes = dev.upload(new Uint8Array(600).fill(255)), seen = [];
        for (const [start, end] of given) {
          bytes.slice(start, end).write(Array.from({ length: end - start }, (_, at) => (start + at) % 251));
          seen.push(await list(bytes.slice(start, end)));
        }
        bytes.slice(503, 510).zero();
        return [seen, await list(bytes)];
    """
    spans, expected = [(1, 2), (3, 9), (13, 13), (255, 258), (300, 308), (501, 599)], np.full(600, 255)
    for start, end in spans:
        expected[start:end] = np.arange(start, end) % 251
    seen = [expected[start:end].tolist() for start, end in spans]
    expected[503:510] = 0
    assert js(script, spans) == [seen, expected.tolist()]


def test_one_buffer_twice(js):
    assert js("""
        const x = dev.upload(Float32Array.from({ length: 200 }, (_, at) => at)), n = dev.upload(new Int32Array(3));
        k.saxpy(2, x, x, { threads: 200 });
        k.saxpy(1, x.slice(1, 3), x.slice(197), { threads: 2 });
        k.both(n, n, { threads: 3 });
        k.both(n.slice(0, 1), n.slice(2), { threads: 1 });
        const bytes = dev.upload(new Uint8Array([1, 2, 3, 4, 5])), halves = dev.upload([0.5, 1.5], "bfloat16");
        k.widen(bytes.slice(3), bytes.slice(1, 3), halves, { threads: 2 });
        return [await list(x.slice(196)), await list(n), await list(bytes), await list(halves)];
    """) == [[588, 594, 600, 597], [12, 11, 131], [1, 5, 6, 4, 5], [4.5, 6.5]]


def test_an_array_that_is_only_read_sees_writes_through_another(js):
    assert js("""
        const x = dev.alloc(8, "int32"), flags = dev.alloc(4, "uint8");
        k.relay(x, x, x.slice(4), flags, flags, { grid: 1 });
        return list(x);
    """) == [10, 11, 12, 13, 20, 19, 18, 17]


def test_an_array_of_another_frame(engine, js):
    frame = "document.body.appendChild(document.createElement('iframe')).contentWindow"
    other = "(await import('node:vm')).runInNewContext('this')" if engine.name.endswith("node") else frame
    script = f"const x = dev.upload(new (({other}).eval('Int32Array'))([1, 2])); return [x.dtype, await list(x)];"
    assert js(script) == ["int32", [1, 2]]


def test_a_grid_past_the_limit_and_empty_ones(js):
    assert js("""
        const out = dev.alloc(3, "int32"), none = dev.alloc(0), sum = dev.alloc(1);
        k.count(out, { grid: 70001 });
        k.count(out, { threads: [5, 0] });
        k.total(none, sum, { grid: 1 });
        k.total(dev.upload(new Float32Array(1000).fill(0.5)), sum, { grid: 16 });
        return [await list(out), await list(none), await list(sum)];
    """) == [[70001, 70000, 70001], [], [500]]


def test_long_launches_and_memory_that_grows(js):
    assert js("""
        const wrong = [];
        for (const n of [100001, 3000000, 70000]) {
          const x = dev.alloc(n);
          for (let turn = 0; turn < 3; turn++) k.steps(x, 40, { threads: n });
          wrong.push((await x.read()).filter((value, at) => value !== 2 + (at % 7)).length);
        }
        return wrong;
    """) == [0, 0, 0]


def test_tiles_and_dot_products(js):
    rng = np.random.default_rng(0)
    a, b, words = rng.integers(-4, 5, (40, 21)), rng.integers(-4, 5, (21, 35)), rng.integers(0, 2**32, (2, 50), "u4")
    script = """
        const [a, b, u, v] = given, c = dev.alloc([40, 35]), out = dev.alloc(50, "int32");
        k.product(dev.upload(a).reshape([40, 21]), dev.upload(b).reshape([21, 35]), c, { grid: [2, 2] });
        k.dots(dev.upload(u, "uint32"), dev.upload(v, "uint32"), out, { threads: 50 });
        return [await list(c), await list(out)];
    """
    dots = (words[0].view("i1").astype(int) * (words[1].view("i1") & 127)).reshape(50, 4).sum(1) + 5
    assert js(script, [each.ravel().tolist() for each in (a, b, *words)]) == [(a @ b).ravel().tolist(), dots.tolist()]


@pytest.mark.parametrize("bad", [5, -1, 77])
def test_a_failed_check_has_python_s_message_and_is_told_once(js, python, bad):
    rows, wasm = [0, 1, 2, bad], devices.get("wasm")
    script = """
        const out = dev.upload([0, 0, 0, 0.1]);
        k.gather(dev.alloc([5, 2]), dev.upload(given, "int32"), out, { threads: 4 });
        return [await failure(() => out.read()), await failure(() => dev.sync())];
    """
    args = wasm.alloc((5, 2)), wasm.upload(rows, "int32"), wasm.upload([0, 0, 0, 0.1], "float32")
    assert js(script, rows) == [failure_of(lambda: python["gather"](*args, threads=4)), None]


def test_eight_buffers_are_checked_too(engine, js, python):
    """A device with WebGPU's default limits has no binding left for the error word."""
    script = """
        const own = dev.gpuDevice && await open(await (await navigator.gpu.requestAdapter()).requestDevice());
        const on = own || dev, arrays = Array.from({ length: 6 }, (_, at) => on.upload(new Int32Array(900).fill(at)));
        const run = async (at, threads) => {
          const out = on.alloc(900, "int32");
          on.kernels.eight(...arrays, on.upload(at), out, { threads });
          return (await failure(() => on.sync())) ?? (await list(out))[0];
        };
        const all = new Int32Array(900).fill(-1);
        return [await run(new Int32Array([0, 1, 900]), 3), await run(new Int32Array(3), 3), await run(all, 900)];
    """
    arrays = [devices.get("wasm").alloc(900, "int32") for _ in range(7)]
    at = devices.get("wasm").upload([0, 1, 900], "int32")
    message = failure_of(lambda: python["eight"](*arrays[:6], at, arrays[6], threads=3))
    one, none, many = js(script)
    assert (one, none) == (message, 15) and many.startswith(message.partition(" It was")[0])


def test_print(js, python, capsys):
    values = [0.1, -2.0, 1234567.0, 1e-7, 3e20, 123456.0]
    for _ in range(2):
        python["talk"](np.array(values, "f4"), threads=6, device="wasm")
    script = "for (const _ of [0, 1]) k.talk(dev.upload(given), { threads: 6 }); await dev.sync(); return lines;"
    assert "\n".join(js(script, values)) + "\n" == capsys.readouterr().out


def test_a_launch_that_may_skip_items_is_warned_of_once(js):
    [number] = [k for k, line in enumerate(SOURCE.read_text().splitlines(), 1) if "n * 64 * al.grid_dim" in line]
    script = """const x = dev.alloc(256, "int32"), counts = [], warn = console.warn;
    console.warn = (line) => lines.push(line);
    for (const size of [{ threads: 128 }, { grid: 2 }, { threads: 100 }, { threads: 101 }]) {
      k.unrolled(x, size);
      counts.push(lines.length);
    }
    console.warn = warn;
    return [counts, lines[0]];"""
    counts, line = js(script)
    assert counts == [0, 0, 1, 1]
    assert line.startswith(f"kernel 'unrolled' (kernels.py, line {number}) may skip items")


BAD_CALLS = {
    "k.saxpy(1, x, x)": "ArgumentTypeError: saxpy takes 4 arguments (a, x, y, { threads }), not 3",
    "k.saxpy(1, x, x, {})": "ArgumentTypeError: saxpy: say how much to run",
    "k.saxpy(1, x, x, 4)": "ArgumentTypeError: saxpy: say how much to run",
    "k.saxpy(1, x, x, { threads: 1, grid: 1 })": "ArgumentTypeError: saxpy: say how much to run",
    "k.saxpy(1, x, x, { threads: 1.5 })": "ArgumentTypeError: saxpy: threads takes integers, not 1.5",
    "k.saxpy(1, x, x, { threads: -1 })": "ArgumentError: saxpy: threads cannot be negative",
    "k.saxpy(1, x, x, { threads: 2 ** 31 })": "LimitError: saxpy: 2147483648 threads",
    "k.saxpy('1', x, x, { threads: 1 })": "ArgumentTypeError: saxpy: argument 'a' must be a scalar of float32",
    "k.saxpy(1e39, x, x, { threads: 1 })": "RangeError: saxpy: argument 'a' is 1e+39, which does not fit float32",
    "k.saxpy(1, new Float32Array(4), x, { threads: 1 })": "ArgumentTypeError: saxpy: argument 'x' must be a buffer",
    "k.saxpy(1, dev.alloc(4, 'int32'), x, { threads: 1 })": "ArgumentTypeError: saxpy: argument 'x' must be a buffer",
    "k.saxpy(1, x.reshape([2, 2]), x, { threads: 1 })": "ArgumentTypeError: saxpy: argument 'x' must have 1 axes",
    "k.saxpy(1, freed.slice(1), x, { threads: 1 })": "StateError: this buffer has been freed",
    "k.saxpy(1, view, x, { threads: 1 })": "StateError: saxpy: argument 'x' has been freed",
    "k.saxpy(1, other.alloc(4), x, { threads: 1 })": "ArgumentError: saxpy: argument 'x' is on another device",
    "k.steps(x, 0.5, { threads: 1 })": "ArgumentTypeError: steps: argument 'turns' must be a scalar of int32, not 0.5",
    "k.steps(x, 2 ** 31, { threads: 1 })": "RangeError: steps: argument 'turns' is 2147483648, which does not fit",
    "k.blow(x.reshape([2, 2]), {}, true, { threads: 1 })": "ArgumentTypeError: blow: argument 'p' must have the",
    "k.blow(dev.alloc([1, 3]), { dt: 1 }, true, { threads: 1 })": "ArgumentTypeError: blow: argument 'wind' must have",
    "k.blow(dev.alloc([1, 3]), [[1], 1, x], true, { threads: 1 })": "ArgumentTypeError: blow: argument 'wind.push'",
    "dev.alloc(-1)": "ArgumentError: a shape is",
    "dev.alloc(4, 'f32')": "ArgumentTypeError: a dtype is one of",
    "dev.upload([300], 'uint8')": "RangeError: an item is 300",
    "dev.upload([[1], [2]])": "ArgumentTypeError: an item must be",
    "dev.upload(new ArrayBuffer(4))": "ArgumentTypeError: values come in",
    "x.write([1])": "ArgumentError: cannot write 1 values",
    "x.reshape(3)": "ArgumentError: cannot give",
    "(other.close(), other.alloc(1))": "StateError: this device is closed",
    "open('cuda')": "ArgumentError: open() takes",
}


def test_bad_calls(js):
    calls = ", ".join(f"await failure(() => {call})" for call in BAD_CALLS)
    *errors, huge, values = js(f"""
        const x = dev.upload([1, 2, 3, 4]), freed = dev.alloc(4), view = freed.slice(1), other = await open("wasm");
        freed.free(); freed.free(); x.slice(1).free();
        return [{calls}, await failure(() => dev.alloc(2 ** 40)), await list(x)];
    """)
    assert [error[: len(wanted)] for error, wanted in zip(errors, BAD_CALLS.values(), strict=True)] == [
        *BAD_CALLS.values()
    ]
    assert huge.startswith(("LimitError", "OutOfMemory")) and values == [1, 2, 3, 4]


def test_freed_memory_is_used_again_and_zeroed(js):
    places, dirty = js("""
        const places = new Set();
        let dirty = 0;
        for (let turn = 0; turn < 60; turn++) {
          const pair = [dev.alloc(1000 + (turn % 3)), dev.alloc(7, "uint8")];
          for (const buffer of pair) {
            places.add(buffer.memory.id);
            dirty += (await list(buffer)).some(Boolean);
            buffer.write(new Array(buffer.size).fill(9));
          }
          for (const buffer of turn % 2 ? pair : pair.reverse()) buffer.free();
        }
        return [places.size, dirty];
    """)
    assert places <= 3 and dirty == 0


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_floats_of_16_bits_round_as_numpy_s_do(js, dtype):
    every = np.arange(0, 0x7BFF if dtype == "float16" else 0x7F7F, 61, "u2")
    low, high = (bits.view(dtype).astype("f4") for bits in (every, every + 1))
    values = np.concatenate([low, -(low / 2 + high / 2), low * 0.7 + high * 0.3])
    script = "return list(dev.upload(...given))"
    assert [*map(float, js(script, [values.tolist(), dtype]))] == values.astype(dtype).astype("f4").tolist()


def test_types_of_64_bits_fall_back_to_wasm(engine):
    name, values, thirds, refusal = engine(
        "wide",
        """
        const on = await open(), x = on.upload(new BigInt64Array([3n, -5n])), y = on.alloc(2, "float64");
        on.kernels.wide(x, y, 2n ** 60n + 1n, { threads: 2 });
        const refusal = await failure(() => k.wide(dev.alloc(1, "int64"), dev.alloc(1, "float64"), 1, { threads: 1 }));
        return [on.name, Array.from(await x.read(), String), await list(y), refusal];
        """,
    )
    products = [3 * (2**60 + 1), -5 * (2**60 + 1)]
    assert (name, [*map(int, values)], [*map(float, thirds)]) == ("wasm", products, [float(x) / 3 for x in products])
    assert (refusal or "").startswith("NotSupported: wide cannot run on webgpu: WGSL has no") == (
        engine.name == "webgpu"
    )


def test_only_an_exact_tie_is_printed_to_even(engine):
    values = [0.05, 0.025, 0.45, 0.125, 0.25, 2.5, 3.5, 250.0, 0.0, 1.25e-7, 1.005, 1e10 + 2**-7, 2.5e21]
    script = """const on = await open("wasm");
    on.kernels.rounded(on.upload(given, "float64"), { threads: given.length });
    await on.sync();
    return lines.join("\\n");"""
    wanted = [f"{value:.0f} {value:.1f} {value:.2f} {value:.6f} {value:.0e} {value:.1e}" for value in values]
    assert engine("wide", script, values).splitlines() == wanted


def test_the_page_s_own_device_and_a_buffer_to_draw(on_gpu):
    script = """
        const device = await (await navigator.gpu.requestAdapter()).requestDevice(), on = await open(device);
        const x = on.upload([1, 2, 3, 4]), tail = x.slice(2);
        on.kernels.saxpy(1, x, x, { threads: 4 });
        const staging = device.createBuffer({ size: 8, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
        const encoder = device.createCommandEncoder();
        encoder.copyBufferToBuffer(tail.gpuBuffer, tail.offset, staging, 0, 8);
        device.queue.submit([encoder.finish()]);
        on.close();
        await staging.mapAsync(GPUMapMode.READ);
        return [on.gpuDevice === device, [...new Float32Array(staging.getMappedRange())]];
    """
    assert on_gpu("main", script) == [True, [6, 8]]


def test_a_lost_device_says_so(on_gpu):
    script = """
        const x = dev.alloc(4);
        dev.gpuDevice.destroy();
        return [await failure(() => x.read()), await failure(() => k.saxpy(1, x, x, { threads: 4 }))];
    """
    assert [error[:37] for error in on_gpu("main", script)] == ["DeviceLost: the WebGPU device is lost"] * 2


def test_hand_written_wgsl(on_gpu):
    script = """
        const x = dev.upload([1, 2, 3, 4, 5]), y = dev.alloc(5);
        k.affine(y.slice(1), x.slice(2), 2, 0, 10, 3, { threads: 3 });
        k.affine(x, x, 1, 0, 0, 2, { grid: 1 });
        return [await list(y), await list(x)];
    """
    assert on_gpu("hand", script) == [[0, 16.5, 18.5, 20.5, 0], [1.5, 2.5, 3, 4, 5]]


def test_what_hand_written_wgsl_is_refused(on_gpu):
    script = """
        const x = dev.alloc(200), call = (...args) => failure(() => k.affine(...args, 1, 0, 0, 1, { grid: 1 }));
        const padding = await failure(() => k.firsts(dev.alloc([4, 3]), { grid: 1 }));
        return [await call(x.slice(64), x), padding, await failure(() => open("wasm"))];
    """
    overlap, padding, wasm = on_gpu("hand", script)
    assert "overlaps one that is written" in overlap and "Pad each to WGSL's 16" in padding
    assert wasm.startswith("DeviceUnavailable: wasm can run no kernel")


def test_a_module_of_tvm_s(on_gpu):
    script = """
        const n = 64 * 66000, a = dev.upload(new Float32Array(n).fill(1.5)), c = dev.alloc(n);
        k.vector_add_kernel(a, a, c, n - 1, { threads: n });
        return list(c.slice(-3));
    """
    assert on_gpu("tvm", script) == [3, 3, 0]
