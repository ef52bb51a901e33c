"""Writes the fixtures with the TVM that is installed: python build.py [NAME.TARGET.SUFFIX ...]"""

# ruff: noqa: N805, N812, SIM108

import subprocess
import sys
from pathlib import Path

import numpy as np
import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T

TARGETS = {"cuda": {"kind": "cuda", "arch": "sm_75"}}
WASM = {"kind": "llvm", "mtriple": "wasm32-unknown-unknown-wasm"}


class Block(nn.Module):
    """Attention and a projection, over any number of rows."""

    def __init__(self):
        self.norm = nn.LayerNorm(16)
        self.mix = nn.Linear(16, 16, bias=False)
        self.out = nn.Linear(16, 4)

    def forward(self, x: nn.Tensor):
        y = self.norm(x)
        scores = nn.softmax(nn.matmul(self.mix(y), nn.permute_dims(y)))
        return self.out(nn.relu(x + nn.matmul(scores, y)))

    def packed(self, x: nn.Tensor):
        return self.out(x)


def block(_target):
    """The names of its packed weights are recorded as MLC records them."""
    rows = {"x": nn.spec.Tensor(["n", 16], "float32")}
    module, params = Block().export_tvm({"forward": rows, "packed": rows | {"$": {"param_mode": "packed"}}})
    text = '{"params": [' + ", ".join(f'{{"name": "{name}"}}' for name, _ in params) + "]}"
    build = relax.BlockBuilder(module)
    with build.function("_metadata", []):
        build.emit_func_output(R.str(text))
    return build.get()


def emit(build, name, params, body, pure=True):
    params = [relax.Var(key, kind) for key, kind in params.items()]
    with build.function(name, params, pure=pure):
        build.emit_func_output(body(*params))


def tensor(shape, dtype="float32"):
    return relax.TensorType(shape, dtype)


@I.ir_module
class Flow:
    @R.function
    def choose(flag: R.Tensor((), "int32"), x: R.Tensor((4,), "float32")):
        if R.greater(flag, R.const(0)):
            y = R.add(x, x)
        else:
            y = R.multiply(x, x)
        return y

    @R.function
    def count(n: R.Tensor((), "int32"), x: R.Tensor((4,), "float32")) -> R.Tensor((4,), "float32"):
        if R.greater(n, R.const(0)):
            y = Flow.count(R.subtract(n, R.const(1)), R.add(x, R.const(1.0)))
        else:
            y = x
        return y

    @R.function(private=True)
    def less(x: R.Tensor((4,), "float32"), y: R.Tensor((4,), "float32")):
        return R.subtract(x, y)

    @R.function
    def closure(y: R.Tensor((4,), "float32")):
        return R.make_closure(Flow.less, (R.add(y, y),))

    @R.function(pure=False)
    def apply(f: R.Object, x: R.Tensor((4,), "float32")):
        return R.invoke_closure(f, (x,), ty_args=R.Tensor((4,), "float32"))

    @R.function(pure=False)
    def both(x: R.Tensor((4,), "float32"), y: R.Tensor((4,), "float32")):
        return Flow.apply(Flow.closure(y), x)


