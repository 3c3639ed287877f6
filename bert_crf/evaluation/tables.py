"""Scores for a terminal."""

from collections.abc import Iterator, Mapping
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


def difference_table(analysis: dict[str, Any]) -> Table:
    """F1 against the baseline's, for each type and then for all."""
    table = Table("type", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in ("baseline F1", "F1", "difference", "95% interval"):
        table.add_column(heading, justify="right")
    *by_type, (overall, overall_cells) = difference_rows(analysis)
    for name, cells in by_type:
        table.add_row(Text(_printable(name)), *cells)
    table.add_section()
    table.add_row(overall, *overall_cells, style="bold")
    return table


def difference_rows(analysis: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """Each type's name and cells, and last those of the micro average."""
    baseline, difference = analysis["baseline"], analysis["difference"]
    rows = []
    for name, own in difference["types"].items():
        old, new = (scores["types"].get(name, {"f1": 0}) for scores in (baseline, analysis))
        rows.append((name, _difference_cells(old["f1"], new["f1"], own)))
    return [*rows, ("micro", _difference_cells(baseline["f1"], analysis["f1"], difference))]


def verdict(difference: dict[str, Any]) -> str:
    """What the comparison with a baseline shows, in words."""
    if difference["low"] is None:
        judgement = "Too few texts to tell which is better."
    elif difference["low"] > 0:
        judgement = "Better than the baseline."
    elif difference["high"] < 0:
        judgement = "Worse than the baseline."
    else:
        judgement = "No clear difference: the interval includes 0."
    return f"{judgement} Errors: {difference['fixed']:,} fixed, {difference['broken']:,} new."


def findings(analysis: dict[str, Any]) -> Iterator[str]:
    """What ``analyse`` adds to the scores, a line each."""
    if interval := analysis["f1_interval"]:
        yield f"95% interval of micro F1: {percent(interval[0])} to {percent(interval[1])}"
    if analysis["min_score"] and analysis["thresholds"]:
        whole = analysis["thresholds"][0]
        yield (
            f"Entities under {analysis['min_score']:g} are dropped. With --min-score 0: "
            f"recall {percent(whole['recall'])}, F1 {percent(whole['f1'])}"
        )
    yield "Errors: " + ", ".join(f"{count:,} {kind}" for kind, count in analysis["errors"].items())
    for group, entry in (analysis["novelty"] or {}).items():
        recall = percent(entry["recall"]) if entry["support"] else "-"
        yield f"Recall on {entry['support']:,} entities {group} in training: {recall}"
    if calibration := analysis["calibration"]:
        yield f"Expected calibration error: {calibration['error']:.3f}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _difference_cells(old: float, new: float, difference: dict[str, Any]) -> list[str]:
    low, high = difference["low"], difference["high"]
    interval = "-" if low is None else f"{100 * low:+.2f} to {100 * high:+.2f}"
    return [percent(old), percent(new), f"{100 * difference['f1']:+.2f}", interval]


def _cells(entry: dict[str, Any]) -> list[str]:
    return [
        *(percent(entry[key]) for key in ("precision", "recall", "f1")),
        f"{entry['support']:,}",
    ]


def _printable(name: str) -> str:
    """A label must not carry an escape sequence to the terminal."""
    return name if name.isprintable() else repr(name)
