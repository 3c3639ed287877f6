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
        files = sorted(draft.iterdir(), key=lambda file: file.name == last)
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
    """After a power cut, ``target`` is either as it was or the whole draft."""
    flush_to_disk(draft)
    draft.replace(target)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:  # Windows flushes only what is open for writing
        os.fsync(file.fileno())


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """An unused hidden name. Nothing is left under it, even if the process is told to end."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid.uuid4().hex}.part"
    with _unwinding_before_the_end():
        try:
            yield draft
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            draft.unlink(missing_ok=True)


@contextmanager
def _unwinding_before_the_end() -> Iterator[None]:
    """A signal that would end the process still does so, once the block has cleaned up."""
    received: list[int] = []

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise SystemExit(128 + number)

    borrowed = []
    if threading.current_thread() is threading.main_thread():
        for name in ENDING_SIGNALS:
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, unwind)
                borrowed.append(number)
    try:
        yield
    finally:
        for number in borrowed:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
