"""Progress and warnings go to standard error, from the main process only."""

import io
import logging
import os
import sys


def show_logs() -> None:
    """Sends our messages to standard error, unless the calling program has set up logging."""
    logger = logging.getLogger("bert_crf")
    if not logger.hasHandlers():
        is_main_process = os.environ.get("RANK", "0") == "0"
        logger.addHandler(_CurrentStandardError())
        logger.setLevel(logging.INFO if is_main_process else logging.ERROR)
        logger.propagate = False


def log_in_utf8() -> None:
    """Makes a redirected standard error UTF-8, where Windows would use its ANSI code page."""
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


class _CurrentStandardError(logging.Handler):
    """Looks up ``sys.stderr`` for each message, since a progress bar replaces it for a while."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)
