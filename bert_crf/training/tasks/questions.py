"""Pre-training's questions in a batch, and a model's answers.

There are two objectives. "mlm" asks for each chosen token, and "nsp" asks of each pair whether its
second sentence is a random one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import BertForPreTraining

from bert_crf.core.arrays import Bools, Ints
from bert_crf.core.attention import encode
from bert_crf.core.batches import Batch
from bert_crf.machine.layouts import Layout
from bert_crf.training.data.pairs import Masked

NO_QUESTION = -100  # the label that cross_entropy ignores


def batch_of_questions(share: Sequence[Masked], layout: Layout, weights: list[float]) -> Batch:
    """The samples, with each question's slot and label, and each objective's weight in the loss."""
    placement = layout.place(np.array([len(sample) for sample in share], np.int64))
    is_chosen = _end_to_end([sample.is_chosen for sample in share]).astype(bool)
    questions = {
        "word_slots": placement.slots[is_chosen],
        "word_labels": _end_to_end([sample.targets for sample in share]),
        "pair_slots": placement.firsts,
        "pair_labels": np.array([sample.is_random for sample in share], np.int64),
    }
    if not placement.buckets:  # fixed rows
        questions = _of_fixed_number(questions, math.prod(placement.shape))
    return placement.batch(
        _end_to_end([sample.ids for sample in share]),
        segments=placement.spread(_end_to_end([sample.segments for sample in share])),
        weights=np.array(weights, np.float32),
        **questions,
    )


def answers(model: BertForPreTraining, batch: Batch) -> dict[str, tuple[Tensor, Tensor]]:
    """Each objective's logits, (questions, classes), and labels, (questions,)."""
    states = encode(model.bert, batch, token_type_ids=batch["segments"]).flatten(0, 1)
    words = model.cls.predictions(states.index_select(0, batch["word_slots"]))
    firsts = states.index_select(0, batch["pair_slots"])
    pairs = model.cls.seq_relationship(model.bert.pooler(firsts[:, None]))
    return {
        "mlm": (words.float(), batch["word_labels"]),
        "nsp": (pairs.float(), batch["pair_labels"]),
    }


@dataclass
class Tally:
    """One objective's results, summed over batches."""

    loss: float = 0.0
    right: int = 0
    questions: int = 0

    def add(self, logits: Tensor, labels: Tensor) -> None:
        self.loss += cross_entropy(logits, labels, reduction="sum").item()
        self.right += int((logits.argmax(dim=1) == labels).sum())
        self.questions += len(labels)

    def means(self, objective: str) -> dict[str, float]:
        count = max(1, self.questions)
        return {f"{objective}_loss": self.loss / count, f"{objective}_accuracy": self.right / count}


def _of_fixed_number(questions: dict[str, Ints], slots: int) -> dict[str, Ints]:
    """Pads each array to a length that depends only on the batch's number of ``slots``.

    A pair has at least five tokens, and the 15% of tokens that are chosen stay more than five
    standard deviations below this. Any beyond it would go unasked.
    """
    count = slots // 5 + 32
    padded = {}
    for name, values in questions.items():
        padded[name] = np.full(count, NO_QUESTION if name.endswith("labels") else 0)
        padded[name][: len(values)] = values[:count]
    return padded


def _end_to_end(arrays: list[Ints] | list[Bools]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *arrays])
