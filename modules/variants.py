"""The code of one function on one device. A generated kernel has a variant for each arrangement of its threads."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..devices import DeviceAPI, FunctionInfo
from ..devices.api import Launcher, Triple
from ..devices.hidden import GEOMETRIC
from .generated import Arrangement, Code, Generated
from .geometry import Part, Planner, Request

MAX_FIXED = 16  # Variants that take a parameter for a constant. Later values get the general code.
_LARGE = 2**20


class _Variant(NamedTuple):
    launcher: Launcher
    planner: Planner


class Variants:
    """Each is compiled when a launch first needs it."""

    def __init__(self, info: FunctionInfo, api: DeviceAPI, format: str, source: Generated | Code) -> None:
        self._info, self._api, self._format, self._source = info, api, format, source
        decoded = source.decoded if isinstance(source, Generated) else None
        self._planner = Planner(info, api.attrs, bool(decoded), decoded and decoded.whole_blocks)
        self._arranger = decoded.arranger(format, api.attrs) if decoded else None
        self.is_generated = bool(decoded)
        self._own = sum(param.hidden in GEOMETRIC for param in info.params)
        self._compiled: dict[Arrangement | None, _Variant] = {}
        self._lock = threading.Lock()
        self.sizes = _reader(info, self._arranger.watched) if self._arranger and self._arranger.watched else None

    def prebuild(self) -> None:
        """The variant of a launch that is large in every way."""
        self._variant(
            self._choose((_LARGE, _LARGE, _LARGE), [_LARGE] * len(self._arranger.watched) if self._arranger else ())
        )

    def plan(self, request: Request, sizes: Sequence[int] | None) -> list[Part]:
        if not (size := self._planner.size(request)):
            self.prebuild()
            return []
        _, _, threads, shared = size
        arrangement = self._choose(threads, sizes or ())
        if arrangement and arrangement not in self._compiled and len(self._compiled) > MAX_FIXED:
            arrangement = self._choose(threads, ())
        if arrangement:
            block, (x, y, z) = arrangement.block, (threads[axis] for axis in arrangement.axes)
            size = (-(-x // block[0]), -(-y // block[1]), -(-z // block[2])), block, (x, y, z), shared
        launcher, planner = self._variant(arrangement)
        return planner.parts(launcher, size, self._own)

    def _choose(self, threads: Triple, sizes: Sequence[int]) -> Arrangement | None:
        return self._arranger.choose(threads, sizes) if self._arranger else None

    def _variant(self, arrangement: Arrangement | None) -> _Variant:
        if arrangement not in self._compiled:
            with self._lock:
                if arrangement not in self._compiled:
                    self._compiled[arrangement] = self._compile(arrangement)
        return self._compiled[arrangement]

    def _compile(self, arrangement: Arrangement | None) -> _Variant:
        api, format, source = self._api, self._format, self._source
        if not isinstance(source, Generated):
            return _Variant(api.load(format, source, _for_backend(self._info)), self._planner)
        variant = (arrangement, self._arranger.kernel(arrangement)) if arrangement and self._arranger else None
        info = variant[1].info if variant else self._info
        launcher = api.load_generated(
            format, functools.partial(source.code, format, variant=variant), _for_backend(info)
        )
        return _Variant(launcher, Planner(info, api.attrs, generated=True))


def _for_backend(info: FunctionInfo) -> FunctionInfo:
    """To a backend, a buffer of bfloat16 is one of uint16."""
    params = tuple(replace(param, dtype="uint16") if param.dtype == "bfloat16" else param for param in info.params)
    return info if params == info.params else replace(info, params=params)


def _reader(info: FunctionInfo, watched: Sequence[int]) -> Callable[..., list[int]]:
    """Gives those scalars and extents, of each visible parameter's checked value or its shape."""
    shown = [index for index, param in enumerate(info.params) if not param.hidden]
    params = [(index, info.params[index]) for index in watched]
    places = [(shown.index(param.of), param.axis) if param.hidden else (shown.index(k), None) for k, param in params]

    def sizes(*values: Any) -> list[int]:
        return [values[k] if axis is None else values[k][axis] for k, axis in places]

    return sizes
