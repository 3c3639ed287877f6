"""Files and folders that appear whole or not at all.

Close every file of a draft before its block ends: Windows cannot rename what is open.
"""

import errno
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

# These end a process without running its `finally` blocks. Each system has only some of them.
ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft file that takes the place of ``path`` if the block succeeds."""
    target = path.resolve()  # write through a link, not over it
    with _draft_in(target.parent) as draft:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        move_into_place(draft, target)


@contextmanager
def filling(path: Path, *, last: str) -> Iterator[Path]:
    """A draft folder whose files appear in the new or empty folder ``path`` if the block succeeds.

    An existing folder may be a mount point or the working directory, so it is never replaced.
    It gets the files one by one, ending with ``last``, without which the others are of no use.
    """
    target = path.resolve()
    is_new = not target.exists()
    with _draft_in(target.parent if is_new else target) as draft:
        draft.mkdir()
        yield draft
        files = sorted(draft.iterdir(), key=lambda file: file.name == last)  # True sorts last
        for file in files:
            flush_to_disk(file)
        if is_new:
            draft.rename(target)  # fails if files have appeared there meanwhile
            return
        if list(target.iterdir()) != [draft]:
            raise OSError(errno.ENOTEMPTY, "other files have appeared there")
        for file in files:
            file.rename(target / file.name)


def move_into_place(draft: Path, target: Path) -> None:
    """Renames ``draft`` to ``target``, which even after a power cut is the old file or the new."""
    flush_to_disk(draft)
    draft.replace(target)


def flush_to_disk(path: Path) -> None:
    """Returns once the file's content is on the disk itself."""
    with path.open("rb+") as file:  # Windows flushes only what is open for writing
        os.fsync(file.fileno())


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Yields an unused hidden name, and removes what is under it even if the process is ended."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid.uuid4().hex}.part"
    with _cleaning_up_on_signals():
        try:
            yield draft
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            draft.unlink(missing_ok=True)


@contextmanager
def _cleaning_up_on_signals() -> Iterator[None]:
    """Inside, a signal that would end the process first runs the ``finally`` blocks."""
    received: list[int] = []

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise SystemExit(128 + number)

    borrowed = _unhandled_ending_signals()
    for number in borrowed:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in borrowed:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _unhandled_ending_signals() -> list[int]:
    """Those that the program has no handler for, and that this thread may give one."""
    if threading.current_thread() is not threading.main_thread():
        return []
    numbers = []
    for name in ENDING_SIGNALS:
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            numbers.append(number)
    return numbers
