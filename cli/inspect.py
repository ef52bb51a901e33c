"""`anydevice inspect`."""

import json
from typing import TYPE_CHECKING, Any

import click

from .. import registry
from . import output

if TYPE_CHECKING:
    from ..modules import FunctionInfo, Module, Param


@click.command()
@click.argument("file")
@click.argument("names", nargs=-1, metavar="[FUNCTION]...")
@click.option("--source", is_flag=True, help="Print the code too.")
@click.option("--format", "only", metavar="FORMAT", help="Print the code, of this format alone, such as wgsl.")
@click.option("--loader", help="Read the file with this loader, whatever its content looks like.")
@click.option("-I", "--include-dir", "include_dirs", multiple=True, help="Look for CUDA headers in this folder too.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each function's whole calling convention.")
def inspect(
    file: str,
    names: tuple[str, ...],
    source: bool,
    only: str | None,
    loader: str | None,
    include_dirs: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show the functions, signatures, formats and code of any module that anydevice loads. No device is opened."""
    from .. import modules

    module = modules.load(file, format=loader, include_dirs=include_dirs)
    for name in names:
        if name not in module.fmap and name not in module._entries:
            module.source(name)  # Raises the error that lists the functions.
    entries = {name: params for name, params in module._entries.items() if name in names or not names}
    kernels = [name for name in names or module.fmap if name in module.fmap or name not in entries]
    codes = {name: {only: module.source(name, only)} if only else held(module, name) for name in kernels}
    source = source or only is not None
    if as_json:
        functions = {name: _record(module.fmap[name], code, source) for name, code in codes.items()}
        model = {"model": entries} if module._entries else {}
        return output.as_json({"kind": module.kind, "formats": module.formats, "functions": functions} | model)
    count, formats = len(module.fmap), ", ".join(module.formats)
    content = f"a {module.kind} module of {count} function{'s' * (count != 1)}, as {formats}"
    output.line(f"{file}: {content if formats else 'host code alone'}")
    if entries:
        output.line("The model's functions, for relax.load:")
    for name, params in entries.items():
        output.line(f"  {name}({', '.join(params)})")
    if others := module._others():
        output.line(f"Templates, and kernels that need fmap=: {', '.join(others)}")
    printed: dict[str | bytes, str] = {}  # Functions of one source file each hold all of it.
    for name, code in codes.items():
        output.line()
        output.line(signature(module.fmap[name]), bold=True)
        for fact in _facts(module.fmap[name]):
            output.line(f"  {fact}")
        output.line("  code: " + ", ".join(f"{format} ({output.size(len(text))})" for format, text in code.items()))
        for format, text in code.items() if source else ():
            output.line(f"--- {name}, as {format}", bold=True)
            if isinstance(text, bytes):
                output.line(f"{len(text):,} bytes of binary code")
            elif printed.setdefault(text, name) != name:
                output.line(f"the same as for {printed[text]}")
            else:
                click.echo(output.printable(text.replace("\r\n", "\n").rstrip()))


def held(module: "Module", name: str) -> dict[str, str | bytes]:
    """A function's code in each of the module's formats that it has."""
    code = {}
    for format in module.formats:
        try:
            code[format] = module.source(name, format)
        except (registry.NotFound, registry.CompileError):
            continue
    return code


def signature(info: "FunctionInfo") -> str:
    from ..modules import parts

    params = ", ".join(f"{param.name}: {parts.type_of(info, param, _type)}" for param in parts.shown(info))
    return f"{info.name}({params})" + (f" -> {info.result}" if info.result else "")


def _type(param: "Param") -> str:
    if param.fields:
        return "{" + ", ".join(f"{path}: {dtype}{f'[{n}]' * (n > 1)}" for path, dtype, _, n in param.fields) + "}"
    if param.kind != "buffer":
        return f"{'override ' * param.override}{param.dtype}{' | buffer' * (param.kind == 'either')}"
    item = [] if param.is_complex else list(map(str, param.item))
    axes = "..." if param.ndim is None else ", ".join([*":" * (param.ndim - len(param.item)), *item])
    return f"{'const ' * (not param.writable)}{'complex ' * param.is_complex}{param.dtype or 'any'}[{axes}]"


def _facts(info: "FunctionInfo") -> list[str]:
    facts = {
        "block": info.block and " x ".join(map(str, info.block)),
        "launch tags": ", ".join(info.launch_tags),
        "shared memory": info.shared_bytes and output.size(info.shared_bytes),
        "needs": ", ".join(dict.fromkeys(feature for feature, _ in info.requires)),
        "checks": len(info.sites),
    }
    return [f"{label}: {fact}" for label, fact in facts.items() if fact]


def _record(info: "FunctionInfo", code: dict[str, str | bytes], source: bool) -> dict[str, Any]:
    record = {"signature": signature(info), "info": json.loads(info.to_json()), "formats": list(code)}
    return record | ({"source": {k: text for k, text in code.items() if isinstance(text, str)}} if source else {})
