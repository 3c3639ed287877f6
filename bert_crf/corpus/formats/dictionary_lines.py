"""Splits the lines of a dictionary file into cells, and finds its header."""

import re
from collections.abc import Collection
from typing import NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile

DELIMITERS = "\t,;，|；：:"
SPACE = " "  # is tried after them, since a phrase may hold spaces

_QUOTED = re.compile(r"\".*\"|'.*'|“.*”")


class Header(NamedTuple):
    line: int
    delimiter: str
    phrase_column: int
    type_column: int


def find_header(file: InputFile, known_types: Collection[str]) -> Header | None:
    """A header names the column of types and, unless there are only two, that of phrases."""
    for number, line in file.head[: names.HEADER_WITHIN]:
        for delimiter in DELIMITERS + SPACE:
            cells = split_line(line, delimiter)
            type_names = names.matching(cells, names.TYPE)
            if not type_names or len(cells) < 2:
                continue
            type_name = type_names[0]
            phrase_names = names.matching(cells, names.PHRASE)
            is_first_pair = len(cells) == 2 and number == file.first_line_number
            if not phrase_names and is_first_pair and type_name not in known_types:
                phrase_names = [cell for cell in cells if cell != type_name]
            if phrase_names:
                phrase_column = cells.index(phrase_names[0])
                return Header(number, delimiter, phrase_column, cells.index(type_name))
    return None


def has_delimiter(line: str) -> bool:
    """Whether the line has one other than a space. What a comment holds does not count."""
    return not line.startswith("# ") and any(delimiter in line.strip() for delimiter in DELIMITERS)


def split_line(line: str, delimiter: str) -> list[str]:
    """Returns the line's cells, without their quotes or the white space around them."""
    if delimiter == SPACE:
        return [unquoted(cell) for cell in line.split()]
    if delimiter == "\t" or '"' not in line:  # beside tabs, a lone quotation mark is text
        return [unquoted(cell.strip()) for cell in line.split(delimiter)]
    return [cell.strip() for cell in cells_of(line, delimiter)]


def unquoted(cell: str) -> str:
    if not _QUOTED.fullmatch(cell):
        return cell
    return cell[1:-1].replace('""', '"').strip()
