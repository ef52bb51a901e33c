"""Chromium's compiler takes our WGSL. It holds code to the specification, where wgpu lets much pass.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in test_differential.py.
"""

import dataclasses
import functools
import os

import pytest
from helpers import DATA, shipped
from helpers.browser import browsing
from helpers.fuzz import kernels, tiles
from helpers.fuzz.steering import SHARE, STEERED, TURN, compiled, make_source
from helpers.shipped import of_modules

from anydevice import lang as al
from anydevice.devices import Target
from anydevice.lang.wgsl.uniformity import NOT_ASKED

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*other blocks' plain stores")]

FIRST, COUNT = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0)), int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 6))
SEEDS = range(FIRST, FIRST + COUNT)
PLAIN = dataclasses.replace(shipped.BROWSER.target, features={"f16", "vec4_storage", "table_buffer"})
SUBGROUPS = dataclasses.replace(PLAIN, features={*PLAIN.features, "subgroups"})
TARGETS = Target(), PLAIN, SUBGROUPS
# Code for subgroups has that for shared memory in it too, so only a long run tries long kernels on each target.
FOR_LONG_KERNELS = TARGETS if "ANYDEVICE_FUZZ_COUNT" in os.environ else [SUBGROUPS]

# SwiftShader has no f16, so there f32 stands in for it.
ERRORS = r"""async texts => {
    const adapter = await navigator.gpu.requestAdapter();
    const requiredFeatures = ["subgroups", "shader-f16"].filter(name => adapter.features.has(name));
    const device = await adapter.requestDevice({requiredFeatures});
    const found = await Promise.all(texts.map(async code => {
        if (code.includes("enable f16;") && !device.features.has("shader-f16"))
            code = code.replace("enable f16;", "") + "alias f16 = f32;";
        const {messages} = await device.createShaderModule({code}).getCompilationInfo();
        const errors = messages.filter(each => each.type == "error");
        return errors.map(each => `${each.message}: ${code.split("\n")[each.lineNum - 1]}`).join("\n");
    }));
    device.destroy();
    return found;
}"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """`errors(texts)` gives those of each, or an empty string."""
    with browsing(tmp_path_factory.mktemp("empty")) as page:
        yield functools.partial(page.evaluate, ERRORS)


def assert_valid(errors, generators, targets=TARGETS):
    """WGSL itself has no types of 64 bits."""
    narrow = [(info, generate) for info, generate in generators if {"i64", "f64"}.isdisjoint(dict(info.requires))]
    names = {generate(target): info.name for info, generate in narrow for target in targets}
    assert names
    assert [(name, error) for name, error in zip(names.values(), errors([*names]), strict=True) if error] == []


def test_chromium_refuses_a_barrier_that_it_cannot_prove(errors):
    lax = Target(features={NOT_ASKED})
    [error] = errors([compiled(STEERED["a shared item"]).source("k", "wgsl", target=lax)])
    assert "uniform control flow" in error


NEED_NO_PROOF = {
    "a hidden scalar": ["if al.exp(a) ** a > 2:", *TURN],
    "a buffer that is only read": ["for j in range(given[al.block_id()]):", *TURN],
    "a continue for all": ["for j in range(n):", "    if j == 1: continue", *TURN],
    "a branch beside a barrier": [*SHARE, "if s[0] > 1: x[t] = 1", "al.barrier()", "if s[0] > 2: return", "x[t] += 1"],
}
OTHERS = {
    "an endless loop": ["while n > 9: pass", "if n > 8:", "    while True: x[t] += 1", "x[t] = 1"],
    "a break that is not reached": ["while True:", "    if x[t]: continue", "    else: continue", "    break"],
    "the greatest float": ["x[t] = al.i32(min(a, 3.4028234663852886e38) > -3.4028234663852886e38 * a)"],
    "constants out of range": ["x[t] = n // 0 + n % 0 + (n << 40) + (n >> -1) + al.i32(a / 0 + 1e-45) - -(2**31)"],
}


@pytest.mark.parametrize("name", STEERED | NEED_NO_PROOF | OTHERS)
def test_each_kind_is_valid(errors, name):
    assert_valid(errors, of_modules(compiled((STEERED | NEED_NO_PROOF | OTHERS)[name])))


def test_a_block_of_one_thread_may_have_a_barrier_anywhere(errors):
    assert_valid(errors, of_modules(compiled(["if x[t] > 0:", *TURN], block=1)))


@pytest.mark.parametrize("name", NEED_NO_PROOF)
def test_what_wgsl_proves_itself_costs_nothing(name):
    module = compiled(NEED_NO_PROOF[name])
    assert module.source("k", "wgsl") == module.source("k", "wgsl", target=Target(features={NOT_ASKED}))


@pytest.mark.parametrize("part", shipped.PARTS)
def test_the_kernels_that_we_ship_are_valid(errors, monkeypatch, part):
    monkeypatch.delenv("ANYDEVICE_IR", raising=False)  # Their own tests verify each pass.
    assert_valid(errors, shipped.generators(part), FOR_LONG_KERNELS)


def test_the_stored_text_is_valid(errors):
    texts = {path.stem: path.read_text(encoding="utf-8") for path in DATA.glob("generated/wgsl/*")}
    texts = {name: text for name, text in texts.items() if not ("i64" in text or "f64" in text)}
    assert dict(zip(texts, errors([*texts.values()]), strict=True)) == dict.fromkeys(texts, "")


def test_random_kernels_are_valid(errors):
    cases = map(kernels.make_case, range(FIRST, FIRST + 5 * COUNT))
    sources = [case.source for case in cases if case.together or case.seed in SEEDS]
    narrow = [source for source in sources if "i64" not in source and "f64" not in source]
    assert_valid(errors, of_modules(*map(al.compile, [*narrow, *map(make_source, SEEDS)])), FOR_LONG_KERNELS)


def test_random_kernels_of_tiles_are_valid(errors):
    cases = (tiles.make_case(seed, "small") for seed in SEEDS[::2])
    assert_valid(errors, of_modules(*(tiles.compiled(case).module for case in cases)), FOR_LONG_KERNELS)
