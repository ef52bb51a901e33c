"""Weights, matched to the names that a model records."""

import itertools
import re
from collections.abc import Collection, Sequence
from typing import Any

from .._plumbing.tvm.weights import Source, Weights
from ..devices import Buffer, Device
from ..registry import ArgumentError, Error, NotFound
from .copies import is_ready
from .values import Tensor

PACKED = "packed_params"  # The one parameter that takes all weights, as a tuple.

_FROM_TORCH = re.compile(r"^[pbc]_")  # torch.export marks parameters, buffers and constants so.


def upload(weights: Weights, params: Collection[str], packed: Sequence[str], device: Device) -> dict[str, Any]:
    """The VM's value for each of `params` that has a weight. `packed` has the names within PACKED, if known."""
    source = Source(weights)
    keys = _matched([*params, *packed], [name for name in source.names if isinstance(name, str)])
    missing = [name for name in packed if name not in keys]
    if not keys or 0 < len(missing) < len(packed):
        names = ", ".join(missing or params)
        hint = f" It does not record those within {PACKED}: bind {{{PACKED!r}: [...]}}." * (
            PACKED in params and not packed
        )
        given = ", ".join(map(str, itertools.islice(source.names, 3)))
        raise NotFound(f"the weights, such as {given:.200}, lack the model's parameters: {names:.500}.{hint}")
    values = {key: _kept(key, value, device) for key, value in source.read(dict.fromkeys(keys.values()))}
    bound = {name: values[key] for name, key in keys.items()}
    return bound | ({PACKED: [bound[name] for name in packed]} if packed and not missing else {})


def _matched(params: list[str], names: list[str]) -> dict[str, str]:
    """TVM's front ends make identifiers of names such as `layers.0.Norm.weight`."""
    exact, loose = set(names), dict[str, list[str]]()
    for name in names:
        loose.setdefault(_identifier(name), []).append(name)
    keys = {}
    for param in params:
        found = (
            [param] if param in exact else loose.get(_identifier(param)) or loose.get(_FROM_TORCH.sub("", param), [])
        )
        if len(found) > 1:
            raise ArgumentError(f"the weights {found[0]!r} and {found[1]!r} both fit {param}: give one that very name.")
        keys |= dict.fromkeys([param], found[0]) if found else {}
    return keys


def _identifier(name: str) -> str:
    return re.sub("[^a-z0-9]", "_", name.lower())


def _kept(name: str, value: Any, device: Device) -> Any:
    if isinstance(value, list | tuple):
        return [_kept(f"{name}[{k}]", item, device) for k, item in enumerate(value)]
    try:
        is_shared = isinstance(value, Buffer) and value.device is device and is_ready(value)
        return Tensor.of(value if is_shared else device.upload(value), f"the weight {name!r}", kept=True)
    except Error as error:
        error.add_note(f"This is the weight {name!r}.")
        raise
