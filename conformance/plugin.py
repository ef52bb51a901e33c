"""The kit's pytest options. Every pytest run on the machine loads this, so it does nothing unless the kit is named.

That run may be of an old pytest and pluggy, so what it reaches uses nothing newer than pytest 6.
"""

from __future__ import annotations

from pathlib import Path

import pytest

REPORTER = "anydevice.conformance.report"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("anydevice", "anydevice's conformance kit (--pyargs anydevice.conformance --device NAME)")
    group.addoption("--anydevice-json", metavar="FILE", help="write the kit's report there")
    group.addoption(
        "--anydevice-timeout", metavar="SECONDS", type=float, help="end the process if one of the kit's tests hangs"
    )


@pytest.hookimpl(trylast=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    # Many projects have a --device of their own, and a second one stops pytest. So ours is added only in a run of
    # the kit, after the conftest files have had their turn; where one of them took the name, we read its value.
    args = list(map(str, args))  # pytest.main also takes paths.
    if any(map(_is_kit, args)):
        if not hasattr(pytest, "StashKey"):
            raise pytest.UsageError("anydevice's kit needs a newer pytest: pip install 'pytest>=8'.")
        from .report import NAMES_DEVICES

        early_config.pluginmanager.import_plugin(REPORTER)
        early_config.stash[NAMES_DEVICES] = _has_device(args)
        if _has_device(parser.parse_known_and_unknown_args(args)[1]):
            parser.getgroup("anydevice").addoption("--device", action="append", dest="anydevice_devices")


def named_devices(config: pytest.Config) -> list[str]:
    """The devices given by --device, which may be repeated or hold commas."""
    from .report import NAMES_DEVICES

    given = config.getoption("--device") if config.stash.get(NAMES_DEVICES, False) else []
    return ",".join([given] if isinstance(given, str) else given).split(",") if given else []


def _has_device(args: list[str]) -> bool:
    return any(arg.partition("=")[0] == "--device" for arg in args)


def _is_kit(arg: str) -> bool:
    if arg.startswith("anydevice.conformance"):
        return True
    try:
        return Path(arg.partition("::")[0]).resolve().is_relative_to(Path(__file__).resolve().parent)
    except (OSError, RuntimeError, ValueError):  # Not a path.
        return False
