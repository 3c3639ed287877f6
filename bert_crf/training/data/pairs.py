"""Passages as pre-training's samples: masked, and half of them with a wrong second sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bert_crf.core.arrays import Bools, Ints
from bert_crf.core.errors import UserError
from bert_crf.training.data.items import Items
from bert_crf.training.data.masking import Masker


@dataclass(frozen=True)
class Masked:
    """A sample for pre-training."""

    ids: Ints  # [CLS] A [SEP], then B [SEP] if sentences are predicted
    segments: Ints
    is_chosen: Bools
    targets: Ints  # the original ids where chosen
    is_random: bool  # BERT's label 1: B is from another document

    def __len__(self) -> int:
        return len(self.ids)


class Pairs:
    """Draws samples from the encoded ``passages``. Wrong sentences come from the ``trained``."""

    def __init__(self, passages: Items, trained: Ints, tokenizer: Any, next_sentence: bool) -> None:
        self.passages, self.next_sentence = passages, next_sentence
        self.cls_id, self.sep_id = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.mask = Masker(tokenizer.vocab_size, tokenizer.mask_token_id, tokenizer.all_special_ids)
        self.others = np.sort(trained)  # in the order of their documents
        self.document_of = passages.numbers("document")
        self.documents = self.document_of[self.others]
        fewest_documents = 2 if next_sentence else 1
        if len(set(self.documents)) < fewest_documents:
            raise UserError(
                "data.train needs more text, or more documents: put blank lines between them, "
                "or set train.next_sentence=false"
            )

    def sample(self, passage: int, rng: np.random.Generator) -> Masked:
        """The passage, masked: whole, or as its first part and a true or random second part."""
        if not self.next_sentence:
            return self._masked([(passage, slice(None))], rng, is_random=False)
        is_random = bool(rng.integers(2))
        cut = self._random_cut(passage, rng)
        second, second_cut = passage, cut
        if is_random:
            second = self._of_another_document(self.document_of[passage], rng)
            second_cut = self._random_cut(second, rng)
        parts = [(passage, slice(cut)), (second, slice(second_cut, None))]
        return self._masked(parts, rng, is_random=is_random)

    def _masked(
        self, parts: list[tuple[int, slice]], rng: np.random.Generator, *, is_random: bool
    ) -> Masked:
        """One sequence of these parts of passages, each a segment."""
        ids: list[Any] = [[self.cls_id]]
        word_starts: list[Any] = [[True]]
        segments = [np.zeros(1, np.int64)]
        for segment, (passage, part) in enumerate(parts):
            own = self.passages.get("ids", passage)[part]
            ids += [own, [self.sep_id]]
            word_starts += [self.passages.get("word_starts", passage)[part], [True]]
            segments.append(np.full(len(own) + 1, segment))
        original = np.concatenate(ids, dtype=np.int64)
        corrupted, is_chosen = self.mask(original, np.concatenate(word_starts), rng)
        targets = original[is_chosen]
        return Masked(corrupted, np.concatenate(segments), is_chosen, targets, is_random)

    def _random_cut(self, passage: int, rng: np.random.Generator) -> int:
        cuts = self.passages.get("cuts", passage)
        return int(cuts[rng.integers(len(cuts))])

    def _of_another_document(self, document: int, rng: np.random.Generator) -> int:
        """A random trained passage of any other document, in one draw."""
        first, stop = self.documents.searchsorted([document, document + 1])
        own_count = stop - first
        place = rng.integers(len(self.others) - own_count)
        if place >= first:
            place += own_count
        return int(self.others[place])
