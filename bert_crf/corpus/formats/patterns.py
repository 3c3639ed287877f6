"""Patterns files: a regular expression, a tab and a type on each line."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bert_crf.corpus.notes import COMMENTS, Notes
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cleaning import without_padding
from bert_crf.corpus.parsing.input_file import InputFile, is_fence
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.rule_types import RuleTypes

EXPECTED = "a regular expression, a tab and a type"


class Pattern(NamedTuple):
    expression: str
    label: str
    place: str


def read_patterns(
    paths: Sequence[Path], types: Collection[str], encoding: str = "utf-8"
) -> list[Pattern]:
    """Returns the files' patterns, in order. ``types`` are the model's."""
    notes = Notes()
    patterns = []
    for path in paths:
        file = InputFile(path, ReadOptions(encoding=encoding), notes)
        found = list(_patterns(file, RuleTypes(types)))
        if not found:
            raise file.error(1, f"found no pattern. Write {EXPECTED} on each line.")
        patterns += found
    notes.log()
    return patterns


def _patterns(file: InputFile, types: RuleTypes) -> Iterator[Pattern]:
    for number, line in file.lines():
        written_cells = map(without_padding, line.split("\t"))
        cells = [cell for cell in written_cells if cell.strip()]
        if not cells or is_fence(line):
            continue
        if len(cells) == 1 and cells[0].startswith("#"):
            file.note(number, COMMENTS)
            continue
        label = types.known_or_new(cells[-1].strip())
        if len(cells) != 2 or not label:
            raise file.error(number, f"expected {EXPECTED}: {shown(line.strip())}")
        expression = cells[0]
        is_header = expression.replace(" ", "").isalpha() and names.matching([label], names.TYPE)
        if is_header and number == file.first_line_number:
            continue
        if expression.startswith('"') and expression.endswith('"'):
            raise file.error(
                number,
                "a spreadsheet may have added these quotation marks. Remove them or, if they "
                'are part of the pattern, write the first as \\".',
            )
        yield Pattern(expression, label, file.place(number))
