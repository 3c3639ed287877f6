"""bert-crf on imitated CUDA graphs, with a stop request to the last process in its third step."""

import os
import signal

import pytest

from bert_crf.cli.app import app
from bert_crf.training.engine import loop, recipe
from bert_crf.training.engine.stepper import Stepper
from tests import imitated_graphs

real_step = Stepper.step


def step(self, number, items):
    if number == 2 and os.environ["RANK"] == "1":
        signal.raise_signal(signal.SIGTERM)
    return real_step(self, number, items)


if __name__ == "__main__":
    imitated_graphs.install(pytest.MonkeyPatch())
    Stepper.step, loop.STEPS_AHEAD = step, 3
    recipe.FEWEST_SHARED_STEPS = 10  # so that a small corpus grows its step
    assert app(standalone_mode=False) == 130
    os._exit(0)  # as the command does, because teardown can abort
