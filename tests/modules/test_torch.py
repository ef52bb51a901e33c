"""PyTorch's tensors as arguments, on the CPU and on CUDA."""

import re
import subprocess
import sys

import pytest
from helpers import ROOT
from helpers.devices import library_or_skip, open_or_skip

from anydevice import devices, modules, registry
from anydevice import lang as al

torch = library_or_skip("torch")


@al.kernel
def add(x, y):
    i, j = al.global_id(0), al.global_id(1)
    y[i, j] += x[i, j]


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    open_or_skip(request.param).close()
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    with torch.device(request.param):
        yield request.param


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.int64, torch.uint8])
def test_tensors_of_any_strides_are_used_in_place(place, dtype):
    base = (torch.rand(9, 12) * 100).to(dtype)
    for view in (lambda t: t, lambda t: t.T, lambda t: t[2:7, 1::3]):
        for x in (view(base), view(base)[:1].expand_as(view(base))):
            whole, expected = base.clone(), base.clone()
            for _ in range(2):
                add(x, view(whole), threads=x.shape)
                view(expected).add_(x)
            assert torch.equal(whole, expected)


def test_a_shape_serves_as_a_launchs_size_in_the_launcher(place, monkeypatch):
    add(x := torch.ones(2, 3), x, threads=x.shape)
    monkeypatch.setattr(add, "_call", None)
    for tensor in (x, x, torch.ones(5, 7)):
        add(tensor, tensor, threads=tensor.shape)
    version = x._version
    add(x, x, threads=(0, 3))
    assert x.tolist() == [[8] * 3] * 2 and x._version == version


def test_they_upload_and_bfloat16_goes_both_ways(place, device):
    tensor = torch.nn.Parameter(torch.rand(3, 4).bfloat16()).T
    buffer = device.upload(tensor)
    assert buffer.read().tolist() == tensor.tolist() == device.upload(tensor, "float32").read().tolist()
    buffer[::-1].write(tensor)
    if "dlpack" in device.attrs.features:
        back = torch.from_dlpack(buffer.T[1:])
        assert back.dtype == torch.bfloat16 and back.tolist() == tensor.flip(0).T[1:].tolist()
        assert device.from_dlpack(back, copy=False).overlaps(buffer)
        with pytest.raises(BufferError, match="negative strides"):  # It would abort.
            torch.from_dlpack(buffer[::-1])


def test_a_write_is_seen_by_autograd(place):
    for _ in range(2):
        weight, saved = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
        loss = (weight * saved).sum()
        add(weight, saved, threads=(2, 2))
        assert weight._version == 0 < saved._version
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_a_leaf_is_written_only_without_grad(place):
    weight = torch.nn.Parameter(torch.zeros(2, 2))
    for _ in range(2):
        with torch.no_grad():
            add(torch.ones(2, 2), weight, threads=(2, 2))
        for target in (weight, weight.T):
            with pytest.raises(registry.StateError, match="'y'.*leaf.*no_grad"):
                add(torch.ones(2, 2), target, threads=(2, 2))
    assert weight.tolist() == [[2, 2]] * 2 and weight._version == 2
    with torch.inference_mode():
        add(weight, out := torch.zeros(2, 2), threads=(2, 2))
    assert torch.equal(out, weight)


def test_no_gradient_passes_through_a_write(place):
    between = torch.ones(2, 2, requires_grad=True) * 2
    add(between, between, threads=(2, 2))
    assert between.tolist() == [[4, 4]] * 2
    with pytest.raises(RuntimeError, match="'add'.*custom_op"):
        between.sum().backward()


def test_a_replay_is_a_write_too(place):
    x = torch.ones(2, 2)
    with devices.get(place).capture() as graph:
        add(x, x, threads=(2, 2))
    loss = (torch.ones(2, 2, requires_grad=True) * x).sum()
    graph.replay()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.filterwarnings("ignore")
