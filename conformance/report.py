"""A pytest plugin that names the rule behind each failure, prints the table of features and writes the JSON report.

PYTEST_DONT_REWRITE, as conftest.py may import this before pytest takes it as a plugin, and pytest would then warn.
"""

import faulthandler
import itertools
import json
import os
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .. import __version__
from ..devices import DeviceAPI
from .rules import RULES

MARK = "anydevice_rule"
FEATURES = pytest.StashKey[dict[str, list[str]]]()  # What each device that opened declares.
NAMES_DEVICES = pytest.StashKey[bool]()  # Whether a --device on the command line is for the kit.
_SOURCE_HEADING = "The code that the backend was given:"
_WITH_DEFAULTS = ("streams", "graphs", "pinned")
_WITHOUT_DEFAULTS = ("host_view", "wrap", "dlpack", "f16", "f64", "i64")
_TOPICS = [*dict.fromkeys([*(rule.topic for rule in RULES.values()), *_WITHOUT_DEFAULTS])]


def describe(item: pytest.Item) -> dict[str, Any] | None:
    """The device, rule and topic of one of the kit's tests, or None for a stranger's test."""
    mark = item.get_closest_marker(MARK)
    if mark is None or not isinstance(item, pytest.Function):
        return None
    device, rule = str(item.callspec.params["backend"]), RULES[mark.args[0]]
    needs = item.get_closest_marker("anydevice_needs")
    return {
        "device": device,
        "rule": rule.name,
        "topic": needs.args[0] if needs else rule.topic,
        "test": item.name,
        "declares": item.config.stash[FEATURES].get(device),
    }


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARK}(name): the rule of anydevice's contract that a test checks")
    config.addinivalue_line("markers", "anydevice_needs(feature): skipped where the backend does not declare it")
    config.stash[FEATURES] = {}
    config.pluginmanager.register(_Report(config))


class _Report:
    def __init__(self, config: pytest.Config) -> None:
        is_worker = hasattr(config, "workerinput")  # Under xdist, only the controller sees all results.
        path = config.getoption("--anydevice-json", None)
        self.path = Path(path).absolute() if path and not is_worker else None
        self.timeout = config.getoption("--anydevice-timeout", None)
        self.results: dict[str, dict[str, Any]] = {}
        self.running = None
        self.stderr = os.dup(2)  # Descriptor 2 is captured while a test runs.
        config.add_cleanup(lambda: os.close(self.stderr))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        about = describe(item)
        if about is None:
            return (yield)
        item.user_properties += [("device", about["device"]), ("rule", about["rule"])]
        if self.path and self.running != (about["device"], about["rule"]):
            # A backend can crash or hang the process. The report on disk then already says under which rule.
            self.running = (about["device"], about["rule"])
            self.write(about | {"test": None, "outcome": "failed", "message": "the process crashed or hung"})
        if not self.timeout:
            return (yield)
        faulthandler.dump_traceback_later(self.timeout, exit=True, file=self.stderr)
        try:
            return (yield)
        finally:
            faulthandler.cancel_dump_traceback_later()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        about = describe(item)
        if about and (call.when == "call" or not report.passed):
            message = call.excinfo and (str(call.excinfo.value) if report.skipped else call.excinfo.exconly())
            if report.failed and call.excinfo and (source := _source_behind(call.excinfo.value)):
                message = f"{message}\n{_SOURCE_HEADING}\n{source}"
            report.anydevice = about | {"outcome": report.outcome, "message": message}
            broken = f"{about['device']} breaks the rule {about['rule']}: {RULES[about['rule']].text}"
            if report.failed and getattr(report.longrepr, "reprcrash", None):
                report.longrepr.reprcrash.message = f"{broken}\n{report.longrepr.reprcrash.message}"
                report.longrepr.addsection("broken rule", broken)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = getattr(report, "anydevice", None)
        if result and self.results.get(report.nodeid, {}).get("outcome") != "failed":
            self.results[report.nodeid] = result

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.path:
            self.write(finished=exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        devices = _by_device(list(self.results.values()))
        if devices:
            terminalreporter.section("anydevice conformance")
            for line in _uncompiled(devices) + _table(devices) + _verdicts(devices):
                terminalreporter.write_line(line)

    def write(self, *unfinished: dict[str, Any], finished: bool = False) -> None:
        assert self.path
        devices = _by_device([*self.results.values(), *unfinished])
        report = {"anydevice": __version__, "finished": finished, "devices": devices}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(report, indent=None if unfinished else 1) + "\n", encoding="utf-8")


