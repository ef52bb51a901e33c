"""Dataclasses and named tuples, and names that stand for one of several arrays."""

import collections
import dataclasses
import inspect
import pickle
import subprocess
import sys
import types
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from anydevice import lang as al
from anydevice import modules, registry


class Wind(NamedTuple):
    push: al.vec3
    dt: al.f32 = 0.5


@dataclass
class World:
    points: al.Array[al.vec3]
    ages: al.Array[al.i32]
    wind: Wind
    steps: int
    limits: tuple[float, bool] = (100.0, True)


@dataclass
class Ball:
    at: al.vec3
    bounces: int = 0
    spin: al.c64 = dataclasses.field(default_factory=lambda: 1j)
    MASS = 2.0

    @al.func
    def moved(self, wind: Wind) -> "Ball":
        self.at += wind.push * wind.dt / self.MASS
        self.bounces += 1
        return self

    @property
    @al.func
    def height(self):
        return self.at.y


START = Ball(al.vec3(0, 1, 0), 10)


@al.kernel
def step(world: World, gust: Wind):
    i = al.global_id()
    ball = START
    ball.at += world.points[i]
    for turn in range(world.steps):
        ball = ball.moved(world.wind if turn else gust._replace(dt=1))
        if world.limits[1] and ball.height > world.limits[0]:
            ball = dataclasses.replace(ball, at=(0, 0, 0))
            ball.at.z = Ball(ball.at).spin.imag
    world.points[i], world.ages[i] = ball.at, ball.bounces


@pytest.mark.parametrize("how", ["fresh", "saved", "pickled"])
def test_they_are_parameters_and_locals(device, how):
    kernel = {"saved": modules.load(step.module.to_bytes())["step"], "pickled": pickle.loads(pickle.dumps(step))}
    points, ages = device.upload([[0, 0, 0], [0, 97, 0]], "float32"), device.alloc(2, "int32")
    kernel.get(how, step)(World(points, ages, Wind((4, 4, 0)), 3), Wind((2, 2, 2)), threads=2)
    assert points.read().tolist() == [[3, 4, 1], [0, 0, 1]] and ages.read().tolist() == [13, 13]


def test_the_host_passes_whatever_has_the_fields():
    for wind in ({"dt": 2, "push": [1, 0, 0]}, ((1, 0, 0), 2), types.SimpleNamespace(dt=2, push=(1, 0, 0))):
        world = World(np.zeros(1, al.vec3), np.zeros(1, "i4"), wind, 2)
        step(gust=Wind((0, 0, 0)), world=world, threads=1)
        assert world.points.tolist() == [[1, 1, 0]]
    other = collections.namedtuple("Other", "pull dt")((1, 0, 0), 2)
    for wrong, text in [
        ({"wind": other}, "'world.wind' must have the fields push, dt, and it is a Other with no push"),
        ({"steps": 0.5}, "'world.steps' must be a scalar of int32"),
        ({"ages": np.zeros(1)}, "'world.ages' must be a buffer of int32"),
    ]:
        with pytest.raises(registry.ArgumentTypeError, match=text):
            step(dataclasses.replace(world, **wrong), wind, threads=1)
    assert str(inspect.signature(step)).startswith("(world: World, gust: Wind, *")


def test_a_repeated_call_takes_no_general_path(open_device, monkeypatch):
    open_device("cpu")
    world = World(np.zeros(1, al.vec3), np.zeros(1, "i4"), Wind((1, 0, 0)), 1)
    step(world, world.wind, threads=1)
    for each in (step, step._flat):
        monkeypatch.setattr(each, "_call", None)
    step(world, Wind(al.vec3(3, 0, 0)), threads=1)
    assert world.points[0, 0] == 2


def test_one_of_a_table_is_chosen_at_run_time(device):
    balls = [Ball(al.vec3(k, 0, 0), k * k) for k in range(3)]

    @al.kernel
    def pick(out: al.Array[al.f32]):
        ball = balls[al.global_id()]
        out[al.global_id()] = ball.at.x + ball.bounces + (START if ball.bounces else ball).height

    pick(out := np.zeros(3, "f4"), threads=3, device=device)
    assert out.tolist() == [0, 3, 7]


