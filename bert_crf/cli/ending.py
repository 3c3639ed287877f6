"""How the program ends: with a short message on failure, and without a slow or risky teardown."""

import atexit
import gc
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
    """Sets the last step of the process that runs this block.

    Exit handlers run in reverse order, so those that libraries add inside the block come first.
    """
    if "RANK" in os.environ:
        atexit.register(_end_launched_process)
    else:
        atexit.register(gc.freeze)  # or leaving would take a last scan of every imported object
    try:
        yield
    except BaseException as ending:
        is_success = isinstance(ending, SystemExit) and ending.code in (0, None)
        if not is_success:
            # The status must stay, and leaving NCCL would wait for the others, who wait for us.
            atexit.unregister(_end_launched_process)
        raise


def _end_launched_process() -> None:
    """Leaves the process group, and exits with status 0 before the interpreter's teardown.

    A group's native threads can outlive it, and would sometimes abort that teardown.
    """
    if "bert_crf.machine.processes" in sys.modules:  # or there is no group, and maybe no PyTorch
        from bert_crf.machine.processes import leave_processes

        leave_processes()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