def _source_behind(error: BaseException) -> str:
    """The code of the backend's `load` that raised `error`, with the line numbers to which its log refers."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        match [frame.f_code.co_name, *map(frame.f_locals.get, frame.f_code.co_varnames[:3])]:
            case ["load", DeviceAPI(), _, str() | bytes() as code]:
                text = code if isinstance(code, str) else code.decode(errors="replace")
                lines = [f"({len(code):,} bytes, not text)"] if "\0" in text else text.splitlines()
                return "\n".join(f"{number:4} | {line}" for number, line in enumerate(lines, 1))
    return ""


def _by_device(results: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    names = dict.fromkeys(result["device"] for result in results)
    return {name: _summary([result for result in results if result["device"] == name]) for name in names}


def _summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    declares = results[0]["declares"]
    topics, rules = _outcomes(results, "topic"), _outcomes(results, "rule")
    order = list(RULES)

    def listed(outcome: str) -> list[dict[str, Any]]:
        found = sorted((r for r in results if r["outcome"] == outcome), key=lambda r: order.index(r["rule"]))
        return [{key: result[key] for key in ("rule", "test", "message")} for result in found]

    failures = [failure | {"text": RULES[failure["rule"]].text} for failure in listed("failed")]
    return {
        "status": "failed" if failures else "unavailable" if declares is None else "passed",
        "declares": declares or [],
        "features": {topic: _cell(topic, topics[topic], declares) for topic in _TOPICS if topic in topics},
        "rules": {rule: rules[rule] for rule in RULES if rule in rules},
        "passed": sum(result["outcome"] == "passed" for result in results),
        "failures": failures,
        "skips": listed("skipped"),
    }


def _outcomes(results: list[dict[str, Any]], key: str) -> dict[str, str]:
    ranked = sorted(results, key=lambda result: ("skipped", "passed", "failed").index(result["outcome"]))
    return {result[key]: result["outcome"] for result in ranked}


def _cell(topic: str, outcome: str, declares: list[str] | None) -> str:
    if outcome == "failed":
        return "FAILED"
    if declares is None:
        return "unavailable"
    if outcome == "skipped" or (topic in _WITHOUT_DEFAULTS and topic not in declares):
        return "not declared"
    return "passed (default)" if topic in _WITH_DEFAULTS and topic not in declares else "passed"


def _uncompiled(devices: dict[str, dict[str, Any]]) -> list[str]:
    """For each rule, the first code that did not compile, with the compiler's whole log."""
    firsts: dict[tuple[str, str], str] = {}
    for name, device in devices.items():
        for failure in device["failures"]:
            if _SOURCE_HEADING in failure["message"]:
                firsts.setdefault((name, failure["rule"]), f"On {name}, {failure['message']}\n")
    return list(dict.fromkeys(firsts.values()))


def _table(devices: dict[str, dict[str, Any]]) -> list[str]:
    topics = [topic for topic in _TOPICS if any(topic in device["features"] for device in devices.values())]
    columns = [["feature", *topics]]
    columns += [[name, *(device["features"].get(topic, "-") for topic in topics)] for name, device in devices.items()]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["   ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _verdicts(devices: dict[str, dict[str, Any]]) -> list[str]:
    lines = [""]
    for name, device in devices.items():
        reasons = dict.fromkeys(skip["message"] for skip in device["skips"])
        if device["status"] == "unavailable":
            lines.append(f"{name} is unavailable: {' '.join(reasons)}")
        elif device["status"] == "passed":
            lines.append(f"{name} passed: {device['passed']} tests run, {len(device['skips'])} skipped.")
            lines += [f"  skipped where {reason}" for reason in reasons]
        else:
            lines.append(f"{name} breaks these rules. Mend the first one first, as the others may follow from it:")
            for rule, (first, *_) in itertools.groupby(device["failures"], lambda failure: failure["rule"]):
                lines.append(f"  {rule}: {first['text']}")
                message = first["message"].partition(_SOURCE_HEADING)[0]
                lines.append(f"      {first['test']}: {' '.join(message.split())[:300]}")
    return lines
