"""Overrides, structs by value and padded items, as a backend gets them from either path of a call."""

import collections
import ctypes
import dataclasses
import pickle
import struct

import numpy as np
import pytest
from helpers.own_backend import Plain, open_as

from anydevice import registry
from anydevice.modules import FunctionInfo, Module, Param


class Echo(Plain):
    def load(self, format, code, info):
        return lambda args, *_: args


@pytest.fixture
def dev():
    with open_as(Echo) as opened:
        yield opened


@pytest.fixture(params=["first call", "later call"])
def make(request, dev):
    def function(*params):
        module = Module({"f": FunctionInfo("f", params, ())}, {"text": {"f": ""}})
        module = pickle.loads(pickle.dumps(module))
        if request.param == "later call":
            module.prebuild(dev)
        return lambda *args, **named: module["f"](*args, device=dev, **named)

    return function


def test_an_override_goes_by_keyword(make):
    gain = Param("gain", "scalar", "float32", override=True)
    steps = Param("steps", "scalar", "int32", override=True, optional=True)
    f = make(Param("n", "scalar", "int32"), gain, steps)
    assert f(1, gain=3) == (1, 3.0, None)
    assert f(steps=4, n=1, gain=0.5) == (1, 0.5, 4)
    with pytest.raises(TypeError, match="'gain' has no default. Give it, as gain=value"):
        f(1)
    with pytest.raises(TypeError, match=r"takes 1 arguments \(n\), but got 2"):
        f(1, 2.0, gain=3.0)
    with pytest.raises(TypeError, match="'steps' must be a scalar of int32"):
        f(1, gain=3.0, steps=0.5)


FIELDS = (("at.x", "float32", 0, 1), ("at.y", "float32", 4, 1), ("tag", "uint8", 8, 1), ("w", "float64", 16, 2))
BODY = Param("body", "scalar", "uint8", min_bytes=32, fields=FIELDS)
PACKED = struct.pack("ffB7xdd", 1, 2, 3, 4, 5)
POINT = [("x", "f4"), ("y", "f4")]


class Body(ctypes.Structure):
    _fields_ = [("x", ctypes.c_float), ("y", ctypes.c_float), ("tag", ctypes.c_uint8), ("w", ctypes.c_double * 2)]


@pytest.mark.parametrize(
    "value",
    [
        (1.0, 2.0, 3, 4.0, 5.0),
        [(1, 2), 3, np.array([4.0, 5.0])],
        np.array([1, 2, 3, 4, 5]),
        np.array(((1, 2), 3, (4, 5)), [("at", POINT), ("tag", "u1"), ("w", "f8", 2)]),
        np.array([(3, (4, 5), (1, 2))], [("tag", ">i4"), ("w", "f4", 2), ("at", POINT)])[0],
        np.array([(1, 2, 3, 4, 5)], "f4,f4,u1,f8,f8"),
        {"w": (4, 5), "tag": 3, "at": collections.namedtuple("At", "y x")(2, 1)},
        dataclasses.make_dataclass("Body", ["tag", "at", "w"])(3, {"x": 1, "y": 2}, [4, 5]),
        Body(1, 2, 3, (4, 5)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_struct_is_packed_by_name_or_in_order(make, value):
    assert make(BODY)(value) == (PACKED,)


def test_a_struct_is_checked_member_by_member(make):
    f, endless = make(BODY), []
    endless.append(endless)
    for wrong in (1.0, (1, 2, 3, 4), {"a": 1, "b": 2, "c": 3, "d": (4, 5)}, np.zeros(10**6), endless, b"short"):
        with pytest.raises(TypeError, match=r"'body' takes 5 numbers \(at.x, at.y, tag, w\[2\]\)"):
            f(wrong)
    with pytest.raises(OverflowError, match="member tag, is 256, which does not fit uint8"):
        f((1, 2, 256, 4, 5))


@pytest.mark.parametrize("field", [("x", "float32", 30, 1), ("x", "float32", 0, 0), ("x", "real", 0, 1), ("x", 0)])
def test_a_member_lies_within_its_struct(field):
    with pytest.raises(registry.ArgumentError, match="within min_bytes"):
        Param("p", "scalar", "uint8", min_bytes=32, fields=[field])


def test_items_without_their_padding_are_refused(make, dev):
    f = make(Param("points", "buffer", "float32", stride=(12, 16)))
    for shape in [(8, 4), (2, 3, 4), 32, 3, (1, 3), 0]:
        assert f(dev.alloc(shape))[0][2] == 4 * np.prod(shape)
    for shape in [(8, 3), (2, 4, 3), 15]:
        with pytest.raises(ValueError, match="items of 12 bytes.*stride of 16 bytes. Pad each item to 4 values"):
            f(dev.alloc(shape))
