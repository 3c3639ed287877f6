"""Reads several dictionary files into one mapping of phrases to types."""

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
    """Returns each phrase's type: one of ``types``, ``O`` or a new one.

    Phrases that ``fold`` makes equal are one phrase, and may have only one type.
    """
    notes = Notes()
    options = ReadOptions(encoding=encoding)
    dictionaries = [DictionaryFile(InputFile(path, options, notes), types) for path in paths]
    phrases: dict[str, str] = {}
    for dictionary in dictionaries:
        is_empty = True
        for line, phrase, label in dictionary.entries():
            is_empty = False
            key = fold(phrase)
            first_label = phrases.setdefault(key, label)
            if label != first_label:
                raise dictionary.file.error(
                    line,
                    f"{shown(phrase)} is a {label} here, but already a {first_label} at "
                    f"{_first_place(key, dictionaries, fold)}. Keep one.",
                )
        if is_empty:
            problem = "found no entry. Write a phrase and its type on each line."
            raise dictionary.file.error(1, problem)
    notes.log()
    return phrases


def _first_place(
    key: str, dictionaries: Sequence[DictionaryFile], fold: Callable[[str], str]
) -> str:
    """Reads the files again, so that a million entries need not each keep their place."""
    for dictionary in dictionaries:
        for line, phrase, _ in dictionary.entries():
            if fold(phrase) == key:
                return dictionary.file.place(line)
    return "an earlier line"
