"""The kernels of CUDA C++ source and their parameters, read from its declarations. Bodies are the compiler's affair."""

import re
from collections import Counter
from typing import NamedTuple

from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...registry import CompileError, LimitError
from .cuda_macros import MAX_DEPTH, preprocess
from .cuda_types import BUILTINS, UNKNOWN, Type, outermost, read_base, read_declarator, split

MAX_CHARS = 16 * 2**20
ADVICE = "Describe the kernel yourself, with fmap={name: FunctionInfo(...)}."
# Words whose brackets are not a function's parameters.
_ATTRIBUTES = {"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__block_size__", "__attribute__"}
_ATTRIBUTES |= {"__align__", "alignas", "__declspec", "noexcept", "_Pragma"}


class _Scope(NamedTuple):
    prefix: str  # Such as "outer::inner::".
    c_linkage: bool


def reflect(code: str) -> dict[str, FunctionInfo]:
    """Each `__global__` function that the source defines, and each instance of a template that it spells out.

    One in a namespace goes by its short name where no other has that name, and else by its full one.
    """
    if len(code) > MAX_CHARS:
        raise LimitError(f"reflection reads up to {MAX_CHARS:,} characters of CUDA, not {len(code):,}. {ADVICE}")
    reader = _Reader()
    reader.read(preprocess(code))
    if reader.templates and not reader.kernels:
        name = reader.templates[0]
        raise CompileError(
            f"the kernel {name!r} is a template. Spell out an instance (`template __global__ void {name}<float>(...);`)"
            f", or describe one with fmap={{name: FunctionInfo(name, params, symbol='{name}<float>')}}."
        )
    return by_short_name(reader.kernels)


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
    def __init__(self) -> None:
        self.kernels: dict[str, tuple[str, list[Param]]] = {}
        self.templates: list[str] = []
        self._scopes = [_Scope("", False)]
        self._types: dict[str, Type] = {}
        self._used: dict[str, None] = {}  # The prefixes of `using namespace`.
        self._c_names: set[str] = set()

    def read(self, tokens: list[str]) -> None:
        head: list[str] = []
        braces = brackets = 0
        for token in tokens:
            if braces:
                braces += (token == "{") - (token == "}")
            elif token == "{":
                if brackets or "typedef" in head[:2]:  # The declaration goes on after the braces.
                    head += ["{", "}"]
                    braces = 1
                else:
                    braces, head = 0 if self._open_scope(head) else 1, []
            elif token in (";", "}"):
                self._declare(head, has_body=False)
                head, brackets = [], 0
                if token == "}" and len(self._scopes) > 1:
                    self._scopes.pop()
            else:
                brackets += (token == "(") - (token == ")")
                head.append(token)
        if braces or "__global__" in head:
            raise CompileError("this CUDA source ends inside a declaration or a body: a bracket is never closed.")

    def _open_scope(self, head: list[str]) -> bool:
        """Take the declaration before a brace, and tell whether more declarations are inside."""
        outer = self._scopes[-1]
        if "namespace" in head[:2]:
            names = [word for word in head if word.isidentifier() and word not in ("namespace", "inline")]
            self._scopes.append(outer._replace(prefix=outer.prefix + "".join(f"{name}::" for name in names)))
            if "inline" in head:
                self._use(self._scopes[-1].prefix)
        elif len(head) == 2 and head[0] == "extern":
            self._scopes.append(outer._replace(c_linkage=head[1] == '"C"'))
        else:
            self._declare(head, has_body=True)
            return False
        if len(self._scopes) > MAX_DEPTH or len(self._scopes[-1].prefix) > 1024:
            raise LimitError(f"this CUDA source nests namespaces over {MAX_DEPTH} deep or 1,024 long. {ADVICE}")
        return True

    def _use(self, prefix: str) -> None:
        if len(self._used) < MAX_DEPTH:  # Each is searched for each type.
            self._used[prefix] = None

    def _declare(self, head: list[str], has_body: bool) -> None:
        head = _without_attributes(head)
        if "__global__" in head:
            self._kernel(head, has_body)
        elif head[:1] == ["typedef"]:
            base, rest = read_base(head[1:], self._lookup)
            for declarator in split(rest):
                self._name_type(*self._alias(base, declarator))
        elif head[:2] == ["using", "namespace"]:
            self._use("".join(head[2:]).removeprefix("::") + "::")
        elif head[:1] == ["using"] and head[2:3] == ["="]:
            self._name_type(self._alias(*read_base(head[3:], self._lookup))[0], head[1])
        elif head[:1] == ["using"] and "::" in head:
            self._name_type(self._lookup("".join(head[1:])), head[-1])
        elif head[:1] == ["enum"]:
            name, *rest = [word for word in head[1:] if word not in ("class", "struct")] or [""]
            self._name_type(read_base(rest[1:] or ["int"], self._lookup)[0], name)
        elif head[:1] in (["struct"], ["class"], ["union"]) and len(head) > 1:
            self._name_type(UNKNOWN, head[1])

    def _alias(self, base: Type, declarator: list[str]) -> tuple[Type, str | None]:
        declared, name = read_declarator(base, declarator)
        if "[" in declarator:  # Unlike a parameter, this array stays one: a pointer to it points to its numbers.
            declared = UNKNOWN if declared.pointers > 1 else base._replace(is_number=False)
        return declared, name

    def _name_type(self, declared: Type, name: str | None) -> None:
        if name:
            self._types[self._scopes[-1].prefix + name] = declared

    def _lookup(self, name: str) -> Type:
        prefixes = [""] if name.startswith("::") else [*(scope.prefix for scope in self._scopes[::-1]), *self._used]
        name = name.removeprefix("::")
        own = next((self._types[prefix + name] for prefix in prefixes if prefix + name in self._types), None)
        return own or BUILTINS.get(name.removeprefix("cuda::").removeprefix("std::"), UNKNOWN)

    def _kernel(self, head: list[str], has_body: bool) -> None:
        name, params = _name_and_params(head)
        scope = self._scopes[-1]
        full = scope.prefix + name
        if scope.c_linkage or '"C"' in head:
            self._c_names.add(full)
        is_template = "template" in head[: head.index("__global__")]
        if is_template and "<" not in name:
            self.templates.append(name)
        elif has_body or is_template:
            if full in self.kernels:
                raise CompileError(
                    f"several kernels are called {full!r}. Rename them, or describe one with fmap=, giving its "
                    "mangled name as the FunctionInfo's symbol."
                )
            self.kernels[full] = (name if full in self._c_names else full), self._params(full, params)

    def _params(self, kernel: str, tokens: list[str]) -> list[Param]:
        parts = [] if tokens in ([], ["void"]) else split(tokens)
        if len(parts) > MAX_PARAMS:
            raise LimitError(f"the kernel {kernel!r} has {len(parts):,} parameters; there may be {MAX_PARAMS:,}.")
        params = []
        for index, part in enumerate(parts):
            declared, name = read_declarator(*read_base(part, self._lookup))
            name = name or f"arg{index}"
            if declared.pointers > 1:
                params.append(Param(name, "buffer", align=8))
            elif declared.pointers:
                dtype = None if declared.is_char else declared.dtype
                params.append(Param(name, "buffer", dtype, writable=not declared.const, align=declared.align))
            elif declared.is_number:
                params.append(Param(name, "scalar", declared.dtype))
            else:
                raise CompileError(
                    f"cannot tell how to pass `{_text(part)}` to the kernel {kernel!r}: a parameter must be a pointer "
                    f"or a number. {ADVICE} A struct or vector of up to 8 bytes can go as an integer of its size."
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
        raise CompileError(f"cannot read the declaration `{_text(head)}`. {ADVICE}")
    start, bracket = outer[-match.end()][0], outer[-2][0]
    return _text(head[start:bracket], limit=None), head[bracket + 1 : -1]


def _without_attributes(tokens: list[str]) -> list[str]:
    kept: list[str] = []
    depth = 0
    for token, after in zip(tokens, [*tokens[1:], ""], strict=False):
        if depth or (token, after) == ("[", "[") or (token == "(" and kept[-1:] and kept[-1] in _ATTRIBUTES):
            if not depth and token == "(":
                kept.pop()
            depth += (token in ("(", "[")) - (token in (")", "]"))
        else:
            kept.append(token)
    return kept[:-1] if kept[-1:] == ["noexcept"] else kept


def _text(tokens: list[str], limit: int | None = 200) -> str:
    return re.sub(r" (?=\W)|(?<=\W) ", "", " ".join(tokens))[:limit]
