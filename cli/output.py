"""Printing. Text may come from a file, a driver or a plugin, so none of it is taken as markup or as an escape."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import click


def printable(text: str, keep: str = "\n\t") -> str:
    """`text` with the characters that would command a terminal, or reorder a line, spelt out."""
    if text.isprintable():
        return text
    return text.translate({ord(c): ascii(c)[1:-1] for c in set(text) if not c.isprintable() and c not in keep})


def line(text: str = "", *, bold: bool = False) -> None:
    """Print one line, whatever `text` holds."""
    click.secho(printable(text, keep=""), bold=bold or None)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(text: str) -> Text:
        return Text(printable(text, keep=""))

    grid = Table(*(Column(cell(head), overflow="fold") for head in heads), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        grid.add_row(*map(cell, row))
    console = Console()
    if not console.is_terminal:  # In a pipe, each row stays on one line, where grep can find it.
        console.width = 10_000
    console.print(grid)


def as_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2))


def size(nbytes: int) -> str:
    """A count of bytes for people, such as "48 KiB"."""
    power = min(max(nbytes.bit_length() - 1, 0) // 10, 4)
    return f"{nbytes / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
