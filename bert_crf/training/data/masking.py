"""BERT's masked-language-model corruption."""

from collections.abc import Collection

import numpy as np

from bert_crf.core.arrays import Bools, Ints

CHOSEN = 0.15  # of the words
MASKED, RANDOMISED = 0.8, 0.1  # of the chosen tokens; the rest stay as they are


class Masker:
    def __init__(self, vocab_size: int, mask_id: int, special_ids: Collection[int]) -> None:
        self.mask_id = mask_id
        self.is_ordinary = ~np.isin(np.arange(vocab_size), list(special_ids))
        self.ordinary_ids = np.flatnonzero(self.is_ordinary)

    def __call__(
        self, ids: Ints, word_starts: Bools, rng: np.random.Generator
    ) -> tuple[Ints, Bools]:
        """The corrupted ids, and which of them to predict. A word is chosen whole or not at all."""
        word_of_token = word_starts.cumsum()
        is_chosen_word = rng.random(word_of_token[-1] + 1) < CHOSEN
        is_chosen = is_chosen_word[word_of_token] & self.is_ordinary[ids]
        fate = rng.random(len(ids))
        others = rng.choice(self.ordinary_ids, len(ids))
        corrupted = np.select(
            [fate < MASKED, fate < MASKED + RANDOMISED], [self.mask_id, others], ids
        )
        return np.where(is_chosen, corrupted, ids), is_chosen
