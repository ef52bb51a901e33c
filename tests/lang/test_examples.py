"""The examples of the kernel language, run as a user runs them."""

import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"


def run(script, device, *arguments):
    command = [sys.executable, EXAMPLES / script, "--device", device.name, *arguments]
    return subprocess.check_output(command, text=True, timeout=200)


def test_raytrace_writes_its_picture(device, tmp_path):
    run("raytrace.py", device, "--width", "160", "--output", tmp_path / "balls.png")
    data = (tmp_path / "balls.png").read_bytes()
    assert data.startswith(b"\x89PNG") and struct.unpack(">II", data[16:24]) == (160, 90)
    rows = np.frombuffer(zlib.decompress(data[41:-16]), "u1").reshape(90, -1)
    pixels = rows[:, 1:].reshape(90, 160, 3).astype(int)
    sky, red_ball, blue_ball = pixels[0, 0], pixels[48, 27], pixels[56, 133]
    assert 128 < sky[0] < sky[1] < sky[2]
    assert red_ball[0] > red_ball[2] + 80 and blue_ball[2] > blue_ball[0] + 80


def test_monte_carlo_agrees_with_black_scholes(device):
    output = run("monte_carlo.py", device, "--paths", "20000")
    european, error, asian, _, exact = map(float, re.findall(r"\d+\.\d+", output))
    assert exact == pytest.approx(9.122, abs=1e-3)
    assert abs(european - exact) < 4 * error < 0.6 and 0 < asian < european


def test_kmeans_finds_the_clusters(device, tmp_path):
    rng = np.random.default_rng(0)
    groups = [rng.normal(centre, 1, (size, 2)) for centre, size in (((0, 0), 100), ((30, 5), 300), ((-9, 40), 555))]
    np.save(tmp_path / "points.npy", np.concatenate(groups))
    output = run("kmeans.py", device, tmp_path / "points.npy", "--clusters", "3")
    found = sorted([float(x) for x in line.replace("round", "").split()] for line in output.splitlines()[1:])
    np.testing.assert_allclose(found, [[len(group), *group.mean(0)] for group in groups], atol=0.006)
