"""Opens the file or stream that a command's results go to."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bert_crf.core.errors import UserError
from bert_crf.store.writing import replacing


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Opens a file or, for None, standard output, as UTF-8. A failure leaves a file as it was."""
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
    """Yields the path to write to, so that ``path`` changes only if the block succeeds."""
    is_special = path.exists() and not path.is_file()  # /dev/null or a pipe cannot be replaced
    try:
        if is_special:
            yield path
        else:
            with replacing(path) as scratch:
                yield scratch
    except OSError as error:
        raise UserError(f"{path}: not written: {error.strerror or error}.") from None
