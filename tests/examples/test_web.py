"""examples/web: its server starts, and its page draws on WebGPU and on wasm."""

import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, browser
from PIL import Image

pytestmark = pytest.mark.slow

# Without these, headless Chromium loses a WebGPU device as soon as it draws on a canvas.
CANVAS_FLAGS = ["--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    browser.chromium_or_skip()
    folder = tmp_path_factory.mktemp("example") / "web"
    shutil.copytree(ROOT / "examples" / "web", folder, ignore=shutil.ignore_patterns("build"))
    command = [sys.executable, folder / "serve.py", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = next(filter(None, (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in server.stdout)), None)
            assert found, "serve.py printed no address"
            yield found[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blank")
    (folder / "index.html").write_text('<link rel="icon" href="data:,">')
    with browser.browsing(folder, flags=CANVAS_FLAGS) as page:
        page.set_viewport_size({"width": 390, "height": 700})
        yield page


@pytest.mark.parametrize("name", ["webgpu", "wasm"])
def test_the_page_names_its_device_and_draws_dye(address, page, name):
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda said: said.type == "error" and errors.append(said.text))
    page.goto(f"{address}?device={name}")
    page.wait_for_function("Number(rate.textContent) > 0 || error.textContent")
    assert (page.inner_text("#error"), page.inner_text("#name")) == ("", name)
    assert page.evaluate("crossOriginIsolated && document.documentElement.scrollWidth <= innerWidth")

    page.evaluate("async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); pause.click() }")
    shot = page.screenshot(clip=page.locator("#tank").bounding_box())
    picture = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))
    assert (picture > 128).any(axis=(0, 1)).all() and 0.05 < (picture.max(axis=2) > 64).mean() < 0.95
    assert not errors and not page.inner_text("#error")
