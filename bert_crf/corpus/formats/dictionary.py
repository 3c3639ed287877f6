"""A dictionary file: a phrase and its type on each line, as a spreadsheet or jieba saves it."""

import re
from collections.abc import Collection, Iterator, Sequence

from bert_crf.corpus.formats.dictionary_lines import (
    DELIMITERS,
    SPACE,
    find_header,
    has_delimiter,
    split_line,
    unquoted,
)
from bert_crf.corpus.notes import COMMENTS
from bert_crf.corpus.parsing.cleaning import without_padding
from bert_crf.corpus.parsing.input_file import InputFile, Line, is_fence
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.parts_of_speech import is_part_of_speech, name_type
from bert_crf.corpus.parsing.rule_types import RuleTypes

# A word, its frequency, and perhaps its part of speech.
_JIEBA_LINE = re.compile(r"\s*(?P<word>\S+)\s+\d+(?:\s+(?P<tag>\S+))?\s*")
# A repeat of \d, of a set or of any character, which a phrase hardly has.
_REPEAT = re.compile(r"(?:\\[dsw]|[\].])(?:[+*]|\{\d)")

Reading = tuple[str, str]  # a phrase and its type as written; either is empty if a line lacks it


class DictionaryFile:
    """Reads one file. ``types`` are the model's, and there are none without a model."""

    def __init__(self, file: InputFile, types: Collection[str]) -> None:
        _refuse_patterns(file)
        self.file = file
        self.types = RuleTypes(types)
        self.has_model = bool(types)
        self.header = find_header(file, self.types.names)
        self.has_only_spaces = not any(has_delimiter(line) for _, line in file.head)
        self.is_jieba = _looks_like_jieba(file.head)

    def entries(self) -> Iterator[tuple[int, str, str]]:
        """Yields each entry's line, phrase and type."""
        for number, line in self.file.lines():
            if self.header and number <= self.header.line:
                continue
            is_empty_row = not line.strip().strip(DELIMITERS + '"')
            if is_empty_row or is_fence(line):
                continue
            phrase, written_type = self._read_line(number, line.rstrip("\n"))
            phrase = without_padding(phrase)
            label = self.types.known(written_type)
            if self.is_jieba and not self.has_model:
                label = label or name_type(written_type)

            if phrase and label:
                yield number, phrase, label
            elif line.startswith("#") and "\t" not in line:
                self.file.note(number, COMMENTS)
            elif self.is_jieba and (not written_type or is_part_of_speech(written_type)):
                self.file.note(number, "dictionary words of no type that the model has, skipped")
            elif phrase and self._is_new_type(written_type, phrase, line):
                yield number, phrase, written_type
            else:
                problem = f"expected a phrase, a tab and a type: {shown(line.strip())}"
                raise self.file.error(number, problem)

    def _is_new_type(self, written_type: str, phrase: str, line: str) -> bool:
        """False where it may be the end of a phrase that lacks its type, as in New York."""
        if SPACE in written_type and "\t" not in line:
            return False
        if not has_delimiter(line) and not self.header:
            looks_like_a_type = written_type.isupper() or not (phrase + written_type).isascii()
            if not self.has_only_spaces or not looks_like_a_type:
                return False
        return self.types.known_or_new(written_type) is not None

    def _read_line(self, number: int, line: str) -> Reading:
        """Reads by the header, or as jieba's, or else by the delimiter that gives a known type."""
        if self.header and self.header.delimiter != SPACE:
            cells = split_line(line, self.header.delimiter)
            if max(self.header.phrase_column, self.header.type_column) < len(cells):
                return cells[self.header.phrase_column], cells[self.header.type_column]
        jieba_line = _JIEBA_LINE.fullmatch(line) if self.is_jieba else None
        if jieba_line:
            return unquoted(jieba_line["word"]), jieba_line["tag"] or ""

        readings = []
        for delimiter in _delimiters_to_try(line):
            if delimiter == SPACE:
                phrase, written_type = self._read_spaced(number, line)
            else:
                phrase, written_type = self._read_delimited(line, delimiter)
            if self.types.known(written_type):
                return phrase, written_type
            readings.append((phrase, written_type))
        return readings[0]

    def _read_delimited(self, line: str, delimiter: str) -> Reading:
        cells = [cell for cell in split_line(line, delimiter) if cell]
        if len(cells) < 2:
            return "".join(cells), ""
        first, second, last = cells[0], cells[1], cells[-1]
        if not self.types.known(last):
            if self.types.known(second):  # remarks follow
                return first, second
            is_type_first = len(cells) == 2 and self.types.known(first) not in (None, "O")
            if is_type_first:
                return second, first
        has_frequency = len(cells) == 3 and second.isdecimal()
        if len(cells) == 2 or has_frequency:
            return first, last
        return "", ""

    def _read_spaced(self, number: int, line: str) -> Reading:
        """The last word is the type, and all before it the phrase."""
        words = [word for word in split_line(line, SPACE) if word]
        if len(words) < 2:
            return "".join(words), ""
        before_type, written_type = words[-2:]
        has_number = len(words) > 2 and before_type.isdecimal()
        if has_number and (self.types.known(written_type) or not has_delimiter(line)):
            raise self.file.error(
                number,
                f"{before_type} may be a frequency or part of the phrase. "
                "Put a tab before the type.",
            )
        phrase, _ = line.rsplit(maxsplit=1)
        return unquoted(phrase.strip()), written_type


def _refuse_patterns(file: InputFile) -> None:
    """Raises if most lines are regular expressions, which as phrases would match nothing."""
    entries = [(number, line) for number, line in file.head if not line.startswith("#")]
    numbers = [number for number, line in entries if _REPEAT.search(line)]
    if 2 * len(numbers) > len(entries):
        problem = "these are regular expressions. Give the file as patterns, not as a dictionary."
        raise file.error(numbers[0], problem)


def _delimiters_to_try(line: str) -> list[str]:
    if "\t" in line.strip():  # then every other one is part of a cell
        return ["\t"]
    return [delimiter for delimiter in DELIMITERS if delimiter in line] + [SPACE]


def _looks_like_jieba(head: Sequence[Line]) -> bool:
    """Whether a line has a frequency and a part of speech, or all have one beside Chinese words."""
    words_with_frequency = []
    for _, line in head:
        jieba_line = _JIEBA_LINE.fullmatch(line)
        if jieba_line is None:
            continue
        if is_part_of_speech(jieba_line["tag"] or ""):
            return True
        words_with_frequency.append(jieba_line["word"])
    has_chinese = not "".join(words_with_frequency).isascii()
    return len(words_with_frequency) == len(head) and has_chinese
