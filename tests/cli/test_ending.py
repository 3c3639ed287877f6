"""The last step of a process that a launcher started."""

import os
import subprocess
import sys

import pytest

# The command stands in for any that joined a group, whose threads abort a successful teardown.
LAUNCHED = """
import atexit, os, sys, types
from bert_crf.cli import app

class Teardown:
    def __del__(self, write=os.write):
        write(1, b"teardown ")

def command(**_):
    processes = types.SimpleNamespace(leave_processes=lambda: print("left", end=" "))
    sys.modules["bert_crf.machine.processes"] = processes
    atexit.register(print, "tracker", end=" ", flush=True)
    exec(sys.argv[1])

held = Teardown()
app.app = command
app.main()
"""


@pytest.mark.parametrize(
    ("ending", "status", "steps"),
    [
        ("sys.exit(0)", 0, "tracker left"),
        ("sys.exit(130)", 130, "tracker"),
        ("raise OSError('full')", 1, "tracker"),
        ("raise KeyError", 1, "tracker teardown"),
    ],
)
def test_only_success_leaves_the_group_and_only_a_crash_is_torn_down(ending, status, steps):
    words = [sys.executable, "-c", LAUNCHED, ending]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | {"RANK": "0"})
    assert (done.returncode, done.stdout.strip()) == (status, steps)