def test_a_field_may_hold_what_no_variable_can_and_a_subclass_serves_for_its_base():
    @dataclass
    class Lucky(Ball):
        rng: object = None

    @al.func
    def bounces(ball: Ball, rng: al.rng):
        return ball.bounces + rng.integers(1, 2)

    def count(change):
        @al.kernel
        def kernel(turns: int) -> int:
            ball = Lucky((0, 0, 0), rng=al.rng(0, 0))
            for _ in range(turns):
                ball.bounces = bounces(ball, ball.rng)
                if change:
                    ball.rng = al.rng(1, 1)
            return ball.bounces

        return kernel(3)

    assert count(False) == 3
    with pytest.raises(registry.CompileError, match="'ball' stands for here is decided at run time"):
        count(True)


def test_a_class_keeps_its_meaning_or_is_refused():
    class Dual(NamedTuple):
        count: float
        index: float

        @al.func
        def __add__(self, other):
            return Dual(self.count + other.count, self.index + other.index)

        @al.func
        def __rmul__(self, by):
            return Dual(self.count * by, self.index * by)

        def __mul__(self, by):
            return self

    @dataclass
    class Odd:
        a: int = dataclasses.field(default=1, kw_only=True)
        b: int = dataclasses.field(default=2, compare=False)

    @dataclass
    class Own:
        x: int

        def __init__(self, x):
            self.x = 2 * x

    def result(line):
        @al.kernel
        def kernel(d: Dual) -> float:
            if line == 0:
                return (d + 2 * d).index + 10 * Odd(5).b + 100 * (Ball((0, 0, 0)) == (1, 2, 3))
            return (d * 2).count if line == 1 else Own(1).x if line == 2 else Odd() == Odd(int(d.count))

        return kernel((1, 2))

    assert result(0) == 56
    for line, text in enumerate(["__mul__ is plain Python", "own __init__", "own `==`"], 1):
        with pytest.raises(registry.CompileError, match=text):
            result(line)


def test_a_dataclass_from_outside_is_read_only_as_far_as_need_be():
    @dataclass(eq=False)
    class Settings:
        dt: float
        other: object = None

        @property
        def half(self):
            return self.dt / 2

    large, looped = Settings(1.0, np.zeros(10**5)), Settings(4.0)
    looped.other = looped

    @al.kernel
    def kernel(n: int) -> float:
        first = chosen = large
        chosen = looped
        if n:
            chosen = looped
        return first.dt + chosen.other.dt + chosen.half + 10 * (chosen is looped)

    assert kernel(1) == 17


def test_a_generic_kernel_takes_them_and_pickles_their_classes_by_value(tmp_path):
    pair = collections.namedtuple("Pair", "low high")
    ends = pair(1, 2)

    @al.kernel
    def blow(out, wind):
        ball = START.moved(wind)
        out[0], out[1] = ball.height + Ball(wind.push).height, pair(*ends[::-1]).low + ends.high

    blow(out := np.zeros(2), Wind((0, 4, 0)), threads=1)
    assert out.tolist() == [6, 4]
    program = """if 1:
        import pickle, sys, typing, numpy as np
        from anydevice import lang as al
        Wind = typing.NamedTuple("Wind", [("push", al.vec3), ("dt", al.f32)])
        pickle.load(sys.stdin.buffer)(out := np.zeros(2), Wind((0, 4, 0), 1), threads=1)
        print(out.tolist())"""
    done = subprocess.run([sys.executable, "-P", "-c", program], input=pickle.dumps(blow), capture_output=True)
    assert done.stdout.strip() == b"[7.0, 4.0]", done.stderr


TEXT = """
from dataclasses import dataclass, replace
from typing import NamedTuple

class Box(NamedTuple):
    low: vec2
    high: vec2 = vec2(4, 4)

    @property
    def size(self):
        return self.high - self.low

@dataclass(frozen=True)
class Job:
    box: Box
    out: Array[vec2]

def k(job: Job):
    %s
"""


