"""The log on streams that lag, as a GPU's do, and on other libraries' streams."""

import numpy as np
import pytest
from helpers.devices import open_or_skip
from helpers.lazy_backend import GuestArray, Lazy, LazyWithGuests
from helpers.own_backend import open_as

from anydevice import lang as al
from anydevice import registry

MODULE = al.compile("""
@al.kernel(block=2)
def count(tag: int): print(tag, al.global_id(), end=";")

def items(x: Array[i32]): print(x[al.global_id()], end=";")
""")
count, items = MODULE["count"], MODULE["items"]


@pytest.fixture
def dev():
    open_or_skip("cpu").close()
    with open_as(LazyWithGuests) as opened:
        yield opened


@pytest.mark.parametrize("seed", range(10))
def test_launches_on_any_streams_are_shown_once_and_in_order(seed, capsys):
    rng, expected = np.random.default_rng(seed), ""
    with open_as(lambda: Lazy(seed, 0.3)) as dev:
        streams = [dev.stream() for _ in range(3)]
        with dev.capture() as graph:
            count(-1, threads=3, device=dev)
        for tag in range(40):
            with (stream := streams[rng.integers(3)]) if rng.random() < 0.9 else dev.scope():
                tag = -1 if rng.random() < 0.3 else tag
                graph.replay() if tag < 0 else count(tag, threads=3, device=dev)
            expected += "".join(f"{tag} {i};" for i in range(3))
            if rng.random() < 0.2:
                stream.sync()
                assert capsys.readouterr().out == expected
                expected = ""
    assert capsys.readouterr().out == expected


def test_a_stream_does_not_wait_for_anothers_lines(dev, capsys):
    printing, quiet, ran = dev.stream(), dev.stream(), []
    with printing:
        count(1, threads=1, device=dev)
    dev.api.queue(printing._native, lambda: ran.append(1))
    quiet.sync()
    assert (ran, capsys.readouterr().out) == ([], "")
    printing.sync()
    assert capsys.readouterr().out == "1 0;"


def test_a_call_on_their_arrays_shows_its_lines_at_once(dev, capsys):
    array = GuestArray([1, 2], theirs := dev.api.create_stream(is_lent=True), "int32")
    for factor in 2, 4, 8:
        dev.api.queue(theirs, lambda: np.multiply(array.values, 2, out=array.values))
        items(array, threads=2, device=dev)
        assert capsys.readouterr().out == f"{factor};{2 * factor};"


def test_each_replay_of_their_graph_prints(dev, capsys):
    array = GuestArray([1, 2], theirs := dev.api.create_stream(is_lent=True), "int32")
    theirs.recorded = []
    with pytest.raises(registry.StateError, match="first launch a kernel that prints.*do it before"):
        items(array, threads=2, device=dev)
    theirs.recorded = None
    items(array, threads=1, device=dev)
    theirs.recorded = []
    items(array, threads=2, device=dev)
    recorded, theirs.recorded = theirs.recorded, None
    assert capsys.readouterr().out == "1;"
    for _ in range(2):
        for work in recorded * 2:
            dev.api.queue(theirs, work)
        dev.sync()
        assert capsys.readouterr().out == "1;2;1;2;"
        dev.reset()  # Their graph outlives that.


def test_each_failure_on_their_arrays_has_its_own_facts(dev):
    theirs, store = dev.api.create_stream(is_lent=True), al.compile("def k(x: Array[i32]): x[al.global_id()] = 1")["k"]
    for n in 2, 3:
        store(GuestArray([0] * n, theirs, "int32"), threads=n + 1, device=dev)
        with pytest.raises(IndexError, match=rf"index {n} on axis 0 of shape \({n},\), in thread {n}"):
            dev.sync()
    assert dev._queue.mapped.clean == dev._queue.mapped.used
