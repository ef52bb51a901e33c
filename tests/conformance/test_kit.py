"""The conformance kit's own tests: it passes a sound backend, catches each planted fault, and reports truly."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from helpers import TESTS
from helpers.kit_backends import FAULTS, KERNEL_FAULTS

from anydevice.conformance.rules import CONTRACT, RULES

pytestmark = pytest.mark.slow

KIT = ["--pyargs", "anydevice.conformance", "-p", "helpers.kit_backends", "-p", "no:cacheprovider", "-q"]
KIT += ["--assert=plain"]  # Rewriting every installed plugin is much of a short run.
QUICK = ["-k", "test_opens"]

# Many runs to a process, as much of a short one is the start of Python and pytest. The tests of memory are the longest,
# and cannot meet a fault in a method of kernels, events or graphs.
EACH_FAULT = """
import os, pytest, sys
from helpers.kit_backends import FAULTS, KERNEL_FAULTS
later = {"load", "arrange", "arguments", "wait_event", "elapsed", "build_graph"}
for name in [*FAULTS, *KERNEL_FAULTS][int(os.environ["HALF"]) :: 2]:
    if name in KERNEL_FAULTS:
        only = ["-k", "test_kernel_"]
    else:
        only = ["-k", "not test_api_memory"] if later & set(vars(FAULTS[name][0])) else []
    print("status", name, int(pytest.main([*sys.argv[1:], *only, "--device", name, f"--anydevice-json={name}.json"])))
"""


def python(folder, *args, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "ANYDEVICE_REQUIRE"}
    environment = inherited | {"PYTHONPATH": os.pathsep.join([str(TESTS), *sys.path])} | environment
    return subprocess.run([sys.executable, *args], cwd=folder, env=environment, capture_output=True, text=True)


def kit(folder, *args, **environment):
    """A run of the kit, and its report by device."""
    run = python(folder, "-m", "pytest", *KIT, "--anydevice-json=report.json", *args, **environment)
    assert (folder / "report.json").exists(), run.stdout + run.stderr
    return run, json.loads((folder / "report.json").read_text())["devices"]


@pytest.fixture(scope="module")
def faulty_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    arguments = ["-c", EACH_FAULT, *KIT, "-x", "--tb=line", "-p", "no:unraisableexception"]
    with ThreadPoolExecutor(2) as threads:
        return folder, "".join(threads.map(lambda half: python(folder, *arguments, HALF=half).stdout, "01"))


@pytest.mark.parametrize("name", [*FAULTS, *KERNEL_FAULTS])
def test_a_planted_fault_breaks_its_own_rule_first(faulty_runs, name):
    (folder, printed), (_, rule) = faulty_runs, (FAULTS | KERNEL_FAULTS)[name]
    [failure] = json.loads((folder / f"{name}.json").read_text())["devices"][name]["failures"]
    assert failure["rule"] == rule, failure
    assert not failure["message"].startswith(("AttributeError", "NameError", "TypeError")), "the plant is at fault"
    assert f"status {name} 1" in printed
    assert f"{name} breaks the rule {rule}: {RULES[rule].text}" in printed


def test_a_sound_backend_that_defers_all_work_passes(tmp_path):
    run, devices = kit(tmp_path, "--device", "lazy", "--junitxml=junit.xml")
    lazy = devices["lazy"]
    assert (run.returncode, lazy["status"]) == (0, "passed"), run.stdout
    assert list(lazy["rules"]) == list(RULES), "each rule has a test"
    unchecked = [rule for rules in CONTRACT.values() for rule in rules if lazy["rules"][rule] != "passed"]
    assert unchecked == ["limits", "addresses"], "it has no generator, and its handles are no addresses"
    assert all("declare" in skip["message"] for skip in lazy["skips"])
    for row in ("streams +passed", r"graphs +passed \(default\)", "kernels +not declared", "f64 +not declared"):
        assert re.search(f"^{row}$", run.stdout, re.MULTILINE)
    cases = list(ElementTree.parse(tmp_path / "junit.xml").iter("testcase"))
    assert len(cases) == lazy["passed"] + len(lazy["skips"])
    assert {case.find("properties/property[@name='rule']").get("value") for case in cases} == set(RULES)


def test_one_device_can_fail_beside_one_that_passes(tmp_path):
    options = ["--device=lazy,fills-whole-words", "-k", "test_fill", "--junitxml=junit.xml", "--assert=rewrite"]
    run, devices = kit(tmp_path, *options)
    assert run.returncode == 1
    assert re.search("^memory +passed +FAILED$", run.stdout, re.MULTILINE)
    assert [device["status"] for device in devices.values()] == ["passed", "failed"]
    [failure] = ElementTree.parse(tmp_path / "junit.xml").iter("failure")
    assert RULES["fill"].text in failure.get("message")


@pytest.mark.parametrize(
    ("options", "required", "statuses"),
    [
        ([], "", {"absent": "unavailable"}),
        ([], "wasm,absent", {"absent": "failed"}),
        (["--device", "absent", "--device=unheard-of"], "", {"absent": "failed", "unheard-of": "failed"}),
    ],
)
def test_an_absent_device_is_never_a_pass(tmp_path, options, required, statuses):
    run, devices = kit(tmp_path, "-k", "absent or unheard", *options, ANYDEVICE_REQUIRE=required)
    assert {name: device["status"] for name, device in devices.items()} == statuses
    assert run.returncode == ("failed" in statuses.values())
    assert "Plug it in" in run.stdout
    assert len(devices["absent"]["skips"] + devices["absent"]["failures"]) == 1


def test_a_project_keeps_its_own_device_option_and_fixtures(tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser): parser.addoption('--device', default='cpu')")
    (tmp_path / "test_own.py").write_text(
        "import pytest, sys\n"
        "def test_own(request):\n"
        "    assert request.config.option.device == 'lazy'\n"
        "    with pytest.raises(pytest.FixtureLookupError): request.getfixturevalue('dev')\n"
        "    assert 'anydevice.devices' not in sys.modules\n"
    )
    own = python(tmp_path, "-m", "pytest", "--device", "lazy")
    assert own.returncode == 0 and "conformance" not in own.stdout, own.stdout + own.stderr
    run, devices = kit(tmp_path, "--device", "lazy", *QUICK)
    assert (run.returncode, list(devices)) == (0, ["lazy"])


def test_the_manual_states_each_rule_in_the_kits_words():
    page = (TESTS.parent / "docs" / "plugins.md").read_text(encoding="utf-8")
    stated = re.findall(r"^\| `([\w-]+)` \| ([^|]+) \|$", page, re.MULTILINE)
    assert stated == [(rule.name, rule.text) for rule in RULES.values()]


MISSPELT = """
from anydevice import registry
from helpers.kit_backends import miscompiled

