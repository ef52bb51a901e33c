"""Which instructions to compile for. It goes by features, as a virtual machine may misname its processor."""

from collections.abc import Collection
from typing import NamedTuple

from ...registry import ArgumentError, DeviceUnavailable

# Characters of IR. Past each, it is optimised less, as the time of LLVM's passes grows faster than the code's length.
LONG = (400_000, 1_500_000)


class Processor(NamedTuple):
    level: str
    vector_bits: int
    features: frozenset[str]  # As the generator knows them.
    model: str  # These two are as LLVM knows them.
    extensions: str


class _Level(NamedTuple):
    vector_bits: int
    model: str
    needs: str  # LLVM's features, besides those of the level before.
    extensions: dict[str, str]  # Those that are used where they exist, with the generator's name if it has one.


_X86 = {
    "sse4": _Level(128, "x86-64-v2", "ssse3 sse4.1 sse4.2 popcnt", {}),
    "avx2": _Level(256, "x86-64-v3", "avx avx2 bmi bmi2 f16c fma lzcnt movbe", {"avxvnni": "vnni"}),
    "avx512": _Level(
        512,
        "x86-64-v4",
        "avx512f avx512bw avx512cd avx512dq avx512vl",
        {"avx512vnni": "vnni", "avx512vbmi": "", "avx512vpopcntdq": ""},
    ),
}
_ARM = {"neon": _Level(128, "generic", "", {"dotprod": "dotprod", "lse": ""})}
_BY_ARCHITECTURE = {"x86_64": _X86, "aarch64": _ARM, "arm64": _ARM}


def choose(triple: str, present: Collection[str], level: str | None = None) -> Processor:
    """The best that a machine with the `present` features of LLVM runs, or `level` of that."""
    levels, usable = _BY_ARCHITECTURE.get(triple.partition("-")[0], {}), []
    for name, each in levels.items():
        if not all(feature in present for feature in each.needs.split()):
            break
        usable.append(name)
    if not usable:
        raise DeviceUnavailable(f"cpu needs x86-64 with SSE4.2, or 64-bit Arm, and this is {triple}. Use wasm.")
    if level is not None and not (isinstance(level, str) and level in _X86 | _ARM):
        raise ArgumentError(f"level is one of {', '.join([*_X86, *_ARM])}, not {level!r:.100}.")
    if level is not None and level not in usable:
        raise DeviceUnavailable(f"this processor does not have {level}. Choose among: {', '.join(usable)}.")
    level = level or usable[-1]
    chosen = levels[level]
    extensions = {feature: name for feature, name in chosen.extensions.items() if feature in present}
    features = frozenset([*usable[: usable.index(level) + 1], *filter(None, extensions.values())])
    return Processor(level, chosen.vector_bits, features, chosen.model, ",".join(f"+{each}" for each in extensions))
