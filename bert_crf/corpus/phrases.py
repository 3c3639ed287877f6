"""Dictionary files: ``phrase<TAB>type`` on each line."""

from collections.abc import Collection
from pathlib import Path

from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing.source import Source, shown


def read_phrases(path: Path, types: Collection[str], encoding: str = "utf-8") -> dict[str, str]:
    """Each phrase's type, which is one of ``types`` or ``O``."""
    source = Source(path, ReadOptions(encoding=encoding), Notes())
    known = {name: name for name in (*types, "O")}
    phrases: dict[str, str] = {}
    for number, line in source.stream():
        if line.isspace() or not line:
            continue
        phrase, _, label = (part.strip() for part in line.strip().rpartition("\t"))
        if not phrase or "\t" in phrase:
            raise source.error(
                number, f"expected a phrase, a tab and a type: {shown(line.strip())}"
            )
        if label not in known:
            raise source.error(number, f"unknown type {shown(label)}; use {', '.join(known)}.")
        if len(phrase) > 1 and phrase[0] == phrase[-1] == '"':  # as a spreadsheet quotes it
            phrase = phrase[1:-1].replace('""', '"').strip()
        if phrases.setdefault(phrase, known[label]) != label:
            raise source.error(number, f"{shown(phrase)} is already a {phrases[phrase]}; keep one.")
    if not phrases:
        raise source.error(1, "found no entry. Write a phrase, a tab and a type on each line.")
    return phrases
