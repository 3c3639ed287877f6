"""Patterns files: a regular expression, a tab and a type on each line."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile, is_fence
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.rule_types import RuleTypes

LAYOUT = "a regular expression, a tab and a type"


class Pattern(NamedTuple):
    expression: str
    label: str
    place: str


def read_patterns(
    paths: Sequence[Path], types: Collection[str], encoding: str = "utf-8"
) -> list[Pattern]:
    """The files' patterns, in order."""
    notes, patterns = Notes(), []
    for path in paths:
        source = InputFile(path, ReadOptions(encoding=encoding), notes)
        own = list(_patterns(source, RuleTypes(types)))
        if not own:
            raise source.error(1, f"found no pattern. Write {LAYOUT} on each line.")
        patterns += own
    notes.log()
    return patterns


def _patterns(source: InputFile, types: RuleTypes) -> Iterator[Pattern]:
    for number, line in source.lines():
        if not line.strip() or is_fence(line):
            continue
        cells = [cell.strip(" \r\n") for cell in line.split("\t") if cell.strip()]
        if len(cells) == 1 and line.startswith("#"):
            source.note(number, "comment lines, skipped")
            continue
        label = types.known_or_new(cells[-1].strip())
        if len(cells) != 2 or not label:
            raise source.error(number, f"expected {LAYOUT}: {shown(line.strip())}")
        expression = cells[0]
        is_header = expression.replace(" ", "").isalpha() and names.matching([label], names.TYPE)
        if is_header and number == source.head[0][0]:
            continue
        if expression.startswith('"') and expression.endswith('"'):
            raise source.error(
                number,
                "a spreadsheet may have added these quotation marks. Remove them or, if they "
                'are part of the pattern, write the first as \\".',
            )
        yield Pattern(expression, label, f"{source.name}:{number}")
