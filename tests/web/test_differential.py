"""Random kernels give in each engine what Python gives for their source, and the kernels that we ship compile there.

ANYDEVICE_FUZZ_COUNT and ANYDEVICE_FUZZ_SEED are as in tests/lang/fuzz.
"""

import dataclasses
import os
import random
import re

import numpy as np
import pytest
from helpers import shipped
from helpers.engines import as_text, from_text, started
from helpers.fuzz.kernels import make_case
from helpers.fuzz.reference import Run, differences

from anydevice import lang as al
from anydevice import modules
from anydevice.web import package

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*other blocks' plain stores")]
FIRST = int(os.environ.get("ANYDEVICE_FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ANYDEVICE_FUZZ_COUNT", 10)))

# Each array is a slice between guards. Floats of 16 bits go as their bits, which no conversion may touch.
SCRIPT = """
    const [name, args, threads] = given, wholes = [];
    const values = args.map(([dtype, content, shape, lead]) => {
      if (!shape) return dtype === "int64" ? BigInt(content) : dtype === "bool" ? content === "True" : Number(content);
      const raw = bytes(content), size = shape.reduce((a, b) => a * b), whole = dev.alloc(size + 2 * lead, dtype);
      dev.backend.write(whole, raw);
      wholes.push(whole);
      return whole.slice(lead, lead + size).reshape(shape);
    });
    const error = await failure(async () => { k[name](...values, { threads }); await dev.sync(); });
    return [error ?? null, (await dev.fetch(wholes)).map((content) => text(new Uint8Array(content)))];
"""


def joined(named):
    """One module of kernels by their names."""
    fmap = {name: dataclasses.replace(each.info, name=name, symbol=each.info.entry) for name, each in named.items()}
    return modules.Module(
        fmap, {"ir": {name: each.module.source(each.info.name, "ir") for name, each in named.items()}}
    )


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    package.write(joined({f"seed{k}": al.compile(make_case(k).source)["fuzz"] for k in SEEDS}), folder / "random")
    return folder


@pytest.fixture(scope="module", params=["webgpu", "workers", "system node"])
def engine(request, exports):
    with started(request.param, exports) as engine:
        yield engine


def passed(value, rng):
    if not value.ndim:
        return [value.dtype.name, str(value.item()).replace("inf", "Infinity").replace("nan", "NaN")]
    guard = np.full((lead := rng.randint(1, 70)) * value.itemsize, 1, "uint8").view(value.dtype)
    return [value.dtype.name, as_text(np.concatenate([guard, value.ravel(), guard])), value.shape, lead]


def test_random_kernels_agree_with_python(engine):
    tested = 0
    for seed in SEEDS:
        case = make_case(seed, 0.1)
        if (run := Run(case, engine.name == "webgpu")).unsure and case.together:
            continue
        args = {name: passed(value, random.Random(seed)) for name, (_, value) in case.arguments.items()}
        error, wholes = engine("random", SCRIPT, [f"seed{seed}", list(args.values()), case.threads])
        if error and error.startswith("NotSupported") and engine.name == "webgpu":
            continue
        line = error and int(re.search(r"^BoundsError.*?line (\d+)", error)[1])
        assert run.unsure or (line in run.failed_lines if error else not run.failed_lines), (seed, error)
        arrays = {name: arg for name, arg in args.items() if len(arg) > 2}
        for (name, (dtype, _, shape, lead)), whole in zip(arrays.items(), wholes, strict=True):
            items = from_text(whole, dtype)
            assert {*items[:lead].tobytes(), *items[-lead:].tobytes()} == {1}, (seed, name)
            with np.errstate(all="ignore"):
                count = np.prod(case.threads)
                messages, _ = differences(
                    run, name, items[lead:-lead].reshape(shape), lambda at, n=count: int(at[0] % n)
                )
            assert not messages, (seed, messages[:5])
        tested += 1
    assert tested >= len(SEEDS) // 5


def test_the_kernels_of_the_examples_and_bitnet_compile(engine, exports, monkeypatch):
    """tests/lang/codegen has Chromium compile the WGSL of all that we ship."""
    if engine.name == "webgpu":
        pytest.skip("wasm's builds are what is left to try")
    if not (exports / "shipped").exists():
        monkeypatch.delenv("ANYDEVICE_IR", raising=False)
        found = [module[name] for module in shipped.modules_of("examples", "bitnet") for name in module]
        package.write(joined({f"{each.info.name}{k}": each for k, each in enumerate(found)}), exports / "shipped")
    assert engine("shipped", "return dev.backend.code.filter((code) => !code.obstacle).length") > 20
