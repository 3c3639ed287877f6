"""Defaults that follow the size of the corpus, and the batches of each epoch."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from bert_crf.core.chain import Ints
from bert_crf.core.packing import fill_rows
from bert_crf.training.config.keys import Schedule

# (corpus tokens from which it applies, tokens a step, learning rate of a full-length run)
SIZES = ((300_000, 2048, 5e-5), (60_000, 1024, 3e-5), (15_000, 512, 3e-5), (0, 256, 3e-5))
USUAL_STEPS = 1000
FEWEST_STEPS = 100
FEWEST_EPOCHS, MOST_EPOCHS = 3, 12
# A short run makes up for its few steps with a higher rate, up to where BERT stays stable.
RATE_TIMES_STEPS, HIGHEST_RATE = 0.03, 1e-4


@dataclass(frozen=True)
class Recipe:
    lengths: Ints  # of each training item, in tokens
    seed: int
    batch_tokens: int
    epochs: int
    steps: int
    learning_rate: float

    def batches(self, epoch: int) -> list[list[int]]:
        return _batches(self.lengths, self.batch_tokens, self.seed, epoch)


def plan(schedule: Schedule, lengths: Ints, seed: int) -> Recipe:
    _, usual_tokens, usual_rate = next(size for size in SIZES if lengths.sum() >= size[0])
    batch_tokens = schedule.batch_tokens or usual_tokens
    counts = [len(_batches(lengths, batch_tokens, seed, 0))]
    usual_epochs = min(max(round(USUAL_STEPS / counts[0]), FEWEST_EPOCHS), MOST_EPOCHS)
    usual_epochs = max(usual_epochs, ceil(FEWEST_STEPS / counts[0]))
    most_epochs = schedule.epochs or schedule.max_steps or usual_epochs
    while len(counts) < most_epochs and sum(counts) < (schedule.max_steps or np.inf):
        counts.append(len(_batches(lengths, batch_tokens, seed, len(counts))))
    steps = min(sum(counts), schedule.max_steps or sum(counts))
    rate = schedule.learning_rate or min(max(RATE_TIMES_STEPS / steps, usual_rate), HIGHEST_RATE)
    return Recipe(lengths, seed, batch_tokens, len(counts), steps, rate)


def rate_factor(step: int, steps: int, warmup: float) -> float:
    """Linear warm-up, then linear decay; ``step`` counts from 0."""
    rising = max(1, round(warmup * steps))
    return min((step + 1) / rising, (steps - step) / max(1, steps - rising))


def _batches(lengths: Ints, batch_tokens: int, seed: int, epoch: int) -> list[list[int]]:
    order = np.random.default_rng([seed, epoch]).permutation(len(lengths))
    return list(fill_rows(order.tolist(), lengths, batch_tokens))
