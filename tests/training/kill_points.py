"""Kills training at random moments, and checks that it still ends with the same weights.

python -m tests.training.kill_points FOLDER COUNT KEY=VALUE...
"""

import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

from bert_crf import train


def train_in_child(folder, words, seconds=None):
    """Forks, so that no attempt pays for the imports. Returns the child's exit code."""
    if not (child := os.fork()):
        try:
            train({"output_dir": folder}, *words)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def main(root, count, words):
    from transformers import BertModel  # noqa: F401 (so that the children inherit the import)

    started = time.monotonic()
    assert train_in_child(root / "unbroken", words) == 0
    duration, rng, kills, attempt = time.monotonic() - started, random.Random(0), 0, 0
    while kills < count:
        folder = root / f"killed-{(attempt := attempt + 1)}"
        code = train_in_child(folder, words, rng.uniform(0, duration))
        assert code in (0, -signal.SIGKILL)
        kills += code != 0
        left = sorted(path.name for path in folder.glob(".training/**/*") if path.is_file())
        assert train_in_child(folder, words) == 0
        for name in ("model.safetensors", "metrics.json"):
            assert (folder / name).read_bytes() == (root / "unbroken" / name).read_bytes()
        print("same weights after", f"a kill that left {left}" if code else "no kill", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
