"""A dictionary file: a phrase and its type on each line, as a spreadsheet or jieba saves it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.cells import cells_of
from bert_crf.corpus.parsing.input_file import InputFile, is_fence
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.parts_of_speech import is_part_of_speech, name_type
from bert_crf.corpus.parsing.rule_types import RuleTypes

DELIMITERS = "\t,;，|；：:"
INVISIBLE = "\0\u200b\ufeff"  # a phrase that kept one of these would never match
HEADER_WITHIN = 10  # lines

_QUOTED = re.compile(r"\"(.*)\"|'(.*)'|“(.*)”")
_JIEBA_LINE = re.compile(r"\s*(\S+)\s+\d+(?:\s+(\S+))?\s*")


class Header(NamedTuple):
    line: int
    delimiter: str
    phrase_column: int
    type_column: int


class DictionaryFile:
    def __init__(self, source: InputFile, types: Collection[str]) -> None:
        self.source = source
        self.types = RuleTypes(types)
        self.has_model = bool(types)
        self.header = _find_header(source, self.types.names)
        self.is_spaced = not any(_has_delimiter(line) for _, line in source.head)
        counted = [match for _, line in source.head if (match := _JIEBA_LINE.fullmatch(line))]
        has_jieba_tags = any(is_part_of_speech(match[2] or "") for match in counted)
        is_all_counted = len(counted) == len(source.head)
        has_chinese = not all(match[1].isascii() for match in counted)
        self.is_jieba = has_jieba_tags or (is_all_counted and has_chinese)

    def entries(self) -> Iterator[tuple[int, str, str]]:
        """Each entry's line, phrase and type."""
        for number, line in self.source.lines():
            if self.header and number <= self.header.line:
                continue
            if not line.strip().strip(DELIMITERS + '"') or is_fence(line):
                continue
            phrase, tag = self._split(number, line.rstrip("\n"))
            phrase, label = phrase.strip(INVISIBLE), self.types.known(tag)
            if self.is_jieba and not self.has_model:
                label = label or name_type(tag)
            if phrase and label:
                yield number, phrase, label
            elif line.startswith("#") and "\t" not in line:
                self.source.note(number, "comment lines, skipped")
            elif self.is_jieba and (not tag or is_part_of_speech(tag)):
                self.source.note(number, "dictionary words of no type that the model has, skipped")
            elif phrase and (new_type := self._new_type(line, phrase, tag)):
                yield number, phrase, new_type
            else:
                problem = f"expected a phrase, a tab and a type: {shown(line.strip())}"
                raise self.source.error(number, problem)

    def _new_type(self, line: str, phrase: str, tag: str) -> str | None:
        """None where the tag may be the end of a phrase that lacks its type, as in New York."""
        if " " in tag and "\t" not in line:
            return None
        if not _has_delimiter(line) and not self.header:
            looks_like_a_type = tag.isupper() or not (phrase + tag).isascii()
            if not self.is_spaced or not looks_like_a_type:
                return None
        return self.types.known_or_new(tag)

    def _split(self, number: int, line: str) -> tuple[str, str]:
        """The phrase and the type as written. Either is empty if the line lacks it."""
        if self.header:
            cells = _cells(line, self.header.delimiter)
            columns = self.header.phrase_column, self.header.type_column
            if self.header.delimiter != " " and max(columns) < len(cells):
                return cells[columns[0]], cells[columns[1]]
        if self.is_jieba and (match := _JIEBA_LINE.fullmatch(line)):
            return _unquoted(match[1]), match[2] or ""
        readings = []
        for delimiter in "\t" if "\t" in line.strip() else DELIMITERS + " ":
            if delimiter in line or delimiter == " ":
                phrase, tag = self._phrase_and_tag(number, line, delimiter)
                if self.types.known(tag):
                    return phrase, tag
                readings.append((phrase, tag))
        return readings[0]

    def _phrase_and_tag(self, number: int, line: str, delimiter: str) -> tuple[str, str]:
        cells = [cell for cell in _cells(line, delimiter) if cell]
        if len(cells) < 2:
            return "".join(cells), ""
        *words, tag = cells
        if delimiter != " " and not self.types.known(tag):
            if self.types.known(cells[1]):  # remarks follow
                return cells[0], cells[1]
            if len(cells) == 2 and self.types.known(cells[0]) not in (None, "O"):
                return cells[1], cells[0]
        has_number = len(words) > 1 and words[-1].isdecimal()
        if delimiter == " " and has_number and (self.types.known(tag) or not _has_delimiter(line)):
            raise self.source.error(
                number,
                f"{words[-1]} may be a frequency or part of the phrase. Put a tab before the type.",
            )
        if delimiter == " ":
            return _unquoted(line.rsplit(maxsplit=1)[0].strip()), tag
        if len(words) == 1 or (len(words) == 2 and has_number):
            return words[0], tag
        return "", ""


def _find_header(source: InputFile, known_types: Collection[str]) -> Header | None:
    for number, line in source.head[:HEADER_WITHIN]:
        for delimiter in DELIMITERS + " ":
            cells = _cells(line, delimiter)
            types = names.matching(cells, names.TYPE)
            if not types or len(cells) < 2:
                continue
            phrases = names.matching(cells, names.PHRASE)
            is_first_pair = len(cells) == 2 and number == source.head[0][0]
            if not phrases and is_first_pair and types[0] not in known_types:
                phrases = [cell for cell in cells if cell != types[0]]
            if phrases:
                return Header(number, delimiter, cells.index(phrases[0]), cells.index(types[0]))
    return None


def _has_delimiter(line: str) -> bool:
    return not line.startswith("# ") and any(delimiter in line.strip() for delimiter in DELIMITERS)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return [_unquoted(cell) for cell in line.split()]
    if delimiter == "\t" or '"' not in line:  # beside tabs, a lone quotation mark is text
        return [_unquoted(cell.strip()) for cell in line.split(delimiter)]
    return [cell.strip() for cell in cells_of(line, delimiter)]


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell)
    return match[match.lastindex or 0].replace('""', '"').strip() if match else cell
