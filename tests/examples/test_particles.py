"""examples/particles.py: its grid finds every neighbour, and its water behaves as water."""

import itertools
import runpy
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

from anydevice import lang as al
from anydevice import ops

pytestmark = pytest.mark.slow

SCRIPT = ROOT / "examples" / "particles.py"


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(SCRIPT))


def test_the_grid_gives_what_all_pairs_give(device, example):
    places = np.random.default_rng(0).uniform(0, (12, 7), (700, 2)).astype("float32")
    cells, counts, pressures = device.empty(700, "int32"), device.alloc((9, 14), "int32"), device.empty(700, al.vec2)
    example["count"](device.upload(places), cells, counts, threads=700)
    places = places[ops.argsort(cells).read()]
    example["press"](device.upload(places), ops.cumsum(counts).reshape(9, 14), pressures, threads=700)
    closeness = np.maximum(1 - np.linalg.norm(places[:, None] - places, axis=2), 0) - np.eye(700)
    np.testing.assert_allclose(pressures.read()[:, 1], example["NEAR_STIFFNESS"] * (closeness**3).sum(1), atol=1e-5)


def test_the_column_falls_and_spreads_over_the_floor(device, example):
    frames = [now.places.read() for now, _ in itertools.islice(example["simulate"](device, 400), 60)]
    first, last = frames[0], frames[-1]
    assert np.isfinite(last).all() and last.min() >= 0
    assert last[:, 0].max() > 2 * first[:, 0].max() and last[:, 1].mean() > first[:, 1].mean() + 1


@pytest.mark.parametrize(
    ("option", "words"), [("--device=nope", "no device is called"), ("--output=absent/a.gif", "absent/a.gif")]
)
def test_a_bad_option_is_a_message(tmp_path, option, words):
    done = subprocess.run(
        [sys.executable, SCRIPT, "--device=cpu", option], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and words in done.stderr and not any(tmp_path.iterdir())


def test_it_writes_an_animation(tmp_path):
    subprocess.run([sys.executable, SCRIPT, "--particles=300", "--frames=5", "--device=cpu"], cwd=tmp_path, check=True)
    with Image.open(tmp_path / "particles.gif") as animation:
        assert (animation.n_frames, animation.size) == (5, (480, 270))
        assert animation.convert("RGB").getpixel((479, 0)) == (12, 16, 32)
