"""Scores for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text


def score_table(scores: dict[str, Any]) -> Table:
    """Percentages for each type, then their micro and macro averages."""
    table = _table_of_types("precision", "recall", "F1", "support")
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
    table = _table_of_types("baseline F1", "F1", "difference", "95% interval")
    *by_type, overall = difference_rows(analysis)
    for name, cells in by_type:
        table.add_row(Text(_printable(name)), *cells)
    table.add_section()
    name, cells = overall
    table.add_row(name, *cells, style="bold")
    return table


def difference_rows(analysis: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """Each type's name and cells, and last those of the micro average."""
    baseline, difference = analysis["baseline"], analysis["difference"]
    rows = []
    for name, own in difference["types"].items():
        rows.append((name, _difference_cells(_f1_of(name, baseline), _f1_of(name, analysis), own)))
    rows.append(("micro", _difference_cells(baseline["f1"], analysis["f1"], difference)))
    return rows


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
    if analysis["f1_interval"]:
        low, high = analysis["f1_interval"]
        yield f"95% interval of micro F1: {percent(low)} to {percent(high)}"
    if analysis["min_score"] and analysis["thresholds"]:
        whole = analysis["thresholds"][0]  # at a minimum of 0
        yield (
            f"Entities under {analysis['min_score']:g} are dropped. With --min-score 0: "
            f"recall {percent(whole['recall'])}, F1 {percent(whole['f1'])}"
        )
    yield "Errors: " + ", ".join(f"{count:,} {kind}" for kind, count in analysis["errors"].items())
    for group, entry in (analysis["novelty"] or {}).items():
        recall = percent(entry["recall"]) if entry["support"] else "-"
        yield f"Recall on {entry['support']:,} entities {group} in training: {recall}"
    if analysis["calibration"]:
        yield f"Expected calibration error: {analysis['calibration']['error']:.3f}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _table_of_types(*headings: str) -> Table:
    """An empty table, with a column for the type and then these columns of numbers."""
    table = Table("type", box=box.SIMPLE_HEAD, show_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right")
    return table


def _f1_of(name: str, scores: Mapping[str, Any]) -> float:
    """0 for a type that is not labelled, and that only the other side predicted."""
    return scores["types"][name]["f1"] if name in scores["types"] else 0


def _difference_cells(old: float, new: float, difference: dict[str, Any]) -> list[str]:
    low, high = difference["low"], difference["high"]
    interval = "-" if low is None else f"{100 * low:+.2f} to {100 * high:+.2f}"
    return [percent(old), percent(new), f"{100 * difference['f1']:+.2f}", interval]


def _cells(entry: dict[str, Any]) -> list[str]:
    rates = [percent(entry[key]) for key in ("precision", "recall", "f1")]
    return [*rates, f"{entry['support']:,}"]


def _printable(name: str) -> str:
    """The name, quoted and escaped if it could otherwise command the terminal."""
    return name if name.isprintable() else repr(name)
