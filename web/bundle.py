"""The runtime as an export has it: one file, less its comments and layout, so that a page fetches little, and once."""

import graphlib
import re
from pathlib import Path

_FOLDER = Path(__file__).parent / "runtime"
_IMPORT = re.compile(r'^import [^;]* from "\./(.*)";\n', re.M)
_COMMENT = re.compile(r"^\t*(?://.*|/\*\*(?:(?!\*/)[\s\S])*\*/)\n|/\*\*.*?\*/ |(?<=;) // .*", re.M)
_BREAK = re.compile(r",?\n(?=[)\]}])|(?<=[,(\[{;])\n")  # Those that cannot end a statement.


def texts() -> dict[str, str]:
    """By their names. The files' top-level names all differ."""
    sources = {path.name: path.read_text(encoding="utf-8") for path in sorted(_FOLDER.iterdir())}
    worker = sources.pop("worker.js").replace("./team.js", "./runtime.js")
    scripts = {name: _COMMENT.sub("", text) for name, text in sources.items() if name.endswith(".js")}
    order = graphlib.TopologicalSorter({name: _IMPORT.findall(text) for name, text in scripts.items()}).static_order()
    runtime = "".join(_IMPORT.sub("", scripts[name]) for name in order)
    runtime = re.sub(r"(?m)^\s*(?:export (?!.*\b(?:openWith|instantiate|serve)\())?", "", runtime)
    return {"runtime.js": _BREAK.sub("", runtime), "worker.js": worker, "types.d.ts": sources["types.d.ts"]}
