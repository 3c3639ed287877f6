"""The files and folders to tag, read in turn. A file that cannot be read costs only itself."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bert_crf.core.errors import UserError
from bert_crf.corpus.options import FOLDER_FORMATS, ReadOptions
from bert_crf.corpus.texts import InputText, open_input, texts_in, whole_text
from bert_crf.store.guard import OverwriteError, note_read

STANDARD_INPUT = Path("-")
# What Windows, Office and macOS's archives leave in a folder. Hidden files start with a dot.
LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
LONG_TEXT = 100_000  # characters; every model takes a shorter one

logger = logging.getLogger(__name__)


class _Extent(NamedTuple):
    """Where a file lies in the whole input."""

    bytes_before: int
    bytes: int
    lines: int


class Inputs:
    """The files that the paths name. With ``are_documents``, each of them is one text."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions, *, are_documents: bool) -> None:
        self.options = options
        self.are_documents = are_documents
        self.files: list[Path] = []
        for path in paths:
            if path.is_dir() and options.format not in FOLDER_FORMATS:
                self.files += files_in(path)
            else:
                self.files.append(path)
        if not self.files:
            raise UserError(f"{paths[0]}: this folder holds no files.")
        for path in self.files:
            note_read(path)  # now, and not after the files before it have been tagged
        self.are_several = len(paths) > 1 or paths[0].is_dir()
        self.failures = 0
        self._sizes = [_size(path) for path in self.files]
        self._all_bytes = sum(self._sizes)
        self._extents: dict[str, _Extent] = {}

    def texts(self, check_length: Callable[[int], None]) -> Iterator[InputText]:
        """Yields every file's texts. ``check_length`` raises at a length that is too great."""
        bytes_before = 0
        for path, size in zip(self.files, self._sizes, strict=True):
            try:
                yield from self._texts_of(path, bytes_before, size, check_length)
            except UserError as error:
                if len(self.files) == 1 or isinstance(error, OverwriteError):
                    raise
                logger.error("%s", error)
                self.failures += 1
            bytes_before += size
        if self.failures == len(self.files):
            self.report_failures()  # before an earlier result is replaced with nothing

    def _texts_of(
        self, path: Path, bytes_before: int, size: int, check_length: Callable[[int], None]
    ) -> Iterator[InputText]:
        file = open_input(None if path == STANDARD_INPUT else path, self.options)
        if size:
            lines = 1 if self.are_documents else file.count_lines()
            self._extents[file.name] = _Extent(bytes_before, size, lines)
        input_texts = [whole_text(file)] if self.are_documents else texts_in(file)
        for input_text in input_texts:
            if len(input_text.text) > LONG_TEXT:
                try:
                    check_length(len(input_text.text))
                except UserError as error:
                    raise file.error(input_text.line, str(error)) from None
            yield input_text

    def place_of(self, input_text: InputText) -> dict[str, str | int]:
        """Returns the fields that say where a result came from. One file's lines need none."""
        if self.are_documents:
            return {"file": input_text.file}
        if self.are_several:
            return {"file": input_text.file, "line": input_text.line}
        return {}

    def share_done(self, input_text: InputText) -> float | None:
        """Returns the share of the input that ends with this text, or None, as for a pipe."""
        extent = self._extents.get(input_text.file)
        if extent is None:
            return None
        share_of_file = input_text.line / extent.lines
        return (extent.bytes_before + share_of_file * extent.bytes) / self._all_bytes

    def report_failures(self) -> None:
        """Raises if any file could not be read."""
        if self.failures:
            count = f"{self.failures:,} of {len(self.files):,} files"
            raise UserError(f"{count} could not be read to the end; they are named above.")


def files_in(folder: Path, above: Sequence[Path] = ()) -> list[Path]:
    """Lists files at any depth, by name. A folder that cannot be listed stands for itself."""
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


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
