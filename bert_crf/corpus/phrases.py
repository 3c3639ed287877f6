"""Dictionary files, added up."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from bert_crf.corpus.formats.dictionary import DictionaryFile
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown


def read_phrases(
    paths: Sequence[Path],
    types: Collection[str],
    encoding: str = "utf-8",
    fold: Callable[[str], str] = str,
) -> dict[str, str]:
    """Each folded phrase's type: one of ``types``, ``O`` or a new one. The files add up."""
    notes = Notes()
    files = [
        DictionaryFile(InputFile(path, ReadOptions(encoding=encoding), notes), types)
        for path in paths
    ]
    phrases: dict[str, str] = {}
    for file in files:
        is_empty = True
        for line, phrase, label in file.entries():
            is_empty = False
            key = fold(phrase)
            if phrases.setdefault(key, label) != label:
                raise file.source.error(
                    line,
                    f"{shown(phrase)} is a {label} here, but already a {phrases[key]} at "
                    f"{_first_place(key, files, fold)}. Keep one.",
                )
        if is_empty:
            raise file.source.error(1, "found no entry. Write a phrase and its type on each line.")
    notes.log()
    return phrases


def _first_place(key: str, files: Sequence[DictionaryFile], fold: Callable[[str], str]) -> str:
    """Read again, so that a million entries need not each keep their place."""
    for file in files:
        for line, other, _ in file.entries():
            if fold(other) == key:
                return f"{file.source.name}:{line}"
    return "an earlier line"
