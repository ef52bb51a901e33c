"""Enough of C's preprocessor to see a kernel's declaration as the compiler will: its macros and `#if`s."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from ...devices.cuda.headers import is_known
from ...registry import CompileError, LimitError

MAX_DEPTH = 64  # Of macro calls within arguments, and of brackets in an #if.
# Macros may add this many tokens, and this many more for each token of the source, up to a ceiling.
_EXPANSION_FLOOR, _EXPANSION_FACTOR, _EXPANSION_CEILING = 300_000, 32, 8_000_000
_MAX_PASTED_CHARS = 4096

_TOKEN = re.compile(
    r"""[^\S\n]*(?:
        //[^\n]* | /\*.*?(?:\*/|\Z)
      | ( (?:u8|[uUL])?R"(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
        | "(?:[^"\\\n]|\\[^\n])*+"? | '(?:[^'\\\n]|\\[^\n])*+'?
        | \.?[0-9](?:[eEpP][+-]|'?\w|\.)*+ | \w+
        | \n | :: | \#\# | \.\.\. | && | \|\| | [<>=!]= | \S )
      | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_INTEGER = re.compile(r"(?:(0[0-7]{0,22})|(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|[1-9][0-9]{0,19}))[uUlL]*")
# The code is not yet tied to a GPU, so it is read as for a recent one.
_PREDEFINED = {
    "__CUDACC__": "1",
    "__CUDACC_RTC__": "1",
    "__CUDACC_VER_MAJOR__": "13",
    "__CUDA_ARCH__": "900",
    "__has_include": "__has_include",
    "__cplusplus": "201703L",
}
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: int(a / b) if b else 0, "%": lambda a, b: a - b * int(a / b) if b else 0},
)
_BINARY = {sign: (level, apply) for level, signs in enumerate(_LEVELS) for sign, apply in signs.items()}
_UNARY: dict[str, Callable[[int], int]] = {"!": operator.not_, "-": operator.neg, "+": operator.pos, "~": operator.inv}


class _Macro(NamedTuple):
    parameters: list[str] | None  # None: it takes no brackets.
    body: list[str]


