"""The layout of a column file, and one of its lines read by it."""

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


class Row(NamedTuple):
    token: str
    tag: str
    sentence_id: str


@dataclass(frozen=True)
class ColumnFormat:
    separator: str = " "
    width: int = 2
    token: int = 0
    tag: int = 1
    sentence_id: int | None = None
    header_line: int = 0
    has_positions: bool = False
    has_other_tags: bool = False
    rival_tags: tuple[int, ...] = ()  # unnamed columns that may be the true tags as well

    def parse(self, line: str) -> Row | None:
        """None between sentences. A UserError says what is wrong with the line."""
        cells = split_cells(line, self.separator)
        if not cells or cells[0] == "-DOCSTART-":
            return None
        if len(cells) == self.width - 1 and line[0].isspace() and cells[0].strip():
            cells.insert(0, line[0])  # the token is white space, so splitting lost it
        if not max(self.token, self.tag) < len(cells) <= self.width:
            raise UserError(
                f"expected {self.width} columns with a token and its tag, but found "
                f"{shown(line.rstrip())}. Correct the line, or name another ",
                Option("format"),
                ".",
            )
        token, tag = cells[self.token], cells[self.tag]
        if not token and not tag:
            return None
        if parse_tag(tag) is None:
            raise UserError(not_a_tag(tag))
        for rival in self.rival_tags:
            if rival < len(cells) and cells[rival] != tag:
                raise UserError(
                    f"columns {rival + 1} and {self.tag + 1} both hold tags, and differ. Add a "
                    'first line that names the columns, such as "token gold predicted".'
                )
        if self.has_positions:
            if not (match := WITH_POSITION.fullmatch(token)):
                raise UserError(f"{shown(token)} lacks the position that earlier tokens end in.")
            token = match[1]
        has_id = self.sentence_id is not None and self.sentence_id < len(cells)
        return Row(token or " ", tag, cells[self.sentence_id or 0] if has_id else "")


def split_cells(line: str, separator: str) -> list[str]:
    """Without the quotes and the trailing empty cells that a spreadsheet adds."""
    if separator == " " or separator not in line:
        return line.split()
    mark = re.escape(separator)
    cell = rf'{mark}("(?:[^"\t]|"")+"(?={mark}|$)|[^{mark}]*)'  # quoted, or else plain
    found = re.findall(cell, separator + line.rstrip("\n"))
    is_all_quoted = line.rstrip().endswith('"')
    cells = [_unquoted(text, is_all_quoted) for text in found]
    if cells[:2] == ["", ""] and parse_tag("".join(cells[2:3])):
        cells[:2] = [separator]  # the separator is itself the token, and nobody quoted it
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _unquoted(cell: str, is_all_quoted: bool) -> str:
    """Quotes that no spreadsheet would have needed are part of the token."""
    match = _QUOTED.fullmatch(cell)
    if match and (is_all_quoted or set(match[1]) & {'"', *SEPARATORS}):
        cell = match[1].replace('""', '"')
    return cell.strip() or cell
