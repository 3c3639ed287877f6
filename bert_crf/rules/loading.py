"""Rules from what a caller gives: a mapping, a path or several paths."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.corpus.formats.in_memory import checked_text
from bert_crf.corpus.formats.patterns import Pattern, read_patterns
from bert_crf.corpus.parsing.rule_types import RuleTypes
from bert_crf.corpus.phrases import read_phrases
from bert_crf.rules.folding import folded

Entries = str | Path | Iterable[str | Path] | Mapping[str, str]


def phrases_of(
    entries: Entries, types: Collection[str], encoding: str, ignore_case: bool
) -> Mapping[str, str]:
    if isinstance(entries, Mapping):
        return _checked(entries, types)
    return read_phrases(_paths(entries), types, encoding, folded if ignore_case else str)


def patterns_of(entries: Entries, types: Collection[str], encoding: str) -> list[Pattern]:
    if not isinstance(entries, Mapping):
        return read_patterns(_paths(entries), types, encoding)
    patterns = []
    for number, (expression, label) in enumerate(_checked(entries, types).items(), 1):
        patterns.append(Pattern(expression, label, f"patterns:{number}"))
    return patterns


def _paths(entries: str | Path | Iterable[str | Path]) -> list[Path]:
    return [Path(entries)] if isinstance(entries, str | Path) else list(map(Path, entries))


def _checked(entries: Mapping[str, str], types: Collection[str]) -> dict[str, str]:
    rule_types, labels = RuleTypes(types), {}
    for tag in set(entries.values()):
        label = rule_types.known_or_new(tag) if isinstance(tag, str) else None
        if not label:
            raise UserError(f"{tag!r} cannot be a type. Give a name, such as LOC.")
        labels[tag] = label
    return {checked_text(key): labels[tag] for key, tag in entries.items()}
