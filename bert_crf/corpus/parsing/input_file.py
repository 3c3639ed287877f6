"""A file being read: its numbered lines, and errors and notes that name a place in it."""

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
from bert_crf.corpus.parsing.begins import Begins
from bert_crf.corpus.parsing.ends import Ends
from bert_crf.store.guard import STANDARD_INPUT, note_read

# Generous, because an annotation tool may export a whole project as one line.
MAX_LINE_LENGTH = 100_000_000
HEAD_LINES = 300
HEAD_CHARACTERS = 200_000

_LINE_END = re.compile("\r\n?")
_FENCE = re.compile(r"```[A-Za-z]*\s*")

Line = tuple[int, str]


@dataclass
class InputFile:
    path: Path
    options: ReadOptions
    notes: Notes
    is_standard_input: bool = False
    has_end_tags: bool = False  # so far; from then on, an entity that lacks one is a repair
    ends: Ends = field(default_factory=Ends)  # of the unquoted spans so far
    begins: Begins = field(default_factory=Begins)  # of the tags so far
    is_table: bool = False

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
        with self._explaining_os_errors(), self.path.open("rb") as file:
            return workbooks.load_sheet(file, self.name, self.options)

    def at(self, path: Path) -> "InputFile":
        """Another file, read in the same way."""
        return replace(self, path=path, is_standard_input=False, begins=Begins())

    def error(self, line: int, *message: str | Option) -> UserError:
        return UserError(f"{self.name}:{line}: ", *message)

    def note(self, line: int, kind: str) -> None:
        self.notes.add(kind, f"{self.name}:{line}")

    def stream(self, newline: str | None = None) -> Iterator[Line]:
        """Lines as they arrive. ``newline`` is ``open``'s: by default, each ends in a line feed.

        A workbook's lines are its rows, so every reader takes one, and names its rows in errors.
        """
        if self.is_workbook:
            yield from enumerate(map(workbooks.as_line, workbooks.rows_of(self.sheet)), 1)
            return
        with self._explaining_os_errors():
            yield from self._decoded_lines(newline)

    def _decoded_lines(self, newline: str | None) -> Iterator[Line]:
        file = sys.stdin.fileno() if self.is_standard_input else self.path
        encoding, number = self.options.encoding, 0
        is_own = not self.is_standard_input
        try:
            with open(file, encoding=encoding, newline=newline, closefd=is_own) as text:
                for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
                    if len(line) == MAX_LINE_LENGTH:
                        raise self.error(number, f"a line must be under {len(line):,} characters.")
                    yield number, line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):  # it concerns a block of several lines
                number += error.object.count(b"\n", 0, error.start)
            raise self.error(
                number + 1,
                f"this is not {encoding} text. Unpack an archive, and save a document as text. For "
                "GBK, as Chinese Windows saves it, pass ",
                Option("encoding", "gb18030"),
                "; for Excel's Unicode text, ",
                Option("encoding", "utf-16"),
                ".",
            ) from None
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

    def count_lines(self) -> int:
        """Roughly, and without decoding them."""
        if self.is_workbook:
            return (self.sheet.end or (0, 0))[0] + 1
        count = 1
        with self._explaining_os_errors(), self.path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                count += block.count(b"\n")
        return count

    def lines(self, *, keep_ends: bool = False) -> Iterable[Line]:
        """The same lines from the start, as often as asked."""
        if self.path.is_file():
            return self.stream("" if keep_ends else None)
        if keep_ends:
            return self._piped_lines
        return ((number, _LINE_END.sub("\n", line)) for number, line in self._piped_lines)

    @cached_property
    def _piped_lines(self) -> list[Line]:
        return list(self.stream(""))

    def plain_lines(self) -> Iterator[Line]:
        """Lines as they arrive, without their ends. As for ``wc``, a lone CR ends none."""
        for number, line in self.stream("\n"):
            if number == 1 and "\r" in line and not line.endswith("\n"):  # an old Mac's file
                yield from enumerate(line.removesuffix("\r").split("\r"), 1)
            else:
                yield number, line.rstrip("\r\n")

    @cached_property
    def head(self) -> list[Line]:
        """The first lines that are not blank, from which the format is recognised."""
        head, size = [], 0
        for number, line in self.lines():
            if line.strip() and not is_fence(line):
                head.append((number, line[:HEAD_CHARACTERS].rstrip("\n")))
                size += len(line)
                if len(head) == HEAD_LINES or size > HEAD_CHARACTERS:
                    break
        return head


def is_fence(line: str) -> bool:
    """Whether the line is Markdown's code fence, which text copied from a chat brings along."""
    return line.startswith("```") and _FENCE.fullmatch(line) is not None
