"""Ctrl-C and SIGTERM, held back until the run can be saved."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from bert_crf.machine.runtime import IS_LAUNCHED

_PARENT = os.getppid()


class StopRequests:
    """Inside its ``with`` block, a signal only sets ``is_waiting``, for the loop to act on."""

    def __init__(self) -> None:
        self._is_signalled = self._acts_at_once = False

    def __enter__(self) -> Self:
        is_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
        self._previous = {number: signal.signal(number, self._receive) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @property
    def is_waiting(self) -> bool:
        # A launcher that was killed outright passes nothing on, and only leaves an orphan.
        return self._is_signalled or (IS_LAUNCHED and os.getppid() != _PARENT)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Inside, the first request raises ``KeyboardInterrupt``."""
        self._acts_at_once = True
        try:
            if self.is_waiting:
                raise KeyboardInterrupt
            yield
        finally:
            self._acts_at_once = False

    def finish(self, work: Callable[[], None]) -> None:
        """Does ``work`` to its end, even while stopping. It may touch only the CPU's memory.

        A launcher kills this process five seconds after a request, but not a child forked since.
        """
        if IS_LAUNCHED and self._is_signalled and hasattr(os, "fork"):
            child = os.fork()
            if child == 0:  # this is the child
                try:
                    work()
                    os._exit(0)
                finally:
                    os._exit(1)
            _, status = os.waitpid(child, 0)
            if status == 0:
                return
        work()  # after a child's failure too, so that the cause is raised here

    def _receive(self, *_: object) -> None:
        self._is_signalled = True
        if self._acts_at_once:
            self._acts_at_once = False
            raise KeyboardInterrupt