def test_a_trace_takes_an_operator_and_refuses_a_bare_launch(place):
    from torch.autograd import forward_ad
    from torch.fx.experimental.proxy_tensor import make_fx

    def copy(x: torch.Tensor) -> torch.Tensor:
        add(x, y := torch.zeros_like(x), threads=(2, 2))
        return y

    operator = torch.library.custom_op(f"traced::copy_{place}", copy, mutates_args=())
    copy(x := torch.ones(2, 2))
    for trace in (lambda f: make_fx(f)(x), lambda f: torch.jit.trace(f, x)):
        assert torch.equal(trace(lambda x: operator(x))(3 * x), 3 * x)
        with pytest.raises(registry.StateError, match="custom_op"):
            trace(copy)
    with forward_ad.dual_level(), pytest.raises(registry.StateError, match="'y'.*dual"):
        add(x, forward_ad.make_dual(x.clone(), x), threads=(2, 2))
    with pytest.raises(BufferError, match="detach"):
        devices.get(place).from_dlpack(torch.nn.Parameter(x))


def test_a_lazy_negation_is_resolved_or_refused(place, device):
    lazy, out = torch.full((2, 2), 1 + 2j).conj().imag, torch.zeros(2, 2)
    add(lazy.clone(), out, threads=(2, 2))
    for negated in (lazy, torch.full((2, 2), 2.0)._neg_view()):
        add(negated, out, threads=(2, 2))
        with pytest.raises(ValueError, match="'y'.*lazy"):
            add(out, negated, threads=(2, 2))
    assert out.tolist() == [[-6, -6]] * 2
    assert device.upload(torch.tensor([1 + 2j]).conj()).item() == 1 - 2j
    assert device.from_dlpack(lazy).read().tolist() == [[-2, -2]] * 2


def test_a_tensor_of_no_axes_is_a_scalar(place):
    scale = al.compile("def scale(x: Array[f32], by: f32): x[al.global_id()] *= by")["scale"]
    x = torch.full((300,), 2.0)
    for by in (torch.tensor(3.0), torch.tensor(0.5), x[0], x[0], torch.tensor(2, device="cpu")):
        scale(x, by, threads=300)
    assert x.tolist() == [162] * 300


def test_tensors_that_have_no_plain_memory_are_refused(place):
    out = torch.zeros(2, 2)
    add(out, out, threads=(2, 2))
    freed = torch.ones(4, 2)[2:]
    freed.untyped_storage().resize_(0)
    for tensor, text in [
        (freed, "no memory"),
        (torch.ones(2, 2).to_sparse(), "sparse"),
        (torch.ones(2, 2, device="meta"), "meta"),
        (torch.ones(2, 2).to(torch.float8_e4m3fn), "float8"),
    ]:
        with pytest.raises(registry.Error, match=f"(?i)'x'.*{text}"):
            add(tensor, out, threads=(2, 2))
    with pytest.raises(registry.Error, match="'x'.*custom_op"):
        torch.vmap(lambda x: add(x, out, threads=(2, 2)) or x)(torch.ones(3, 2, 2))


def test_hand_written_code_gets_a_contiguous_copy(place):
    source = {
        "cuda": "__global__ void second(float* x) { x[1] = 7; }",
        "cpu": """(module (import "env" "memory" (memory 1))
                    (func (export "second") (param i32 i32 i32) (f32.store offset=4 (local.get 0) (f32.const 7))))""",
    }
    x = torch.zeros(30, 30)
    modules.from_source(source[place])["second"](x.T, grid=1, block=1)
    assert x.nonzero().tolist() == [[1, 0]]


@pytest.mark.slow
def test_the_example_trains(place):
    backend = "inductor" if place == "cuda" else "aot_eager"  # On the CPU, inductor needs a C++ compiler.
    command = [sys.executable, ROOT / "examples/torch_op.py", "--device", place, "--compile", backend]
    output = subprocess.check_output(command, text=True, timeout=250)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]
    assert "passes opcheck" in output and losses[-1] < 0.01 < 0.3 < losses[0]
