"""How a column file is laid out, and how one of its lines is read."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from bert_crf.core.errors import Option, UserError
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.tags import not_a_tag, parse_tag

SEPARATORS = ("\t", ",", ";", " ", "|", "/", "，")
# The Weibo corpus follows each character with its position in the word.
WITH_POSITION = re.compile(r"(.\ufffd*)(?:0|[1-9][0-9]?)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class TaggedToken(NamedTuple):
    token: str
    tag: str
    sentence_id: str  # empty if the line has none


@dataclass(frozen=True)
class ColumnFormat:
    """What separates a file's columns, and which of them holds what. They count from 0."""

    separator: str = " "
    width: int = 2
    token_column: int = 0
    tag_column: int = 1
    sentence_id_column: int | None = None
    rival_columns: tuple[int, ...] = ()  # unnamed, and as likely to hold the true tags
    header_line: int = 0  # 0 if the file has no header
    has_positions: bool = False
    has_other_tags: bool = False

    def parse(self, line: str) -> TaggedToken | None:
        """Returns None for a line between sentences. A UserError says what is wrong with it."""
        cells = split_cells(line, self.separator)
        if not cells or cells[0] == "-DOCSTART-":
            return None
        if len(cells) == self.width - 1 and line[0].isspace() and cells[0].strip():
            cells.insert(0, line[0])  # the token is white space, so splitting lost it
        if not max(self.token_column, self.tag_column) < len(cells) <= self.width:
            raise UserError(
                f"expected {self.width} columns with a token and its tag, but found "
                f"{shown(line.rstrip())}. Correct the line, or name another ",
                Option("format"),
                ".",
            )
        token, tag = cells[self.token_column], cells[self.tag_column]
        if not token and not tag:
            return None
        self._check_tag(tag, cells)
        if self.has_positions:
            token = _without_position(token)
        return TaggedToken(token or " ", tag, self._sentence_id(cells))

    def _check_tag(self, tag: str, cells: list[str]) -> None:
        if parse_tag(tag) is None:
            raise UserError(not_a_tag(tag))
        for rival in self.rival_columns:
            if rival < len(cells) and cells[rival] != tag:
                raise UserError(
                    f"columns {rival + 1} and {self.tag_column + 1} both hold tags, and differ. "
                    'Add a first line that names the columns, such as "token gold predicted".'
                )

    def _sentence_id(self, cells: list[str]) -> str:
        column = self.sentence_id_column
        return cells[column] if column is not None and column < len(cells) else ""


def _without_position(token: str) -> str:
    match = WITH_POSITION.fullmatch(token)
    if match is None:
        raise UserError(f"{shown(token)} lacks the position that earlier tokens end in.")
    return match[1]


def split_cells(line: str, separator: str) -> list[str]:
    """Returns a line's cells, less the quotes and trailing empty cells that a spreadsheet adds."""
    if separator == " " or separator not in line:
        return line.split()
    mark = re.escape(separator)
    quoted_cell = rf'"(?:[^"\t]|"")+"(?={mark}|$)'
    plain_cell = f"[^{mark}]*"
    written = re.findall(f"{mark}({quoted_cell}|{plain_cell})", separator + line.rstrip("\n"))
    is_all_quoted = line.rstrip().endswith('"')
    cells = [_unquoted(cell, is_all_quoted) for cell in written]
    if len(cells) > 2 and cells[:2] == ["", ""] and parse_tag(cells[2]):
        cells[:2] = [separator]  # the separator is itself the token, and nobody quoted it
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _unquoted(cell: str, is_all_quoted: bool) -> str:
    """Quotes that no spreadsheet would have needed are part of the token."""
    match = _QUOTED.fullmatch(cell)
    if match:
        needs_quotes = any(mark in match[1] for mark in ('"', *SEPARATORS))
        if needs_quotes or is_all_quoted:
            cell = match[1].replace('""', '"')
    return cell.strip() or cell  # a token may be a space
