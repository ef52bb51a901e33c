"""The kernels of CUDA C++ source and their parameters, read from its declarations. Bodies are the compiler's affair."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ...devices.cuda.images import named
from ...devices.cuda.strays import stray
from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...registry import CompileError, Error, LimitError
from .cuda_macros import preprocess
from .cuda_names import Names
from .cuda_syntax import declarations, outermost, position, spell, split, without_attributes
from .cuda_types import UNKNOWN, Type, layout_of, read_base, read_declarator

MAX_CHARS = 16 * 2**20
_BEFORE_A_NAME = {"extern", "static", "inline", "__global__", "void"}
ADVICE = "Describe the kernel yourself, with fmap={name: FunctionInfo(...)}."


class _Template(NamedTuple):
    scopes: list[str]
    parameters: list[list[str]]  # Those between < and >.
    params: list[str]


def reflect(code: str) -> dict[str, FunctionInfo]:
    """Each `__global__` function that can be read, and each instance of a template that the source spells out.

    One in a namespace goes by its short name where no other has that name, and else by its full one.
    """
    reader = _read(code)
    if reader.unreadable and not (reader.kernels or reader.templates):
        raise _refusal(code, *next(iter(reader.unreadable.values())))
    return by_short_name(reader.kernels)


def others(code: str) -> list[str]:
    """The kernels that `reflect` leaves out: templates, as "name<...>", and those that cannot be read."""
    reader = _read(code)
    return [*(f"{name}<...>" for name in reader.templates), *reader.unreadable]


def instance(code: str, name: str) -> FunctionInfo | None:
    """Of a name such as "scale<float>". For a kernel that cannot be read it raises the reason, and for none, None."""
    reader = _read(code)
    base, bracket, _ = name.partition("<")
    found = named([*reader.templates, *reader.unreadable], base.strip())
    if len(found) > 1:
        raise CompileError(f"{base!r} names several kernels: ask for one of {', '.join(found)}.")
    if not found:
        return None
    if found[0] in reader.unreadable:
        raise _refusal(code, *reader.unreadable[found[0]])
    # The name comes after the source, whose macros it may use.
    tokens = preprocess(f"{code}\n\n@ {' '.join(name.split())}")
    tokens = tokens[len(tokens) - tokens[::-1].index("@") :] if bracket and "@" in tokens else []
    start = position(tokens, "<")
    if position(tokens, ">") != len(tokens) - 1:
        raise CompileError(f"the kernel {found[0]!r} is a template: name an instance, such as '{base}<float>'.")
    symbol = found[0] + spell(tokens[start:], limit=None)
    params = reader.instantiate(found[0], split(tokens[start + 1 : -1]))
    return FunctionInfo(name, tuple(params), symbol=None if symbol == name else symbol)


def variable(code: str, name: str) -> tuple[str, tuple[int, ...]] | None:
    """The dtype and shape of a variable that is made of numbers of one type. 0 is an extent that is not known."""
    variables = _read(code).variables
    found = named(variables, name)
    declared = variables[found[0]] if len(found) == 1 else UNKNOWN
    item = layout_of(declared._replace(extents=(), forced_align=None))
    if item and (lanes := item.lanes()):
        return lanes[0], (*declared.extents, *[lanes[1]] * (lanes[1] > 1))
    return None


def _refusal(code: str, kind: type[Error], message: str) -> Error:
    """A stray character spoils the declaration after it, which may be that of a parameter's type."""
    return kind(f"{message} The cause may be elsewhere: {problem}" if (problem := stray(code)) else message)


@functools.lru_cache(4)
def _read(code: str) -> "_Reader":
    if len(code) > MAX_CHARS:
        raise LimitError(f"reflection reads up to {MAX_CHARS:,} characters of CUDA, not {len(code):,}. {ADVICE}")
    return _Reader(preprocess(code))