Backend, generate = miscompiled("misspelt", lambda node: node)

@registry.hookimpl
def anydevice_backends(): return {"misspelt": Backend}

@registry.hookimpl
def anydevice_generators(): return {"misspelt": lambda kernel: generate(kernel).replace("(func", f"({'x' * 400}", 1)}

registry.register(__import__(__name__))
"""


def test_code_that_does_not_compile_is_shown_with_the_whole_log(tmp_path):
    (tmp_path / "misspelt.py").write_text(MISSPELT)
    run, devices = kit(tmp_path, "-p", "misspelt", "--device=misspelt", "-k", "test_api_launch", "--tb=no", "-rN")
    message = devices["misspelt"]["failures"][0]["message"]
    log, source = message.split("The code that the backend was given:\n")
    assert "CompileError" in log and source.startswith("   1 | (module") and "x" * 400 in source
    assert run.stdout.count(message) == 1


def test_the_plugin_is_harmless_to_pytest_6_and_to_paths_as_arguments(tmp_path):
    (tmp_path / "test_own.py").write_text("def test_own(): pass")
    without_newer_names = "del pytest.StashKey, pytest.Config, pytest.Parser; import anydevice.conformance.plugin"
    assert python(tmp_path, "-c", f"import pytest; {without_newer_names}").stderr == ""
    run = python(tmp_path, "-c", "import pathlib, pytest; pytest.main([pathlib.Path('test_own.py')])")
    assert "1 passed" in run.stdout, run.stdout + run.stderr