def tour(target):
    """One small function for each thing that the VM does."""
    build, n, four = relax.BlockBuilder(Flow), tvm.tirx.Var("n", "int64"), tensor((4,))
    weight = relax.const(np.arange(54, dtype="float32").reshape(3, 2, 3, 3) / 27 - 1)

    def convolve(x):
        flat = build.emit(R.reshape(R.nn.relu(R.nn.conv2d(x, weight)), (3, 16)))
        return flat, relax.Tuple([R.sum(flat, 1), weight, x])

    def reported(x):
        build.emit(R.print(x, format="x is {}"))
        build.emit(R.assert_op(R.greater(R.sum(x), R.const(0.0)), x, "{} must sum above 0"))
        return x

    def reshaped(x, extents):
        shape = R.call_pure_packed("vm.builtin.tensor_to_shape", extents, ty_args=relax.ShapeType(ndim=2))
        return R.call_pure_packed("vm.builtin.reshape", x, shape, ty_args=R.Tensor(ndim=2, dtype="float32"))

    def tail(x):
        view = build.emit(R.memory.ensure_zero_offset(R.memory.view(x, R.shape([2]), relative_byte_offset=8)))
        return R.add(view, view), R.memory.view(x, R.shape([3]), dtype="int32", relative_byte_offset=4)

    def accumulate(total, x):
        add = build.add_func(
            plain(target)["saxpy"].without_attr("global_symbol").with_attr("tirx.is_scheduled", True), "add_to"
        )
        more = build.emit(R.subtract(R.sum(R.multiply(x, x)), x))
        build.emit(relax.Call(add, [R.prim_value(T.float32(2)), more, total]))
        return total

    def masked(x, mask, small):
        both = R.logical_and(mask, R.less(x, R.const(100.0)))
        return R.where(mask, x, R.negative(x)), both, R.add(small, small), R.astype(R.astype(x, "int32"), "uint8")

    emit(build, "masked", {"x": tensor((n,)), "mask": tensor((n,), "bool"), "small": tensor((n,), "int8")}, masked)

    def wrapped(a, b, x):
        half = R.right_shift(R.add(a, b), R.const(1, "uint8"))
        return R.astype(R.subtract(a, b), "float32"), half, R.astype(R.astype(R.astype(x, "int32"), "int8"), "float32")

    def step(state, x):
        function = plain(target)["exchange"].without_attr("global_symbol").with_attr("tirx.is_scheduled", True)
        both = R.call_tir_inplace(build.add_func(function, "exchange"), (state, x), [0, -1], [four, four])
        y = build.emit(both)[1]
        for _ in range(6):  # Enough launches for a graph.
            y = R.subtract(R.max(y), y)
        return y

    def awkward(x, short):
        powers = R.power(x, R.const(3.0)), R.power(x, R.const(2.0)), R.power(R.abs(x), R.const(0.5))
        odd = R.logical_xor(R.greater(x, R.const(0.0)), R.greater(x, R.const(1.0)))
        return *powers, odd, R.isnan(x), R.maximum(x, R.const(-np.inf)), R.multiply(short, short)

    emit(build, "awkward", {"x": four, "short": tensor((3,), "int16")}, awkward)
    emit(build, "wrapped", {"a": tensor((4,), "uint8"), "b": tensor((4,), "uint8"), "x": four}, wrapped)
    emit(build, "step", {"state": four, "x": four}, step)
    with build.function("alike", alike := [relax.Var(name, four) for name in "xxw"]):
        build.emit_func_output(R.multiply(R.subtract(*alike[:2]), alike[2]))
    emit(build, "accumulate", {"total": four, "x": four}, accumulate, pure=False)
    emit(build, "convolve", {"x": tensor((1, 2, 6, 6))}, convolve)
    emit(build, "halves", {"x": tensor((n,), "float16")}, lambda x: R.multiply(x, R.add(x, R.const(1, "float16"))))
    emit(
        build,
        "filled",
        {"shape": relax.ShapeType([n, 3])},
        lambda s: (R.ones(R.shape([n * 2, 3]), "float32"), R.prim_value(n + 1)),
    )
    emit(build, "swap", {"pair": relax.TupleType([four, four])}, lambda pair: (R.add(pair[1], pair[1]), pair[0]))
    emit(build, "measure", {"x": tensor((n, 2))}, R.shape_of)
    emit(build, "reported", {"x": four}, reported, pure=False)
    emit(build, "reshaped", {"x": tensor((n,)), "extents": tensor((2,), "int32")}, reshaped)
    emit(build, "tail", {"x": four}, tail)
    emit(
        build, "distinct", {"x": tensor((n,), "int32")}, lambda x: (R.unique(x, False, True, True, True), R.nonzero(x))
    )
    if target != "webgpu" or not tvm.__version__.startswith("0.26"):
        emit(build, "running", {"x": tensor((2, n))}, lambda x: R.cumsum(x, -1))
    if target == "webgpu":  # TVM's shaders for the rest need 64 bits.
        return build.get()
    if target == "llvm":
        check = build.add_func(OnCpu["check"].without_attr("global_symbol"), "check")

        def guarded(x, total):
            for _ in range(4):
                build.emit(relax.Call(check, [x]))
            return accumulate(total, x)

        emit(build, "guarded", {"x": four, "total": four}, guarded, pure=False)
    emit(build, "extents", {"x": tensor((n, 2))}, lambda x: R.shape_to_tensor(R.shape_of(x)))
    emit(build, "ranked", {"x": tensor((2, 8))}, lambda x: (R.sort(x), R.argsort(x, 0, True), R.topk(x, 3)))
    return build.get()


