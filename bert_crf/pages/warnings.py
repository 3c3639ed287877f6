"""The terminal's warnings, kept for a page, which may be read by someone who never saw them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_warnings() -> Iterator[list[str]]:
    """Gives a list, to which every warning that is logged inside the block is added."""
    keeper = _Keeper()
    logger = logging.getLogger("bert_crf")
    logger.addHandler(keeper)
    try:
        yield keeper.messages
    finally:
        logger.removeHandler(keeper)


class _Keeper(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())