def preprocess(source: str) -> list[str]:
    """The tokens that the compiler would see."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", "")
    lines: list[list[str]] = [[]]
    for match in _TOKEN.finditer(source):
        line, token = lines[-1], match[1]
        if token == "\n":
            lines.append([])
        elif token:
            # Only a bracket that touches a macro's name opens its parameters.
            touches = token == "(" and len(line) == 3 and line[:2] == ["#", "define"] and match[0] == "("
            line.append("#(" if touches else token)
    budget = min(_EXPANSION_FLOOR + _EXPANSION_FACTOR * sum(map(len, lines)), _EXPANSION_CEILING)
    return _Preprocessor(budget).run(lines)


def constant(tokens: list[str]) -> int | None:
    """The value of an expression of integers, or None if it holds anything else."""
    is_plain = all(_INTEGER.fullmatch(token) or token in (*_BINARY, *_UNARY, *"()?:") for token in tokens)
    left = tokens[::-1]
    value = _value(left, -1, 0) if tokens and is_plain and tokens.count("(") == tokens.count(")") else None
    return None if left else value


class _Preprocessor:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._macros = {name: _Macro(None, [value]) for name, value in _PREDEFINED.items()}

    def run(self, lines: list[list[str]]) -> list[str]:
        done: list[str] = []
        waiting: list[str] = []  # A macro's call may span lines, so text is expanded only when the macros change.
        arms = ["on"]  # Each open #if is "on", "off" until an arm holds, or "over".
        for line in lines:
            if line[:1] != ["#"]:
                waiting += line if arms[-1] == "on" else ()
                continue
            directive, rest = line[1] if len(line) > 1 else "", line[2:]
            if directive in ("if", "ifdef", "ifndef"):
                arms.append("over" if arms[-1] != "on" else self._arm(directive, rest))
            elif directive in ("elif", "else") and len(arms) > 1:
                arms[-1] = "over" if arms[-1] != "off" else self._arm(directive, rest)
            elif directive == "endif" and len(arms) > 1:
                arms.pop()
            elif (directive, rest[:1], arms[-1]) == ("pragma", ["pack"], "on"):
                waiting += ["_Pragma", "(", '"pack"', ")"]
            elif directive in ("define", "undef") and rest and arms[-1] == "on":
                done += self._expand(waiting, set(), 0)
                waiting = []
                self._macros.pop(rest[0], None)
                if directive == "define":
                    self._macros[rest[0]] = _define(rest[1:])
        return done + self._expand(waiting, set(), 0)

    def _arm(self, directive: str, tokens: list[str]) -> str:
        if directive in ("ifdef", "ifndef"):
            return "on" if (bool(tokens) and tokens[0] in self._macros) == (directive == "ifdef") else "off"
        plain, left = [], tokens[::-1]
        while left:
            token = left.pop()
            if token == "defined" and left:
                name = _arguments(left, set())[0] if left[-1] == "(" else [left.pop()]
                token = "1" if name and name[0] in self._macros else "0"
            plain.append(token)
        return "on" if directive == "else" or _value(self._expand(plain, set(), 0)[::-1], -1, 0) else "off"

    def _expand(self, tokens: list[str], active: set[str], depth: int) -> list[str]:
        """`active` holds the macros being expanded, which must not expand again. " NAME" marks where NAME ends."""
        if depth > MAX_DEPTH:
            raise LimitError(f"this CUDA source nests macro calls more than {MAX_DEPTH} deep: pass fmap=.")
        done, left = [], tokens[::-1]
        while left:
            token = left.pop()
            macro = self._macros.get(token)
            if token[0] == " ":
                active.discard(token[1:])
            elif macro is None or token in active:
                done.append(token)
            elif macro.parameters is None:
                self._push(left, token, macro.body, active)
            else:
                while left and left[-1][0] == " ":
                    active.discard(left.pop()[1:])
                if left[-1:] == ["("]:
                    self._push(left, token, self._call(macro, _arguments(left, active), active, depth), active)
                else:
                    done.append(token)
        return done

    def _push(self, left: list[str], name: str, body: list[str], active: set[str]) -> None:
        self._spend(len(body) + 1)
        active.add(name)
        left.append(f" {name}")
        left += reversed(body)

    def _call(self, macro: _Macro, arguments: list[list[str]], active: set[str], depth: int) -> list[str]:
        names = macro.parameters or []
        self._spend(sum(map(len, arguments)) + len(macro.body) + len(names))
        given = dict(zip(names, arguments, strict=False))
        if names[-1:] == ["..."]:
            given["__VA_ARGS__"] = [token for more in arguments[len(names) - 1 :] for token in (",", *more)][1:]
        body, result, expanded = ["", *macro.body, ""], [], {}
        for before, token, after in zip(body, body[1:], body[2:], strict=False):
            part = given.get(token, [token])
            if token == "##" or (token == "#" and after in given):
                continue
            if before == "#" and token in given:
                part = ['""']  # No declaration depends on what a string holds.
            elif token in given and "##" not in (before, after):
                if token not in expanded:
                    expanded[token] = self._expand(part, active, depth + 1)
                part = expanded[token]
            self._spend(len(part))
            if before == "##" and result[-1:] == [","]:  # GNU's `, ##__VA_ARGS__`, whose comma goes if nothing follows.
                result[-1:] = [",", *part] if part else []
                continue
            part = part or [""]
            if before == "##" and result:
                part = [result.pop() + part[0], *part[1:]]
                if len(part[0]) > _MAX_PASTED_CHARS:
                    raise LimitError(f"a macro makes a name of over {_MAX_PASTED_CHARS} characters: pass fmap=.")
            result += part
        return [token for token in result if token]

    def _spend(self, tokens: int) -> None:
        self._budget -= tokens
        if self._budget < 0:
            raise LimitError("the macros of this CUDA source expand to more than reflection reads: pass fmap=.")


def _define(tokens: list[str]) -> _Macro:
    if tokens[:1] != ["#("] or ")" not in tokens:
        return _Macro(None, tokens)
    end = tokens.index(")")
    return _Macro([token for token in tokens[1:end] if token != ","], tokens[end + 1 :])


def _arguments(left: list[str], active: set[str]) -> list[list[str]]:
    """Take a bracketed list off `left`, whose next token is its last."""
    left.pop()
    arguments: list[list[str]] = [[]]
    depth = 1
    while left:
        token = left.pop()
        depth += (token == "(") - (token == ")")
        if not depth:
            return arguments
        if token[0] == " ":
            active.discard(token[1:])
        elif token == "," and depth == 1:
            arguments.append([])
        else:
            arguments[-1].append(token)
    raise CompileError("this CUDA source has a macro call whose bracket is never closed.")


def _value(left: list[str], above: int, depth: int) -> int:
    """Take the condition of an #if off `left`, as far as an operator whose level is not `above` the given one."""
    if depth > MAX_DEPTH:
        raise LimitError(f"this CUDA source has an #if that nests more than {MAX_DEPTH} deep: pass fmap=.")
    token = left.pop() if left else "0"
    if token in _UNARY:
        value = _UNARY[token](_value(left, len(_LEVELS), depth + 1))
    elif token == "(":
        value = _value(left, -1, depth + 1)
        del left[-1:]
    elif token == "__has_include" and left[-1:] == ["("]:  # The source's own headers are in it by now.
        value = is_known("".join(_arguments(left, set())[0])[1:-1])
    elif left[-1:] == ["("]:  # __has_attribute and its kin.
        value = bool(_arguments(left, set()))
    elif number := _INTEGER.fullmatch(token):
        value = int(number[1], 8) if number[1] else int(number[2], 0)
    else:
        value = token == "true"
    while left:
        sign = left[-1] * 2 if left[-2:] in (["<", "<"], [">", ">"]) else left[-1]
        if sign == "?" and above < 0:
            left.pop()
            chosen = _value(left, -1, depth + 1)
            del left[-1:]
            other = _value(left, -1, depth + 1)
            return chosen if value else other
        if sign not in _BINARY or _BINARY[sign][0] <= above:
            break
        del left[-2 if sign in ("<<", ">>") else -1 :]
        level, apply = _BINARY[sign]
        value = (apply(value, _value(left, level, depth + 1)) + 2**63) % 2**64 - 2**63
    return value
