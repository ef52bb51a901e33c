"""Makes a failing kernel's source smaller."""

import ast
import time


def _edits(tree):
    """Changes the tree in one way after another, larger ways first, and undoes each before the next."""
    kernel = tree.body[-1]
    for size in (16, 8, 4, 2):
        for end in range(len(body := kernel.body), size, -(size // 2)):
            kernel.body = body[: end - size] + body[end:]
            yield
            kernel.body = body
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse"):
            body = getattr(node, field, None)
            for i, stmt in reversed(list(enumerate(body if isinstance(body, list) else ()))):
                inner = [stmt.body, stmt.orelse] if isinstance(stmt, ast.If | ast.For | ast.While) else []
                for replacement in ([], *filter(None, inner)):
                    edited = body[:i] + replacement + body[i + 1 :]
                    setattr(node, field, edited or [ast.Pass()] * (field == "body"))
                    yield
                    setattr(node, field, body)
    for node in list(ast.walk(tree)):
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "decorator_list", "func"):
                continue
            for i, child in enumerate(value if isinstance(value, list) else [value]):
                for part in _parts(child):
                    setattr(node, field, [*value[:i], part, *value[i + 1 :]] if isinstance(value, list) else part)
                    yield
                    setattr(node, field, value)


def _parts(node):
    """Operands that might stand for the whole. A bare literal would lose its type."""
    if not isinstance(node, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.IfExp | ast.Call):
        return []
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return [p for p in parts if any(isinstance(n, ast.Name) and n.id != "math" for n in ast.walk(p))]


def shrink(source, still_fails, seconds):
    deadline, tried, skip = time.monotonic() + seconds, set(), 0
    source = ast.unparse(ast.parse(source))
    while time.monotonic() < deadline:
        tree = ast.parse(source)
        for count, _ in enumerate(_edits(tree)):
            if count < skip or time.monotonic() > deadline:
                continue
            smaller = ast.unparse(tree)
            if len(smaller) < len(source) and smaller not in tried and still_fails(smaller):
                source, skip = smaller, count  # The edits before this one have failed, and would again.
                break
            tried.add(smaller)
        else:
            if not skip:
                break
            skip = 0
    return source
