"""Finds the compute entry points of WGSL, and what each takes.

Parameters come in the order of group and binding. A uniform of numbers and vectors becomes one scalar for each number;
one with an array or a matrix is a buffer. A lone entry point takes every binding, and one of several those it uses.
"""

import dataclasses
from collections import Counter
from contextlib import suppress

from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...registry import LimitError
from .wgsl_syntax import Declaration, Source
from .wgsl_types import Evaluator, Type, Unset, round_up

MAX_USES = 2**18  # Parameters and workgroup variables, summed over all entry points.

_STAGES = {"compute", "vertex", "fragment"}
_TYPE_FEATURES = {"f64": "f64", "i64": "i64", "u64": "i64"}


def reflect(code: str) -> dict[str, FunctionInfo]:
    """The signature of each `@compute` function."""
    return _Reflection(Source(code)).functions()


class _Reflection:
    def __init__(self, source: Source) -> None:
        self._source, self._evaluator = source, Evaluator(source)
        self._variables = [d for d in source.declarations.values() if d.kind == "var" and d.space != ["private"]]
        if len(self._variables) > MAX_PARAMS:
            raise LimitError(f"WGSL may have up to {MAX_PARAMS:,} bindings and workgroup variables. Split it.")
        # For each name, the variables that it reaches, as bits.
        self._reach = {variable.name: 1 << i for i, variable in enumerate(self._variables)}
        self._params: dict[str, list[Param]] = {}
        self._uses = 0
        tokens = set(source.tokens) - source.declarations.keys()
        self._requires = {
            **{feature: f"the type {name}" for name, feature in _TYPE_FEATURES.items() if name in tokens},
            **{name: f"enable {name};" for name in source.enabled if name in ("f16", "subgroups")},
        }

    def functions(self) -> dict[str, FunctionInfo]:
        entries = [d for d in self._source.declarations.values() if d.kind == "fn" and _STAGES & d.attributes.keys()]
        return {
            entry.name: self._function(entry, len(entries) == 1) for entry in entries if "compute" in entry.attributes
        }

    def _function(self, entry: Declaration, alone: bool) -> FunctionInfo:
        used, bits = [], self._reached(entry)
        while bits:
            used.append(self._variables[(bits & -bits).bit_length() - 1])
            bits &= bits - 1
        bound = [v for v in (self._variables if alone else used) if v.space[:1] in (["storage"], ["uniform"])]
        pairs = [(variable, param) for variable in bound for param in self._params_of(variable)]
        self._uses += len(pairs) + len(used)
        if self._uses > MAX_USES or len(pairs) > MAX_PARAMS:
            raise LimitError(f"{entry.name}: too many parameters ({MAX_PARAMS:,} each, {MAX_USES:,} in all). Split it.")
        pairs.sort(key=lambda pair: pair[1].binding or ())
        names = Counter(param.name for _, param in pairs)
        params = [
            dataclasses.replace(p, name=f"{v.name}_{p.name}") if names[p.name] > 1 and p.name != v.name else p
            for v, p in pairs
        ]
        requires, shared_bytes = dict(self._requires), 0
        for variable in used:
            if variable.space[:1] == ["workgroup"]:
                with suppress(Unset):
                    shared_bytes += round_up(self._type_of(variable).size, 16)
            elif variable.space[:1] not in (["storage"], ["uniform"]):
                # No device has this feature, so the function is refused by name and its neighbours still run.
                requires["bindings other than buffers"] = f"var {variable.name}"
        return FunctionInfo(
            entry.name,
            tuple(params),
            block=self._block(entry),
            shared_bytes=min(shared_bytes, 2**32),
            requires=tuple(requires.items()),
        )

    def _reached(self, entry: Declaration) -> int:
        """Walks the calls without recursion, and each function once for all entry points."""
        declarations, reach = self._source.declarations, self._reach
        stack: list[tuple[Declaration, set[str] | None]] = [(entry, None)]
        while stack:
            function, names = stack.pop()
            if names is not None:
                for name in names:
                    reach[function.name] |= reach.get(name, 0)
            elif function.name not in reach:
                reach[function.name] = 0
                names = self._source.uses(function)
                stack.append((function, names))
                stack += [(declarations[name], None) for name in names if declarations[name].kind == "fn"]
        return reach[entry.name]

    def _block(self, entry: Declaration) -> tuple[int, int, int] | None:
        """None where a size is an `override` without a default: a launch's `block=` then sets it."""
        source = self._source
        if "workgroup_size" not in entry.attributes:
            raise source.error(entry.at, f"{entry.name[:40]} has no @workgroup_size")
        sizes, at = [], source.expect(entry.attributes["workgroup_size"] - 1, "(")
        try:
            while len(sizes) < 3 and not (sizes and source.tokens[at] == ")"):
                size, at = self._evaluator.count(at, least=1)
                sizes.append(size)
                at = at if source.tokens[at] == ")" else source.expect(at, ",")
        except Unset:
            return None
        source.expect(at, ")")
        x, y, z, *_ = *sizes, 1, 1
        return x, y, z

    def _type_of(self, variable: Declaration) -> Type:
        return self._evaluator.type(self._source.expect(variable.at, ":"))[0]

    def _params_of(self, variable: Declaration) -> list[Param]:
        if variable.name not in self._params:
            if not {"group", "binding"} <= variable.attributes.keys():
                raise self._source.error(variable.at, f"{variable.name[:40]} needs @group and @binding")
            try:
                group, binding = (self._evaluator.count(variable.attributes[name])[0] for name in ("group", "binding"))
                self._params[variable.name] = _params(variable, (group, binding), self._type_of(variable))
            except Unset as unset:
                raise self._source.error(variable.at, f"a binding cannot depend on the override {unset}") from None
        return self._params[variable.name]


def _params(variable: Declaration, binding: tuple[int, int], held: Type) -> list[Param]:
    uniform = variable.space[0] == "uniform"
    if not uniform or held.scalars is None:
        writable = "read_write" in variable.space
        return [
            Param(
                variable.name,
                "buffer",
                held.dtype,
                writable=writable,
                min_bytes=held.size,
                binding=binding,
                uniform=uniform,
            )
        ]
    is_struct = held.length == 1 and held.scalars[0][0]
    return [
        Param(
            name if is_struct else f"{variable.name}_{name}" if name else variable.name,
            "scalar",
            dtype,
            min_bytes=held.size,
            binding=binding,
            offset=offset,
            hidden="last_block" if (name, dtype) == ("packGridDimX", "uint32") else None,  # TVM's own.
        )
        for name, offset, dtype in held.scalars
    ]