def test_a_text_has_classes():
    kernel = al.compile(TEXT % "job.out[0] = job.box.size + replace(job, box=Box((1, 1))).box.size")["k"]
    kernel({"box": ((1, 2), (5, 5)), "out": (out := np.zeros(1, al.vec2))}, threads=1)
    assert out.tolist() == [[7, 6]]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("job.box = job.box", "dataclasses.replace"),
        ("job.box.low = 1", "_replace"),
        ("x = job.bax", "Did you mean 'box'"),
        ("x = Box()", r"'low' is missing: write Box\(low, high\)"),
        ("x = Box(1)", "the field 'low' of Box is al.vec2, not 1"),
        ("x = Box((1, 2), top=3)", "no field 'top'"),
        ("x = job + job", "not a Job: take one of its fields"),
        ("x = al.shared(4, Box)", "a type such as"),
        ("x = Box.__class__", "no attribute"),
    ],
)
def test_mistakes_are_named(line, text):
    with pytest.raises(registry.CompileError, match=text):
        al.compile(TEXT % line)


def test_a_field_of_a_parameter_needs_a_type():
    @dataclass
    class Named:
        name: str

    with pytest.raises(registry.CompileError, match="'x.name' needs a type"):

        @al.kernel
        def kernel(x: Named):
            pass

    with pytest.raises(TypeError, match="class of arrays"):
        al.Array[Ball]


@pytest.mark.parametrize("turns", [0, 1, 2, 5])
def test_names_swap_their_arrays_in_a_loop(device, turns):
    @al.kernel(block=8)
    def smooth(given: al.Array[al.i32], x: al.Array[al.i32], y: al.Array[al.i32], turns: int):
        i, pair, spare = al.local_id(), al.shared((2, 8), al.i32), al.shared(8, al.i32)
        old, new, third, here, there = x, y, spare, pair[0], pair[1]
        old[i] = here[i] = (given if turns else y)[i]
        for _ in range(turns):
            al.barrier()
            new[i], there[i] = old[i] + old[(i + 1) % len(old)], here[i] * 2
            old, new, third = new, third, old
            here, there = there, here
        al.barrier()
        result = old[i] + here[7 - i]
        al.barrier()
        (x, y)[turns % 2][i] = result

    given, x, y = np.broadcast_to(np.arange(8, dtype="i4"), 8), np.zeros(8, "i4"), np.ones(8, "i4")
    expected = first = (given if turns else y).copy()
    for _ in range(turns):
        expected = expected + np.roll(expected, -1)
    smooth(given, x, y, turns, grid=1, device=device)
    assert (x, y)[turns % 2].tolist() == (expected + first[::-1] * 2**turns).tolist()


def test_threads_may_choose_differently_and_each_array_has_its_own_checks(device):
    @al.func
    def longer(a, b, flip):
        if flip:
            return b
        return a

    @al.kernel
    def count(a: al.Array[al.vec2], b: al.Array[al.vec2], rows: al.Array2D[al.f32]):
        i = al.global_id()
        target, row = longer(a, b, i % 2), rows[0]
        if i > 2:
            row = rows[i % 2 + 1]
        al.atomic_add(target, i // 2, al.vec2(len(target), row[1]))

    a, b, rows = np.zeros(3, al.vec2), np.zeros(2, al.vec2), np.arange(6, dtype="f4").reshape(3, 2)
    with pytest.raises(IndexError, match="'b' is out of range"):
        count(a, b, rows, threads=6, device=device)
    assert a.tolist() == [[3, 1], [3, 1], [3, 3]] and b.tolist() == [[2, 1], [2, 5]]


@pytest.mark.parametrize(
    "lines",
    [
        "a = x if n else y",
        "a = x\n if n: a = y",
        "a = x\n for _ in range(n):\n  a[0] = 1\n  a = y",
        "a = x\n for _ in range(n):\n  a[0] = 1\n  a = al.local(4, f32)",
    ],
)
def test_what_no_variable_can_hold_is_refused(lines):
    with pytest.raises(registry.CompileError, match="decided at run time"):
        al.compile(f"def k(x: Array[f32], y: Array[i32], n: int):\n {lines}\n a[0] = 1")
