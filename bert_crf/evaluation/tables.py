"""Scores for a terminal."""

from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text


def score_table(scores: dict[str, Any]) -> Table:
    """Percentages for each type, then their micro and macro averages."""
    table = Table("type", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in ("precision", "recall", "F1", "support"):
        table.add_column(heading, justify="right")
    for name, entry in scores["types"].items():
        table.add_row(Text(_printable(name)), *_cells(entry))
    table.add_section()
    table.add_row("micro", *_cells(scores), style="bold")
    table.add_row("macro", "", "", percent(scores["macro_f1"]), "")
    return table


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _cells(entry: dict[str, Any]) -> list[str]:
    return [
        *(percent(entry[key]) for key in ("precision", "recall", "f1")),
        f"{entry['support']:,}",
    ]


def _printable(name: str) -> str:
    """A label must not carry an escape sequence to the terminal."""
    return name if name.isprintable() else repr(name)
