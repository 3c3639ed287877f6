"""Scores for a terminal."""

from collections.abc import Iterator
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
    if scores.get("unjudged"):
        table.caption = f"Partial labels leave {scores['unjudged']:,} predictions unjudged."
    return table


def findings(analysis: dict[str, Any]) -> Iterator[str]:
    """What ``analyse`` adds to the scores, a line each."""
    if interval := analysis["f1_interval"]:
        yield f"95% interval of micro F1: {percent(interval[0])} to {percent(interval[1])}"
    yield "Errors: " + ", ".join(f"{count:,} {kind}" for kind, count in analysis["errors"].items())
    for group, entry in (analysis["novelty"] or {}).items():
        recall = percent(entry["recall"]) if entry["support"] else "-"
        yield f"Recall on {entry['support']:,} entities {group} in training: {recall}"
    if calibration := analysis["calibration"]:
        yield f"Expected calibration error: {calibration['error']:.3f}"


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
