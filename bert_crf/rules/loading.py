"""Rules from what a caller gives: a mapping, a path or several paths."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.corpus.formats.in_memory import checked_text
from bert_crf.corpus.formats.patterns import Pattern, read_patterns
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.rule_types import RuleTypes
from bert_crf.corpus.phrases import read_phrases
from bert_crf.rules.folding import folded

Entries = str | Path | Iterable[str | Path] | Mapping[str, str]


def phrases_of(
    entries: Entries, types: Collection[str], encoding: str, ignore_case: bool
) -> Mapping[str, str]:
    """Returns each phrase's type. ``types`` are the model's, whose spelling is taken."""
    if isinstance(entries, Mapping):
        return _checked(entries, types)
    return read_phrases(_paths(entries), types, encoding, folded if ignore_case else str)


def patterns_of(entries: Entries, types: Collection[str], encoding: str) -> list[Pattern]:
    """Returns the patterns in order, each with the place that its errors name."""
    if not isinstance(entries, Mapping):
        return read_patterns(_paths(entries), types, encoding)
    patterns = []
    for number, (expression, label) in enumerate(_checked(entries, types).items(), 1):
        patterns.append(Pattern(expression, label, f"patterns:{number}"))
    return patterns


def _paths(entries: str | Path | Iterable[str | Path]) -> list[Path]:
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        entries = [entries]
    paths = []
    for entry in entries:
        if not isinstance(entry, str | PathLike):
            raise UserError(f"{shown(entry)} is no path. Give a file, or a dict of rules to types.")
        paths.append(Path(entry))
    return paths


def _checked(entries: Mapping[str, str], types: Collection[str]) -> dict[str, str]:
    """Returns the entries with their types spelt as the model's. Raises at what is no name."""
    rule_types = RuleTypes(types)
    label_of = cache(rule_types.known_or_new)  # a million entries have a few types
    checked = {}
    for key, written_type in entries.items():
        label = label_of(written_type) if isinstance(written_type, str) else None
        if not label:
            raise UserError(f"{shown(written_type)} cannot be a type. Give a name, such as LOC.")
        checked[checked_text(key)] = label
    return checked
