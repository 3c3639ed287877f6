"""Which column of a column file holds what, worked out from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from bert_crf.corpus.formats import names
from bert_crf.corpus.source import Line, shown
from bert_crf.corpus.tags import ROLES, not_a_tag, parse_tag

SEPARATORS = ("\t", " ", ",", ";", "|", "/", "，")
# The Weibo corpus follows each character with its position in the word.
_WITH_POSITION = re.compile(r"(.\ufffd*)(?:0|[1-9][0-9]?)")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


class Row(NamedTuple):
    token: str
    tag: str
    sentence_id: str


@dataclass(frozen=True)
class Layout:
    separator: str = " "
    width: int = 2
    token: int = 0
    tag: int = 1
    sentence_id: int | None = None
    header_line: int = 0
    has_positions: bool = False
    has_other_tags: bool = False

    def parse(self, line: str) -> Row | None:
        """None between sentences. A ValueError says what is wrong with the line."""
        cells = split_cells(line, self.separator)
        if not cells or cells[0] == "-DOCSTART-":
            return None
        if len(cells) == self.width - 1 and line[0].isspace():
            cells.insert(0, line[0])
        if not max(self.token, self.tag) < len(cells) <= self.width:
            raise ValueError(
                f"expected {self.width} columns with a token and its tag, but found "
                f"{shown(line.rstrip())}. Correct the line, or name another --format."
            )
        token, tag = cells[self.token] or " ", cells[self.tag]
        if parse_tag(tag) is None:
            raise ValueError(not_a_tag(tag))
        if self.has_positions:
            if not (match := _WITH_POSITION.fullmatch(token)):
                raise ValueError(f"{shown(token)} lacks the position that earlier tokens end in.")
            token = match[1]
        return Row(token, tag, "".join(cells[self.sentence_id :][:1]) if self.has_ids else "")

    @property
    def has_ids(self) -> bool:
        return self.sentence_id is not None


def split_cells(line: str, separator: str) -> list[str]:
    """Without the quotes and the trailing empty cells that a spreadsheet adds."""
    if separator == " " or separator not in line:
        return line.split()
    line = line.rstrip().rstrip(f"{separator} ")
    mark = re.escape(separator)
    # A cell is quoted, or is the separator itself as the line's token, or is plain.
    cell = rf'(?:^|{mark})("(?:[^"]|"")+"(?={mark}|$)|^{mark}(?={mark})|[^{mark}]*)'
    if line.startswith(separator) and not line.startswith(separator * 2):
        return ["", *split_cells(line[1:], separator)]
    return [_unquoted(found) for found in re.findall(cell, line)] if line else []


def _unquoted(cell: str) -> str:
    if match := _QUOTED.fullmatch(cell):
        cell = match[1].replace('""', '"')
    return cell.strip() or cell


def find_layout(head: Sequence[Line]) -> Layout | None:
    """None if this is no column file."""
    short_lines = [(number, line) for number, line in head if len(line) < 1000]
    if len(short_lines) * 2 <= len(head):
        return None
    return next(filter(None, (_layout(short_lines, mark) for mark in SEPARATORS)), None)


def _layout(head: Sequence[Line], separator: str) -> Layout | None:
    if separator != " " and sum(separator in line for _, line in head) * 2 <= len(head):
        return None
    numbered = [(n, split_cells(line, separator)) for n, line in head if line[:2] != "# "]
    numbered = numbered or [(n, split_cells(line, separator)) for n, line in head]
    header_line, header = next(((n, r) for n, r in numbered[:10] if names.is_header(r)), (0, []))
    rows = [row for number, row in numbered if row and number > header_line]
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    tagged = [i for i, cells in enumerate(columns) if _mostly([parse_tag(c) for c in cells])]
    if width < 2 or not tagged or len(columns[0]) * 2 < len(rows):
        return None
    if separator == "/" and any(len(cell.split()) > 1 for cells in columns for cell in cells):
        return None
    # Bare B, M, E and S beside real tags mark words, not entities.
    typed = [i for i in tagged if not set(columns[i]) <= set(ROLES)] or tagged
    tag = next((i for i in _named(header, names.LABELS) if i in tagged), typed[-1])
    others = [i for i in range(width) if i != tag]
    wordy = [i for i in others if not all(cell.isdigit() for cell in columns[i])]
    named = [i for i in _named(header, names.TOKENS + names.TEXT) if i in others]
    token = (named or [i for i in wordy if i < tag or tag == 0] or others)[0]
    repeating = [i for i in range(token) if _mostly([a == b for a, b in pairwise(columns[i])])]
    ids = _named(header, names.SENTENCE_ID) or [i for i in repeating if i != tag]
    return Layout(
        separator=separator,
        width=max(width, len(header)),
        token=token,
        tag=tag,
        sentence_id=ids[0] if ids else None,
        header_line=header_line,
        has_positions=_has_positions(columns[token]),
        has_other_tags=not header and bool(set(typed) - {tag, token}),
    )


def _named(header: Sequence[str], wanted: tuple[str, ...]) -> list[int]:
    return [header.index(name) for name in names.matching(header, wanted)]


def _mostly(values: Sequence[object]) -> bool:
    return sum(map(bool, values)) * 2 >= len(values) > 0


def _has_positions(tokens: Sequence[str]) -> bool:
    matches = sum(_WITH_POSITION.fullmatch(token) is not None for token in tokens)
    return matches >= 0.9 * len(tokens) and not "".join(tokens).isascii()
