"""BERT's own two objectives, on the user's text."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import BertTokenizer

from bert_crf.core.batches import Batch
from bert_crf.core.packing import SPECIAL_TOKENS, fill_rows
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.kernels import attention_for_any_shape
from bert_crf.machine.layouts import Layout, SingleRow
from bert_crf.store.folders import model_folder
from bert_crf.store.loading import quiet_transformers
from bert_crf.store.tokenizer import TOKENIZER_FILES
from bert_crf.training.config.keys import PretrainConfig
from bert_crf.training.data.items import Items
from bert_crf.training.data.pairs import Masked, Pairs
from bert_crf.training.engine.task import Metrics, Task
from bert_crf.training.tasks.preparing_passages import PretrainingData
from bert_crf.training.tasks.questions import Tally, answers, batch_of_questions
from bert_crf.training.tasks.start import starting_bert

logger = logging.getLogger(__name__)

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 200
EVALUATION_TOKENS = 2048  # at once; like a step, this is divided by train.accumulation_steps


class Pretraining(Task[Masked]):
    """Learns to restore masked tokens, and to tell whether one sentence follows another."""

    metric = "mlm_accuracy"
    config: PretrainConfig
    is_packed = True

    def __init__(self, config: PretrainConfig, data: PretrainingData) -> None:
        super().__init__()
        self.config = config
        passages = Items(data.items_file)
        lengths = passages.lengths
        rng = np.random.default_rng(config.seed)
        held_out_count = min(max(1, int(HELD_OUT_SHARE * len(lengths))), MOST_HELD_OUT)
        held_out, self.trained = np.split(rng.permutation(len(lengths)), [held_out_count])
        second_separator = 1 if config.train.next_sentence else 0
        self.lengths = lengths[self.trained] + SPECIAL_TOKENS + second_separator
        self.longest_passage = int(lengths.max())

        folder = model_folder(config.model.encoder, TOKENIZER_FILES)
        self.tokenizer = BertTokenizer.from_pretrained(folder)
        self.pairs = Pairs(passages, self.trained, self.tokenizer, config.train.next_sentence)
        self.model = starting_bert(config.model).to(PartialState().device)
        self.held_out = [self.pairs.sample(item, rng) for item in held_out.tolist()]
        self.before = self.evaluate({})

    def widest_sample(self, step_tokens: int) -> int:
        passages = 2 if self.config.train.next_sentence else 1
        return 1 + passages * (self.longest_passage + 1)  # [CLS], and each with its [SEP]

    def samples(self, items: list[int], rng: np.random.Generator) -> list[Masked]:
        return [self.pairs.sample(item, rng) for item in self.trained[items].tolist()]

    def collate(self, share: Sequence[Masked], step: Sequence[Masked], layout: Layout) -> Batch:
        step_words = max(1, sum(len(sample.targets) for sample in step))
        # Times zero rather than left out, because DDP waits for every parameter's gradient.
        pair_weight = 1 / len(step) if self.config.train.next_sentence else 0
        return batch_of_questions(share, layout, weights=[1 / step_words, pair_weight])

    def loss(self, batch: Batch) -> Tensor:
        losses = []
        for logits, labels in answers(self.model, batch).values():
            losses.append(cross_entropy(logits, labels, reduction="sum"))
        return (torch.stack(losses) * batch["weights"]).sum()

    @torch.no_grad()
    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        model, schedule = deepcopy(self.model).eval(), self.config.train
        model.load_state_dict(weights, strict=False)
        model.to(choose_dtype(schedule.precision, model.device))
        layout = SingleRow(1, is_packed_on_cpu=model.device.type == "cpu")
        lengths = [len(sample) for sample in self.held_out]
        most_tokens = EVALUATION_TOKENS // schedule.accumulation_steps

        tallies = {"mlm": Tally(), "nsp": Tally()}
        for indices in fill_rows(range(len(lengths)), lengths, most_tokens):
            share = [self.held_out[index] for index in indices]
            batch = self.collate(share, share, layout).to(model.device)
            with attention_for_any_shape():
                for objective, (logits, labels) in answers(model, batch).items():
                    tallies[objective].add(logits, labels)

        metrics = tallies["mlm"].means("mlm")
        if schedule.next_sentence:
            metrics |= tallies["nsp"].means("nsp")
        return metrics

    def conclude(self) -> Metrics:
        after = self.evaluate({})
        for name, value in after.items():
            logger.info("Held-out %s: %.4f before, %.4f after", name, self.before[name], value)
        return {"before": self.before, "dev": after}

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
