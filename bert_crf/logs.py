"""Progress and warnings go to standard error, from the main process only."""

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


class _CurrentStandardError(logging.Handler):
    """A progress bar replaces ``sys.stderr`` for a while, to print lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)
