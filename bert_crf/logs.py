"""Progress and warnings go to standard error, from the main process only."""

import io
import logging
import os
import sys


def show_logs() -> None:
    """Unless the calling program has set up logging itself."""
    logger = logging.getLogger("bert_crf")
    if not logger.hasHandlers():
        logger.addHandler(_CurrentStandardError())
        logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
        logger.propagate = False


def log_in_utf8() -> None:
    """For the command line. Windows would write to a pipe or a file in its ANSI code page."""
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


class _CurrentStandardError(logging.Handler):
    """A progress bar replaces ``sys.stderr`` for a while, to print lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)
