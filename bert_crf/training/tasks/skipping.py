"""Most steps leave out the items that the model already has right."""

import numpy as np
from torch import Tensor

from bert_crf.core.batches import Batch

# An item is learnt if no token's tag has this much probability of being wrong.
MOST_DOUBT = 0.3
REVIEW_CHANCE = 0.25  # that a learnt item is in its step anyway, in case it was forgotten
NO_ITEM = -1


class Skipper:
    """Judges each item by its last gradient, which costs nothing more to find."""

    def __init__(self, item_count: int) -> None:
        self.is_learnt = np.zeros(item_count, bool)

    def to_practise(self, items: list[int], rng: np.random.Generator) -> list[int]:
        """The items that are not learnt, and a few that are; at least one."""
        is_reviewed = rng.random(len(items)) < REVIEW_CHANCE
        is_practised = ~self.is_learnt[items] | is_reviewed
        return np.array(items)[is_practised].tolist() or items[:1]

    def watch(self, emissions: Tensor, batch: Batch) -> None:
        """Judges the batch's items once the backward pass reaches ``emissions``."""
        emissions.register_hook(lambda gradient: self._judge(gradient, batch))

    def _judge(self, gradient: Tensor, batch: Batch) -> None:
        # The summed loss's gradient is each tag's probability, less 1 for the right tag.
        doubts = (gradient.abs().sum(dim=2) * batch["step_tokens"] / 2).numpy()  # (rows, width)
        items = batch["items"].numpy()
        is_token = items != NO_ITEM
        self.is_learnt[items[is_token]] = True
        self.is_learnt[items[is_token & (doubts >= MOST_DOUBT)]] = False