@I.ir_module
class OnCpu:
    @T.prim_func(s_tir=True)
    def saxpy(a: T.float32, hx: T.handle, hy: T.handle):
        n = T.int32()
        x, y = T.match_buffer(hx, (n,)), T.match_buffer(hy, (n,))
        for i in T.parallel(n):
            y[i] += a * x[i]

    @T.prim_func(s_tir=True)
    def mirror(hx: T.handle):
        n = T.int32()
        x = T.match_buffer(hx, (n,))
        scratch = T.alloc_buffer((n,), "float32")
        for i in T.parallel(n):
            scratch[i] = x[n - 1 - i]
        for i in T.parallel(n):
            x[i] = scratch[i]

    @T.prim_func(s_tir=True)
    def check(hx: T.handle):
        n = T.int32()
        x = T.match_buffer(hx, (n,))
        for i in T.parallel(n):
            assert x[i] >= 0, "x has a negative item"

    @T.prim_func(s_tir=True)
    def exchange(state: T.Buffer((4,)), x: T.Buffer((4,)), old: T.Buffer((4,))):
        for i in range(4):
            old[i] = state[i]
            state[i] += x[i]

    @T.prim_func(s_tir=True)
    def first(x: T.Buffer((4,), "float32")) -> T.float32:
        return x[0]


@I.ir_module
class OnGpu:
    @T.prim_func(s_tir=True)
    def saxpy(a: T.float32, hx: T.handle, hy: T.handle):
        n = T.int32()
        x, y = T.match_buffer(hx, (n,)), T.match_buffer(hy, (n,))
        for b in T.thread_binding((n + 63) // 64, "blockIdx.x"):
            for t in T.thread_binding(64, "threadIdx.x"):
                if b * 64 + t < n:
                    y[b * 64 + t] += a * x[b * 64 + t]

    @T.prim_func(s_tir=True)
    def mirror(hx: T.handle):
        n = T.int32()
        x = T.match_buffer(hx, (n,))
        scratch = T.alloc_buffer((n,), "float32")
        for b in T.thread_binding(n, "blockIdx.x"):
            for t in T.thread_binding(1, "threadIdx.x"):
                scratch[b + t] = x[n - 1 - b]
        for b in T.thread_binding(n, "blockIdx.x"):
            for t in T.thread_binding(1, "threadIdx.x"):
                x[b + t] = scratch[b]

    @T.prim_func(s_tir=True)
    def exchange(state: T.Buffer((4,)), x: T.Buffer((4,)), old: T.Buffer((4,))):
        for i in T.thread_binding(4, "threadIdx.x"):
            old[i] = state[i]
            state[i] += x[i]


def plain(target):
    return OnCpu if target == "llvm" else OnGpu


@I.ir_module
class Search:
    @T.prim_func(s_tir=True)
    def find(x: T.Buffer((4,), "float32")):
        for i in range(4):
            if x[i] < 0:
                return i


def search(_target):
    return Search


def foreign(_target):
    build = relax.BlockBuilder()
    emit(build, "forward", {"x": tensor((4,))}, lambda x: R.call_pure_packed("my.twice", x, ty_args=tensor((4,))))
    emit(build, "negate", {"x": tensor((4,))}, R.negative)
    return build.get()


def bare(_target):
    """It has no PrimFuncs."""
    build = relax.BlockBuilder()
    emit(build, "forward", {"x": tensor((4,))}, R.unique)
    return build.get()


def compiled(target):
    return foreign(target)


def wasm_ld(path, objects):
    subprocess.run(
        ["wasm-ld", "--no-entry", "--allow-undefined", "--export-all", "-s", "-o", path, *objects], check=True
    )


def write(path):
    name, target, suffix = path.name.split(".")
    module = globals()[name](target)
    target = tvm.target.Target(TARGETS.get(target, target), WASM if suffix == "wasm" else "llvm")
    built = relax.build(module, target, exec_mode="compiled") if name == "compiled" else tvm.compile(module, target)
    built.export_library(path, fcompile=wasm_ld if suffix == "wasm" else None)


if __name__ == "__main__":
    folder = Path(__file__).parent / ".".join(tvm.__version__.split(".")[:2])
    folder.mkdir(exist_ok=True)
    for file in sys.argv[1:] or [path.name for path in folder.iterdir()]:
        write(folder / file)
