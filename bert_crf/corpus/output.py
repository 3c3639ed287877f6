"""Where a command's results go."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from bert_crf.core.errors import UserError
from bert_crf.store.writing import replacing


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """UTF-8 standard output, or a file. A failure leaves the file as it was."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    with (
        output_path(path) as target,
        target.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as stream,
    ):
        yield stream


@contextmanager
def output_path(path: Path) -> Iterator[Path]:
    """Where to write, so that ``path`` changes only if the block succeeds."""
    is_special = path.exists() and not path.is_file()  # /dev/null or a pipe cannot be replaced
    try:
        with nullcontext(path) if is_special else replacing(path) as target:
            yield target
    except OSError as error:
        raise UserError(f"{path}: not written: {error.strerror or error}.") from None
