"""Defaults that follow the corpus and the number of processes, and the batches of each epoch."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from bert_crf.core.arrays import Ints
from bert_crf.core.packing import fill_rows
from bert_crf.training.config.keys import Schedule

USUAL_STEPS = 1000
SHORT_RUN_STEPS = 400
FEWEST_STEPS = 100
FEWEST_EPOCHS, MOST_EPOCHS = 3, 12
# A short run makes up for its few steps with a higher rate, up to where BERT stays stable.
RATE_TIMES_STEPS, HIGHEST_RATE = 0.03, 1e-4
# The step grows with the processes only while the run keeps this many steps.
FEWEST_SHARED_STEPS = 350


@dataclass(frozen=True)
class Defaults:
    """The usual step size, rate and length for corpora of some size."""

    corpus_tokens: int  # the size from which these apply
    batch_tokens: int
    learning_rate: float  # of a full-length run
    steps: int = USUAL_STEPS  # that the number of epochs aims at


DEFAULTS = (
    Defaults(corpus_tokens=300_000, batch_tokens=2048, learning_rate=5e-5),
    Defaults(corpus_tokens=60_000, batch_tokens=1024, learning_rate=3e-5),
    Defaults(corpus_tokens=15_000, batch_tokens=512, learning_rate=3e-5),
    Defaults(corpus_tokens=0, batch_tokens=256, learning_rate=3e-5),
)


@dataclass(frozen=True)
class Recipe:
    """What a run chose at its start. A checkpoint stores it, and resuming chooses nothing again."""

    batch_tokens: int  # of a step, over all processes
    epochs: int
    steps: int
    learning_rate: float
    frozen_layers: int = 0


@dataclass(frozen=True)
class Stage:
    """One training, from a new optimiser to final weights. Most runs have only one."""

    recipe: Recipe
    items: Ints  # of one epoch; an item may come several times
    seed: int
    name: str = ""


def plan(
    schedule: Schedule,
    lengths: Ints,
    seed: int,
    processes: int = 1,
    frozen_layers: int = 0,
    usual: Defaults | None = None,
) -> Recipe:
    """The recipe for items of these ``lengths``. Whatever ``schedule`` gives is kept."""
    usual = usual or defaults_for(int(lengths.sum()))
    batch_tokens = schedule.batch_tokens or usual.batch_tokens
    # The epochs are one process's, or a larger step would only make the run longer.
    epoch_steps = len(epoch_batches(lengths, batch_tokens, seed, 0))
    usual_epochs = _usual_epochs(epoch_steps, SHORT_RUN_STEPS if frozen_layers else usual.steps)
    growth = 1  # how many processes' worth of tokens a step has
    if not schedule.batch_tokens:
        steps_alone = (schedule.epochs or usual_epochs) * epoch_steps
        growth = min(processes, max(1, steps_alone // FEWEST_SHARED_STEPS))
    batch_tokens *= growth

    # An epoch has at least one step, so max_steps bounds the epochs too.
    most_epochs = schedule.epochs or schedule.max_steps or usual_epochs
    most_steps = schedule.max_steps or sys.maxsize
    epochs = steps = 0
    while epochs < most_epochs and steps < most_steps:
        steps += len(epoch_batches(lengths, batch_tokens, seed, epochs))
        epochs += 1
    steps = min(steps, most_steps)

    lowest_rate = HIGHEST_RATE if frozen_layers else usual.learning_rate * math.sqrt(growth)
    rate = min(max(RATE_TIMES_STEPS / steps, lowest_rate), HIGHEST_RATE)
    return Recipe(batch_tokens, epochs, steps, schedule.learning_rate or rate, frozen_layers)


def defaults_for(corpus_tokens: int) -> Defaults:
    """The defaults for a corpus of this size."""
    reached = [defaults for defaults in DEFAULTS if corpus_tokens >= defaults.corpus_tokens]
    return reached[0]


def epoch_batches(lengths: Ints, batch_tokens: int, seed: int, epoch: int) -> list[list[int]]:
    """Each step of one epoch, as indices into ``lengths``."""
    order = np.random.default_rng([seed, epoch]).permutation(len(lengths))
    return list(fill_rows(order.tolist(), lengths.tolist(), batch_tokens))


def rate_factor(step: int, steps: int, warmup: float) -> float:
    """Linear warm-up, then linear decay; ``step`` counts from 0."""
    rising_steps = max(1, round(warmup * steps))
    falling_steps = max(1, steps - rising_steps)
    return min((step + 1) / rising_steps, (steps - step) / falling_steps)


def _usual_epochs(epoch_steps: int, usual_steps: int) -> int:
    epochs = min(max(round(usual_steps / epoch_steps), FEWEST_EPOCHS), MOST_EPOCHS)
    return max(epochs, math.ceil(FEWEST_STEPS / epoch_steps))
