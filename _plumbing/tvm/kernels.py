"""TVM's kernels as its own host code launches them."""

import dataclasses
from collections.abc import Callable
from typing import Any


def untyped(module: Any, mend: Callable[[Any], Any] = lambda code: code) -> Any:
    """The same `Module`, taking buffers of any dtype: host code allocates bytes, and checks dtypes itself."""

    def loosen(info: Any) -> Any:
        params = [dataclasses.replace(p, dtype=None) if p.kind == "buffer" else p for p in info.params]
        return dataclasses.replace(info, params=tuple(params))

    smaps = {format: {name: mend(module.source(name, format)) for name in module.fmap} for format in module.formats}
    return type(module)({name: loosen(info) for name, info in module.fmap.items()}, smaps, module.kind)
