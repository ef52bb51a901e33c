"""`anydevice devices`."""

import dataclasses
import inspect
import warnings
from collections.abc import Iterator
from typing import Any

import click

from .. import registry
from . import output

_MAX_INDEX = 64  # A backend that opens at any index must not keep us for ever.


@click.command("devices")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def list_devices(as_json: bool) -> None:
    """List the devices, best first, with their limits; and the plugins, with any that failed to load."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # What they warn of is listed below.
        from .. import devices, lang, modules  # noqa: F401  These register the built-ins, if no entry point has.

        names = dict.fromkeys(devices.available() + registry.backend_names())
        found = [device for name in names for device in _describe(name)]
        plugins = registry.plugins()
    if as_json:
        return output.as_json({"devices": found, "plugins": [dataclasses.asdict(plugin) for plugin in plugins]})
    opened = [device for device in found if device["available"]]
    if opened:
        fields = [field for field in opened[0]["attrs"] if field != "quirks"]  # Too long for a table.
        rows = [[field, *(_shown(field, d["attrs"][field]) for d in opened)] for field in fields]
        output.table(["device", *(device["name"] for device in opened)], rows)
    for device in found:
        if not device["available"]:
            output.line(f"{device['name']} is unavailable: {device['reason']}")
    rows = [[p.name, *map(", ".join, (p.backends, p.loaders, p.generators))] for p in plugins if not p.error]
    output.table(["plugin", "backends", "loaders", "generators"], rows)
    for plugin in plugins:
        if plugin.error:
            output.line(f"The plugin {plugin.name} failed to load: {plugin.error}")


def _describe(backend: str) -> Iterator[dict[str, Any]]:
    """Each device of a backend, or the reason that it has none."""
    from .. import devices

    indexed = "index" in inspect.signature(registry.get_function(f"device_api.{backend}")).parameters
    for index in range(_MAX_INDEX if indexed else 1):
        name = f"{backend}:{index}" if index else backend
        try:
            attrs = devices.get(name).attrs
        except Exception as error:
            if not index:
                reason = str(error) if isinstance(error, registry.Error) else f"{type(error).__name__}: {error}"
                yield {"name": name, "available": False, "reason": reason}
            return
        yield {
            "name": name,
            "available": True,
            "attrs": {k: sorted(v) if isinstance(v, frozenset) else v for k, v in dataclasses.asdict(attrs).items()},
        }


def _shown(field: str, value: Any) -> str:
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    return output.size(value) if field.endswith("_bytes") else str(value)