def by_short_name(kernels: dict[str, tuple[str, list[Param]]]) -> dict[str, FunctionInfo]:
    """An fmap, from each kernel's full name to its symbol and parameters."""
    short = {full: full[full.partition("<")[0].rfind(":") + 1 :] for full in kernels}
    counts = Counter(short.values())
    fmap = {}
    for full, (symbol, params) in kernels.items():
        name = short[full] if counts[short[full]] == 1 else full
        fmap[name] = FunctionInfo(name, tuple(params), symbol=None if symbol == name else symbol)
    return fmap


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self.kernels: dict[str, tuple[str, list[Param]]] = {}
        self.templates: dict[str, _Template] = {}
        self.unreadable: dict[str, tuple[type[Error], str]] = {}  # The error for whoever asks for one.
        self.variables: dict[str, Type] = {}
        self._names = names = Names(any(token.startswith('"pack') for token in tokens if token[0] == '"'))
        self._c_linkage = [False]  # Of each scope.
        self._defaults: dict[tuple[str, int], list[str]] = {}  # Of templates' parameters.
        self._c_names: set[str] = set()
        for head, ending in declarations(tokens):
            if ending == "{":
                self._open_scope(head)
            elif "__global__" in head and "{" not in head[: head.index("__global__")]:
                self._kernel(without_attributes(head), ending == "body")
            elif ending != "body":
                objects = names.declare([token for token in head if token != '"C"'])
                self.variables |= {names.scopes[-1] + name: declared for declared, name in objects if name}
            if ending == "}" and len(names.scopes) > 1:
                names.scopes.pop()
                self._c_linkage.pop()

    def instantiate(self, kernel: str, arguments: list[list[str]]) -> list[Param]:
        template = self.templates[kernel]
        bound: dict[str, Type] = {}

        def lookup(name: str) -> Type:
            first, _, member = name.partition("::")
            if first in bound:
                return UNKNOWN if member else bound[first]
            return self._names.lookup(name, template.scopes)

        for at, parameter in enumerate(template.parameters):
            equals = position(parameter, "=")
            if given := arguments[at] if at < len(arguments) else []:
                declared = read_declarator(*read_base(given, self._names.lookup))[0]
            else:
                declared = read_declarator(*read_base(self._defaults.get((kernel, at), []), lookup))[0]
            if parameter[:1] in (["typename"], ["class"]) and equals > 1:
                bound[parameter[equals - 1]] = declared
        return _params(kernel, template.params, lookup)

    def _open_scope(self, head: list[str]) -> None:
        self._names.enter(
            [word for word in head if word.isidentifier() and word not in ("namespace", "inline", "extern")]
        )
        self._c_linkage.append(self._c_linkage[-1] if "namespace" in head else head[1] == '"C"')
        if "inline" in head:
            self._names.use(self._names.scopes[-1])

    def _kernel(self, head: list[str], has_body: bool) -> None:
        prefix = self._names.scopes[-1]
        full = prefix + next((word for word in head if word.isidentifier() and word not in _BEFORE_A_NAME), "")
        try:
            name, params = _name_and_params(head)
            full = prefix + name
            if self._c_linkage[-1] or '"C"' in head:
                self._c_names.add(full)
            at = position(head, "template")
            parameters = head[at + 2 : position(head, ">")] if head[at + 1 : at + 2] == ["<"] else []
            for place, parameter in enumerate(split(parameters)):  # A default may be in an earlier declaration.
                if default := parameter[position(parameter, "=") + 1 :]:
                    self._defaults[full, place] = default
            is_instance = at < len(head) and not parameters
            if not ("<" in name if is_instance else has_body):
                return
            if full in self.unreadable or full in (self.templates if parameters else self.kernels):
                raise CompileError(
                    f"several kernels are called {full!r}. Rename them, or describe one with fmap=, giving its "
                    "mangled name as the FunctionInfo's symbol."
                )
            if parameters:
                self.templates[full] = _Template(list(self._names.scopes), split(parameters), params)
            else:
                self.kernels[full] = name if full in self._c_names else full, _params(full, params, self._names.lookup)
        except (CompileError, LimitError) as error:
            self.kernels.pop(full, None)
            self.templates.pop(full, None)
            self.unreadable[full] = type(error), str(error)


def _params(kernel: str, tokens: list[str], lookup: Callable[[str], Type]) -> list[Param]:
    parts = [] if tokens in ([], ["void"]) else split(tokens)
    if len(parts) > MAX_PARAMS:
        raise LimitError(f"the kernel {kernel!r} has {len(parts):,} parameters; there may be {MAX_PARAMS:,}.")
    params = []
    for index, part in enumerate(parts):
        declared, name = read_declarator(*read_base(part, lookup))
        name = name or f"arg{index}"
        pointers = declared.pointers + bool(declared.extents)  # An array is passed as a pointer.
        if pointers > 1:
            params.append(Param(name, "buffer", align=8))
        elif pointers:
            dtype = None if declared.is_char else declared.dtype
            params.append(Param(name, "buffer", dtype, writable=not declared.const, align=declared.align))
        elif declared.is_number:
            params.append(Param(name, "scalar", declared.dtype))
        elif layout := layout_of(declared):
            params.append(Param(name, "scalar", "uint8", min_bytes=layout.size, fields=layout.fields))
        else:
            raise CompileError(
                f"cannot tell how to pass `{spell(part)}` to the kernel {kernel!r}: a parameter must be a pointer, a "
                f"number, a vector or a plain struct, from this source or a header that was found. {ADVICE}"
            )
    return params


def _name_and_params(head: list[str]) -> tuple[str, list[str]]:
    """Read from the end, since a header's macros, which are not known here, may stand before the name."""
    outer = list(outermost(head))
    # One letter for each token outside brackets, last first: `void ns::scale<float>(...)` gives `)(><n:nv`.
    letters = {"::": ":", "void": "v", "__global__": "v"}
    shape = "".join(letters.get(token, "n" if token.isidentifier() else token[0]) for _, token in reversed(outer))
    match = re.match(r"\)\((?:><)?n(?::n)*+", shape)
    if not match:
        raise CompileError(f"cannot read the declaration `{spell(head)}`. {ADVICE}")
    start, bracket = outer[-match.end()][0], outer[-2][0]
    return spell(head[start:bracket], limit=None), head[bracket + 1 : -1]
