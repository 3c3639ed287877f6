"""How the program ends: with a short message on failure, and without a slow or risky teardown."""

import atexit
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bert_crf.core.errors import UserError

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
# PyTorch and ONNX Runtime say this in errors of their own.
OUT_OF_MEMORY = re.compile("allocate memory|out of memory|not enough memory|bad.alloc")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Exits without a traceback on bad input, a file's error, Ctrl-C or lack of memory."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(str(error)):
            sys.exit("Out of memory. Split the longest texts or the file, or close other programs.")
        raise


@contextmanager
def ending_the_process() -> Iterator[None]:
    """Makes the process that runs this block end after its exit handlers, with no teardown.

    With PyTorch loaded, the interpreter's teardown takes most of a second. In it, a process
    group's native threads sometimes abort, and Triton prints a list of objects that it still has.
    """
    status = 0

    def end() -> None:
        # After a failure, leaving NCCL would wait for the others, who wait for us.
        if status == 0 and "RANK" in os.environ:
            _leave_the_group()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

    atexit.register(end)  # those that libraries add inside the block run before it
    try:
        yield
    except SystemExit as ending:
        status = _status_of(ending)
        raise
    except BaseException:
        atexit.unregister(end)  # its traceback holds files that only a teardown closes
        raise


def _status_of(ending: SystemExit) -> int:
    """The exit status that Python gives: a number as it is, and 1 for a message."""
    if ending.code is None:
        return 0
    return ending.code if isinstance(ending.code, int) else 1


def _leave_the_group() -> None:
    if "bert_crf.machine.processes" in sys.modules:  # or there is no group, and maybe no PyTorch
        from bert_crf.machine.processes import leave_processes

        leave_processes()
