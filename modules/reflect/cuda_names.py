"""The types and integer constants that CUDA C++ source declares, by scope, and the layouts of its structs."""

from collections.abc import Mapping
from typing import TypeVar

from ...registry import LimitError
from .cuda_macros import MAX_DEPTH, constant
from .cuda_syntax import KEYS, declarations, is_function, outermost, position, split, without_attributes
from .cuda_types import BUILTINS, UNKNOWN, Layout, Type, layout_of, read_base, read_declarator, struct_of

T = TypeVar("T")
_NO_MEMBERS = {"static", "friend", "typedef", "using", "template", "static_assert"}


class Names:
    def __init__(self, is_packed: bool) -> None:
        """`is_packed` tells that the source has a `#pragma pack`, whose layouts are not worked out."""
        self.scopes = [""]  # The prefix of each, such as "outer::inner::".
        self._types: dict[str, Type] = {}
        self._constants: dict[str, int | None] = {}
        self._used: dict[tuple[str, str], None] = {}  # Where each `using namespace` stands, and its prefix.
        self._is_packed = is_packed

    def enter(self, names: list[str]) -> None:
        self.scopes.append(self.scopes[-1] + "".join(f"{name}::" for name in names))
        if len(self.scopes) > MAX_DEPTH or len(self.scopes[-1]) > 1024:
            raise LimitError(f"this CUDA source nests scopes over {MAX_DEPTH} deep or 1,024 long: pass fmap=.")

    def use(self, prefix: str) -> None:
        if len(self._used) < MAX_DEPTH:  # Each is searched for each type.
            self._used[self.scopes[-1], prefix] = None

    def lookup(self, name: str, scopes: list[str] | None = None) -> Type:
        builtin = name.removeprefix("::").removeprefix("cuda::").removeprefix("std::")
        return self._find(self._types, name, scopes) or BUILTINS.get(builtin, UNKNOWN)

    def evaluate(self, tokens: list[str]) -> int | None:
        """An integer expression's value, if it is made of numbers and known constants."""
        words: list[str] = []
        for token in tokens[:256]:
            joins = words and (words[-1].endswith("::") or (token == "::" and words[-1][-1].isidentifier()))
            words.append(words.pop() + token if joins else token)
        values = [self._find(self._constants, word, None) for word in words]
        plain = [word if value is None else str(value) for word, value in zip(words, values, strict=True)]
        return constant(plain) if len(tokens) <= 256 else None

    def declare(self, head: list[str]) -> list[tuple[Type, str | None]]:
        """Take a declaration that is no function's, and return the objects that it declares."""
        head = without_attributes(head, self.evaluate)
        if head[:1] == ["template"] or ("typedef" not in head and head[:1] != ["using"] and is_function(head)):
            return []
        head = self._define(head)
        aligns = _alignments(head)
        head = [token for token in head if not _is_alignment(token)]
        if head[:1] == ["using"]:
            self._using(head[1:])
            return []
        base, rest = read_base([token for token in head if token != "typedef"], self.lookup)
        parts, words, objects = split(rest) if rest else [], set(head), []
        forced = max(aligns) if aligns and min(aligns) and len(parts) == 1 else 0
        for part in parts:
            declared, name = read_declarator(base, part, self.evaluate)
            if aligns:
                declared = declared._replace(forced_align=forced)
            if name and "typedef" in words:
                self._types[self.scopes[-1] + name] = declared
                continue
            objects.append((declared, name))
            if name and words & {"const", "constexpr"}:
                is_integer = declared.is_number and not declared.pointers and "int" in (declared.dtype or "")
                value = self.evaluate(part[position(part, "=") + 1 :]) if is_integer else None
                self._constants[self.scopes[-1] + name] = value
        return objects

    def _find(self, table: Mapping[str, T], name: str, scopes: list[str] | None) -> T | None:
        scopes = scopes or self.scopes
        # One that stands elsewhere comes last, as it can apply only by way of another.
        used = sorted(self._used, key=lambda use: (not scopes[-1].startswith(use[0]), -len(use[0])))
        prefixes = [""] if name.startswith("::") else [*scopes[::-1], *(prefix for _, prefix in used)]
        name = name.removeprefix("::")
        return next((table[prefix + name] for prefix in prefixes if prefix + name in table), None)

    def _using(self, words: list[str]) -> None:
        if words[:1] == ["namespace"]:
            self.use("".join(words[1:]).removeprefix("::") + "::")
        elif words[1:2] == ["="]:
            declared, _ = read_declarator(*read_base(words[2:], self.lookup), self.evaluate)
            self._types[self.scopes[-1] + words[0]] = declared
        elif "::" in words:
            self._types[self.scopes[-1] + words[-1]] = self.lookup("".join(words))

    def _define(self, head: list[str]) -> list[str]:
        """Take the struct or enum that a declaration defines, if any, and leave its name in its place."""
        key, start = position(head, *KEYS), position(head, "{", "=")
        has_body = head[start : start + 1] == ["{"]
        if key >= start or not (has_body or (key == 0 and (len(head) <= 2 or ":" in head))):
            return head
        end = position(head, "}") if has_body else len(head)
        title, body = head[key + 1 : start], head[start + 1 : end]
        words = [word for word in title if word not in (*KEYS, "final") and not _is_alignment(word)]
        colon = position(words, ":")
        name = "".join(words[:colon]) or f"_unnamed{len(self._types)}"
        full = self.scopes[-1] + name
        if head[key] == "enum":
            is_scoped = title[:1] in (["class"], ["struct"])
            values = self._enumerate(body, [f"{full}::", *([] if is_scoped else self.scopes[-1:])])
            self._types[full] = read_base(words[colon + 1 :] or [_holding(values)], self.lookup)[0]
        elif has_body:
            self._types[full] = UNKNOWN  # Its members may point to it.
            layout = self._layout(name, body, _alignments(title))
            # Compilers differ on what an attribute after the brace applies to.
            is_plain = head[key] != "union" and colon == len(words) and not _alignments(head[end:])
            if layout and is_plain and not self._is_packed:
                self._types[full] = UNKNOWN._replace(layout=layout, align=min(max(layout.align, UNKNOWN.align), 256))
        else:
            self._types.setdefault(full, UNKNOWN)
        return [*head[:key], name, *head[end + 1 :]]

    def _enumerate(self, body: list[str], prefixes: list[str]) -> list[int]:
        """Take an enum's constants, and return the values that are known."""
        value: int | None = -1
        values = []
        for item in filter(None, split(body)):
            value = self.evaluate(item[2:]) if item[1:] else None if value is None else value + 1
            self._constants |= {prefix + item[0]: value for prefix in prefixes}
            values.append(value or 0)
        return values

    def _layout(self, name: str, body: list[str], aligns: list[int]) -> Layout | None:
        """None for all that is not plain: bit fields, virtual functions, unnamed members, types that are not known."""
        members: list[tuple[str | None, Layout | None]] = []
        self.enter([name])
        for head, ending in declarations(body):
            while head[:1] in (["public"], ["protected"], ["private"]):
                head = head[2:]
            words = [token for _, token in outermost(head)]
            objects = self.declare(head) if ending != "body" else []
            is_unnamed = words[:2] in (["struct", "{"], ["union", "{"]) and not objects
            if "virtual" in words or is_unnamed or (objects and ":" in words):
                members.append((None, None))
            elif not _NO_MEMBERS & set(words):
                members += [(member, layout_of(declared)) for declared, member in objects]
        self.scopes.pop()
        known = [(member, layout) for member, layout in members if member and layout]
        return struct_of(known, max([1, *aligns])) if len(known) == len(members) and all(aligns) else None


def _holding(values: list[int]) -> str:
    """The type of an enum that names none."""
    least, most = min(values, default=0), max(values, default=0)
    if least >= -(2**31) and most < 2**31:
        return "int"
    return "int64_t" if least < 0 else "unsigned" if most < 2**32 else "uint64_t"


def _is_alignment(token: str) -> bool:
    return token[0] == "@" and len(token) > 1


def _alignments(tokens: list[str]) -> list[int]:
    """0 stands for one that is not known."""
    amounts = [int(token[1:]) for token in tokens if _is_alignment(token)]
    return [amount if 0 < amount <= 2**16 and not amount & (amount - 1) else 0 for amount in amounts]
