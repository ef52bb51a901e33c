"""Kernels built straight in the IR, so that no front end folds or rewrites what a generator is tested on."""

import ctypes
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from anydevice import devices, modules
from anydevice import lang as al
from anydevice.lang import builtin, clike, ir
from anydevice.lang.ir import serial
from helpers.devices import need


class PlainC(clike.Printer):
    """The default forms, with one thread to a block, for a C compiler that traps on undefined behaviour."""

    prelude = clike.Printer.prelude + "\nint this_block;"
    forms = {
        "local_id": "0",
        "block_id": "this_block",
        "pack": "union { _Float16 value; $R bits; } both = {a};\nreturn both.bits;",
        "unpack": "union { $T bits; _Float16 value; } both = {a};\nreturn both.value;",
    }


def kernel_of(source, name="k"):
    """The IR of a text, as a generator is given it."""
    module = al.compile(source)
    return serial.loads(module.source(name, "ir"), module.fmap[name])


def count_calls(work):
    """A measure of work that, unlike its time, is the same in every run."""
    counter = itertools.count()
    sys.setprofile(lambda *event: next(counter))
    try:
        work()
    finally:
        sys.setprofile(None)
    return next(counter)


def edges(type):
    """Values at and beside the places where implementations part ways. No float32 or float64 is subnormal."""
    if type == "bool":
        return np.array([False, True])
    if type in ir.INTEGERS:
        near = [0, 1, 2, 3, 4, 9, 31, 32, 33, 63, 64, 768, 2**16, 2**24 + 1, 0x7F80_01FF, 2**31 - 1, 2**31, 2**32]
        near += [2**53 + 1, 2**62 + 2**38 + 1, 2**63 - 1, 2**63]
        return np.unique(np.array([sign * n % 2**64 for n in near for sign in (1, -1)], "uint64").astype(type))
    sizes = [0, 6e-8, 1e-7, 0.1, 0.5, 1, 1 + 2**-11, 1 + 2**-11 + 2**-40, 1.5, 2.5, 3, 9, 65504, 65519.99, 65520]
    sizes += [2**23 + 1, 2**31 - 128, 2**31 - 0.5, 2**31, 2**32, 2**63, 1e19, np.inf]
    with np.errstate(over="ignore"):
        positive = np.unique(np.array(sizes).astype(type))
    return np.concatenate([positive, -positive, np.array([np.nan], type)])


def combinations(type, count):
    values = edges(type) if count < 3 else edges(type)[::3]
    return [np.array(column, type) for column in zip(*itertools.product(values, repeat=count), strict=True)]


def applied(name, *args):
    return ir.Op("bool" if name in ir.PREDICATES else args[0].type, name, args)


def operand(type, k):
    return ir.Var(type, f"operand_{k}")


def elementwise(types, expressions, block=64):
    """A kernel that loads `operand(type, k)` from each input, and stores each expression in an output of its dtype."""
    count, at = ir.Var("int32", "count_1"), ir.Var("int32", "at_1")
    outputs = list(dict.fromkeys(expr.type for expr in expressions))
    inputs = [ir.Array(f"in_{k}", type, "global", (count,), writable=False) for k, type in enumerate(types)]
    results = {type: ir.Array(f"out_{type}", type, "global", (ir.Const("int32", 2**30),)) for type in outputs}
    body = [ir.Load((operand(array.dtype, k),), array, (at,), None) for k, array in enumerate(inputs)]
    rows = {type: itertools.count() for type in outputs}
    for expr in expressions:
        row = ir.Op("int32", "mul", (count, ir.Const("int32", next(rows[expr.type]))))
        body.append(ir.Store((expr,), results[expr.type], (ir.Op("int32", "add", (row, at)),), None))
    first = ir.Op("int32", "mul", (ir.Id("block", 0), ir.Const("int32", block)))
    start = ir.Assign(at, ir.Op("int32", "add", (first, ir.Id("local", 0))))
    arrays = (*inputs, *results.values())
    params = [devices.Param(array.name, "buffer", array.dtype, writable=array.writable) for array in arrays]
    info = devices.FunctionInfo("each", (*params, devices.Param("count", "scalar", "int32")), block=(block, 1, 1))
    variables = (at, *(operand(type, k) for k, type in enumerate(types)))
    return ir.Kernel(info, (*arrays, count), variables, (), (start, ir.If(ir.Op("bool", "lt", (at, count)), (*body,))))


def evaluate(device, expressions, inputs, change=lambda kernel: kernel):
    """Each expression at each set of inputs, on a device or, for "c", in plain C."""
    types, count = [each.dtype.name for each in inputs], len(inputs[0])
    kernel = change(elementwise(types, expressions, block=1 if device == "c" else 64))
    kinds = [expr.type for expr in expressions]
    outputs = {type: np.zeros((kinds.count(type), count), type) for type in kinds}
    if device == "c":
        _run_c(PlainC.generate(kernel), [*inputs, *outputs.values()], count)
    else:
        need(device, *types, *kinds)
        buffers = [device.upload(array) for array in (*inputs, *outputs.values())]
        module_of(kernel, device)["each"](*buffers, count, grid=(-(-count // 64),))
        outputs = {type: buffer.read() for type, buffer in zip(outputs, buffers[len(inputs) :], strict=True)}
    rows = {type: iter(table) for type, table in outputs.items()}
    return [next(rows[type]) for type in kinds]


def module_of(kernel, device):
    generators = builtin.anydevice_generators()
    format = next(each for each in device.attrs.formats if each in generators)
    code = generators[format](kernel, device.attrs.target)
    return modules.Module({kernel.info.name: kernel.info}, {format: {kernel.info.name: code}})


def _run_c(text, arrays, count):
    compiler = shutil.which("gcc") or pytest.skip("there is no gcc")
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "each.c"), Path(folder, "each.so")
        source.write_text(text)
        flags = [
            "-O1",
            "-shared",
            "-fPIC",
            "-fsanitize=undefined,float-cast-overflow",
            "-fsanitize-undefined-trap-on-error",
        ]
        built = subprocess.run([compiler, *flags, source, "-o", library, "-lm"], capture_output=True, text=True)
        assert built.returncode == 0, built.stderr
        loaded = ctypes.CDLL(str(library))
    block, addresses = ctypes.c_int.in_dll(loaded, "this_block"), [ctypes.c_void_p(a.ctypes.data) for a in arrays]
    for block.value in range(count):
        loaded.each(*addresses, count)
