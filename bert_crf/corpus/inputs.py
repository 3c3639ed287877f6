"""The files and folders to tag, read in turn. A file that cannot be read costs only itself."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bert_crf.core.errors import UserError
from bert_crf.corpus.options import Format, ReadOptions
from bert_crf.corpus.texts import InputText, open_input, texts_in, whole_text
from bert_crf.store.guard import OverwriteError, note_read

STANDARD_INPUT = Path("-")
# What Windows, Office and macOS's archives leave in a folder. Hidden files start with a dot.
LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
LONG_TEXT = 100_000  # characters; every model takes a shorter one

logger = logging.getLogger(__name__)


class _Extent(NamedTuple):
    bytes_before: int
    bytes: int
    lines: int


class Inputs:
    def __init__(self, paths: Sequence[Path], options: ReadOptions, *, are_documents: bool) -> None:
        self.options, self.are_documents = options, are_documents
        self.files: list[Path] = []
        for path in paths:
            if path.is_dir() and options.format not in (Format.BRAT, Format.DATASETS):
                self.files += files_in(path)
            else:
                self.files.append(path)
        if not self.files:
            raise UserError(f"{paths[0]}: this folder holds no files.")
        for file in self.files:
            note_read(file)  # now, and not after the files before it have been tagged
        self.are_several = len(paths) > 1 or paths[0].is_dir()
        self.failures = 0
        self._sizes = [_size(file) for file in self.files]
        self._all_bytes = sum(self._sizes)
        self._extents: dict[str, _Extent] = {}

    def texts(self, check_length: Callable[[int], None]) -> Iterator[InputText]:
        """``check_length`` raises if the model cannot take a text of that many characters."""
        bytes_before = 0
        for file, size in zip(self.files, self._sizes, strict=True):
            try:
                yield from self._texts_of(file, bytes_before, size, check_length)
            except UserError as error:
                if len(self.files) == 1 or isinstance(error, OverwriteError):
                    raise
                logger.error("%s", error)
                self.failures += 1
            bytes_before += size
        if self.failures == len(self.files):
            self.report_failures()  # before an earlier result is replaced with nothing

    def _texts_of(
        self, file: Path, bytes_before: int, size: int, check_length: Callable[[int], None]
    ) -> Iterator[InputText]:
        source = open_input(None if file == STANDARD_INPUT else file, self.options)
        if size:
            lines = 1 if self.are_documents else source.count_lines()
            self._extents[source.name] = _Extent(bytes_before, size, lines)
        for item in whole_text(source) if self.are_documents else texts_in(source):
            if len(item.text) > LONG_TEXT:
                try:
                    check_length(len(item.text))
                except UserError as error:
                    raise source.error(item.line, str(error)) from None
            yield item

    def place_of(self, item: InputText) -> dict[str, str | int]:
        """The fields that say where a result came from, unless that goes without saying."""
        if self.are_documents:
            return {"file": item.file}
        return {"file": item.file, "line": item.line} if self.are_several else {}

    def share_done(self, item: InputText) -> float | None:
        """How much of the input ends with this text. None if that is unknown, as in a pipe."""
        extent = self._extents.get(item.file)
        if extent is None:
            return None
        return (extent.bytes_before + extent.bytes * item.line / extent.lines) / self._all_bytes

    def report_failures(self) -> None:
        if self.failures:
            count = f"{self.failures:,} of {len(self.files):,} files"
            raise UserError(f"{count} could not be read to the end; they are named above.")


def files_in(folder: Path, above: Sequence[Path] = ()) -> list[Path]:
    """At any depth, in order of name. A folder that cannot be listed stands for itself."""
    if folder.resolve() in above:  # a link back to one of its parents
        return []
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith(LITTER))
        inner_folders = {path for path in paths if path.is_dir()}
    except OSError:
        return [folder]
    files = []
    for path in paths:
        if path in inner_folders:
            files += files_in(path, [*above, folder.resolve()])
        elif not path.is_fifo():  # nothing may ever come through it
            files.append(path)
    return files


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0
