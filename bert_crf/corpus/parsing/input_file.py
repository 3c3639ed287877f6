"""A file being read: its numbered lines, and errors and notes that name a place in it."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from python_calamine import CalamineSheet

from bert_crf.core.errors import Option, UserError
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import ReadOptions
from bert_crf.corpus.parsing import workbooks
from bert_crf.corpus.parsing.begins import BeginTally
from bert_crf.corpus.parsing.ends import EndTally
from bert_crf.store.guard import STANDARD_INPUT, note_read

# Generous, because an annotation tool may export a whole project as one line.
MAX_LINE_LENGTH = 100_000_000
HEAD_LINES = 300
HEAD_CHARACTERS = 200_000
BLOCK_BYTES = 2**20

_LINE_END = re.compile("\r\n?")
_FENCE = re.compile(r"```[A-Za-z]*\s*")

Line = tuple[int, str]  # its number, from 1, and its content


@dataclass
class InputFile:
    """A text file, a workbook or standard input, with the options that it is read by.

    A dataset or a list of records has one too, only to name places in its errors and notes.
    """

    path: Path
    options: ReadOptions
    notes: Notes
    is_standard_input: bool = False
    # What reading has shown so far:
    is_table: bool = False
    has_end_tags: bool = False  # once it has, an entity that lacks one counts as repaired
    begins: BeginTally = field(default_factory=BeginTally)
    ends: EndTally = field(default_factory=EndTally)

    def __post_init__(self) -> None:
        note_read(STANDARD_INPUT if self.is_standard_input else self.path)

    @cached_property
    def name(self) -> str:
        return str(self.path)

    @property
    def is_workbook(self) -> bool:
        return workbooks.is_workbook(self.path)

    @cached_property
    def sheet(self) -> CalamineSheet:
        with self._explaining_os_errors(), self.path.open("rb") as binary:
            return workbooks.load_sheet(binary, self.name, self.options)

    def at(self, path: Path) -> "InputFile":
        """Returns another file, which shares this one's options and notes."""
        return replace(self, path=path, is_standard_input=False, begins=BeginTally())

    def place(self, line: int) -> str:
        return f"{self.name}:{line}"

    def error(self, line: int, *message: str | Option) -> UserError:
        return UserError(f"{self.place(line)}: ", *message)

    def note(self, line: int, kind: str) -> None:
        self.notes.add(kind, self.place(line))

    @cached_property
    def head(self) -> list[Line]:
        """The first lines that are not blank, from which the format is recognised."""
        head = []
        characters = 0
        for number, line in self.lines():
            if is_blank(line):
                continue
            head.append((number, line[:HEAD_CHARACTERS].rstrip("\n")))
            characters += len(line)
            if len(head) == HEAD_LINES or characters > HEAD_CHARACTERS:
                break
        return head

    @property
    def first_line_number(self) -> int:
        """The number of the first line that is not blank. The file must have one."""
        number, _ = self.head[0]
        return number

    def lines(self, *, keep_ends: bool = False) -> Iterable[Line]:
        """Returns the lines from the start, as often as asked. A pipe is held in memory for that.

        CR and CR LF become a line feed, unless ``keep_ends`` is set.
        """
        if self.path.is_file():
            return self.stream("" if keep_ends else None)
        if keep_ends:
            return self._piped_lines
        return ((number, _LINE_END.sub("\n", line)) for number, line in self._piped_lines)

    def plain_lines(self) -> Iterator[Line]:
        """Yields lines as they arrive, without their ends. As for ``wc``, a lone CR ends none."""
        for number, line in self.stream("\n"):
            is_from_old_mac = number == 1 and "\r" in line and not line.endswith("\n")
            if is_from_old_mac:
                yield from enumerate(line.removesuffix("\r").split("\r"), 1)
            else:
                yield number, line.rstrip("\r\n")

    def stream(self, newline: str | None = None) -> Iterator[Line]:
        """Yields lines as they arrive, so a pipe's only once. ``newline`` is as for ``open``.

        A workbook's lines are its rows, so every reader takes one, and names its rows in errors.
        """
        if self.is_workbook:
            for number, row in enumerate(workbooks.rows_of(self.sheet), 1):
                yield number, workbooks.as_line(row)
        else:
            with self._explaining_os_errors():
                yield from self._decoded_lines(newline)

    def count_lines(self) -> int:
        """Counts the lines roughly, without decoding them."""
        if self.is_workbook:
            last_row, _ = self.sheet.end or (0, 0)
            return last_row + 1
        count = 1
        with self._explaining_os_errors(), self.path.open("rb") as binary:
            for block in iter(partial(binary.read, BLOCK_BYTES), b""):
                count += block.count(b"\n")
        return count

    @cached_property
    def _piped_lines(self) -> list[Line]:
        return list(self.stream(""))

    def _decoded_lines(self, newline: str | None) -> Iterator[Line]:
        target = sys.stdin.fileno() if self.is_standard_input else self.path
        may_close = not self.is_standard_input
        encoding = self.options.encoding
        number = 0
        try:
            with open(target, encoding=encoding, newline=newline, closefd=may_close) as text:
                read_line = partial(text.readline, MAX_LINE_LENGTH)
                for number, line in enumerate(iter(read_line, ""), 1):
                    if len(line) == MAX_LINE_LENGTH:
                        raise self.error(number, f"a line must be under {len(line):,} characters.")
                    if number == 1:
                        line = line.removeprefix("\ufeff")
                    yield number, line
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):  # it concerns a block of several lines
                number += error.object.count(b"\n", 0, error.start)
            raise self.error(number + 1, *_undecodable(encoding)) from None
        except LookupError:
            raise UserError(f"Unknown encoding {encoding!r}. Try utf-8 or gb18030.") from None

    @contextmanager
    def _explaining_os_errors(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:  # which Windows also says of a file that Excel holds
            advice = "Check that it is a file, and close any program that has it open."
            raise UserError(f"{self.name}: {error.strerror}. {advice}") from None
        except OSError as error:
            raise UserError(f"{self.name}: {error.strerror}. Check the path.") from None


def _undecodable(encoding: str) -> list[str | Option]:
    """The message for bytes that are not in this encoding."""
    if codecs.lookup(encoding).name != "utf-8":
        return [
            f"this is not {encoding} text. If your files differ in encoding, save them all as "
            "UTF-8, and leave out ",
            Option("encoding"),
            ".",
        ]
    return [
        f"this is not {encoding} text. Unpack an archive, and save a document as text. For "
        "GBK, as Chinese Windows saves it, pass ",
        Option("encoding", "gb18030"),
        "; for Excel's Unicode text, ",
        Option("encoding", "utf-16"),
        ".",
    ]


def is_fence(line: str) -> bool:
    """Whether the line is Markdown's code fence, which text copied from a chat brings along."""
    return line.startswith("```") and _FENCE.fullmatch(line) is not None


def is_blank(line: str) -> bool:
    """Whether the line holds nothing to read: only white space, or a code fence."""
    return not line.strip() or is_fence(line)
