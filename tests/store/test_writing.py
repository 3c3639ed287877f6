import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bert_crf.store.writing import filling, replacing

TOLD_TO_END = """
import pathlib, signal, sys
from bert_crf.store.writing import filling, replacing

folder = pathlib.Path(sys.argv[1])
with replacing(folder / "old") as file, filling(folder / "new", last="a") as draft:
    file.write_text("half")
    (draft / "a").write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""


def test_sigterm_ends_the_process_and_leaves_no_draft(tmp_path):
    (tmp_path / "old").write_text("whole")
    done = subprocess.run([sys.executable, "-c", TOLD_TO_END, tmp_path], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, b"")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_the_callers_signal_handler_stays(tmp_path, handler):
    previous = signal.signal(signal.SIGTERM, handler)
    with replacing(tmp_path / "a"):
        pass
    assert signal.signal(signal.SIGTERM, previous) == handler


def test_an_empty_working_directory_is_filled_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with filling(Path(), last="a") as draft:
        (draft / "a").touch()
        (draft / "b").touch()
    assert sorted(os.listdir()) == ["a", "b"]  # noqa: PTH208
