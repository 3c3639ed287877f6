"""BERT's own two objectives, on the user's text."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import BertForPreTraining, BertTokenizer

from bert_crf.core.arrays import Bools, Ints
from bert_crf.core.attention import encode, use_packed_attention
from bert_crf.core.batches import Batch
from bert_crf.core.errors import UserError
from bert_crf.core.packing import fill_rows
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.kernels import attention_for_any_shape
from bert_crf.machine.layouts import Layout, SingleRow
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.loading import load_weights, quiet_transformers
from bert_crf.store.tokenizer import TOKENIZER_FILES
from bert_crf.training.config.keys import PretrainConfig, PretrainModel
from bert_crf.training.data.cache import cached
from bert_crf.training.data.digests import digest
from bert_crf.training.data.items import Items
from bert_crf.training.data.pairs import Masked, Pairs
from bert_crf.training.data.passages import encode_passages, read_documents, word_segmenter
from bert_crf.training.data.sources import locate_file
from bert_crf.training.data.splits import is_chinese
from bert_crf.training.engine.task import Metrics, Task
from bert_crf.training.tasks.backbone import backbone_config
from bert_crf.training.tasks.start import encoder_digest, text_encoder_for

logger = logging.getLogger(__name__)

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 200
EVALUATION_TOKENS = 2048  # at once; like a step, this is divided by train.accumulation_steps
NO_QUESTION = -100  # the label that cross_entropy ignores


@dataclass(frozen=True)
class PretrainingData:
    items_file: Path
    digests: dict[str, str]


def prepare(config: PretrainConfig) -> PretrainingData:
    paths = [locate_file(source, config.data.name) for source in config.data.train]

    def documents() -> Iterator[Iterable[str]]:
        return chain.from_iterable(read_documents(path, config.data.encoding) for path in paths)

    content = digest(chain.from_iterable(chain(document, [""]) for document in documents()))
    if read_config(model_folder(config.model.encoder, TOKENIZER_FILES))["model_type"] != "bert":
        raise UserError(
            f"model.encoder: pre-training needs a BERT, and {config.model.encoder} is not"
        )
    encoder = text_encoder_for(config.model, is_chinese(chain.from_iterable(documents())))
    segment = word_segmenter() if config.train.whole_words else None
    size = min(
        config.train.passage_tokens,
        (backbone_config(config.model).max_position_embeddings - 3) // 2,
    )
    key = (content, encoder.tokenizer.to_str(), size, config.train.whole_words)
    items_file = cached(key, encode_passages(documents(), encoder, size, segment))
    digests = {"data.train": content, "model.encoder": encoder_digest(config.model.encoder)}
    return PretrainingData(items_file, digests)


class Pretraining(Task[Masked]):
    metric = "mlm_accuracy"
    config: PretrainConfig
    is_packed = True

    def __init__(self, config: PretrainConfig, data: PretrainingData) -> None:
        super().__init__()
        self.config = config
        passages = Items(data.items_file)
        lengths = passages.lengths
        rng = np.random.default_rng(config.seed)
        count = min(max(1, int(HELD_OUT_SHARE * len(lengths))), MOST_HELD_OUT)
        held_out, self.trained = np.split(rng.permutation(len(lengths)), [count])
        self.lengths = lengths[self.trained] + 2 + config.train.next_sentence
        self.longest_passage = int(lengths.max())

        folder = model_folder(config.model.encoder, TOKENIZER_FILES)
        self.tokenizer = BertTokenizer.from_pretrained(folder)
        self.pairs = Pairs(passages, self.trained, self.tokenizer, config.train.next_sentence)
        self.model = _starting_model(config.model).to(PartialState().device)
        self.held_out = [self.pairs.sample(item, rng) for item in held_out.tolist()]
        self.before = self.evaluate({})

    def widest_sample(self, step_tokens: int) -> int:
        passages = 2 if self.config.train.next_sentence else 1
        return 1 + passages * (self.longest_passage + 1)

    def samples(self, items: list[int], rng: np.random.Generator) -> list[Masked]:
        return [self.pairs.sample(item, rng) for item in self.trained[items].tolist()]

    def collate(self, share: Sequence[Masked], step: Sequence[Masked], layout: Layout) -> Batch:
        placement = layout.place(np.array([len(sample) for sample in share], np.int64))
        is_chosen = _end_to_end([sample.is_chosen for sample in share]).astype(bool)
        questions = {
            "word_slots": placement.slots[is_chosen],
            "word_labels": _end_to_end([sample.targets for sample in share]),
            "pair_slots": placement.firsts,
            "pair_labels": np.array([sample.is_random for sample in share], np.int64),
        }
        if not placement.buckets:
            questions = _of_fixed_number(questions, math.prod(placement.shape))
        step_words = max(1, sum(len(sample.targets) for sample in step))
        # Times zero rather than left out, because DDP waits for every parameter's gradient.
        pair_weight = self.config.train.next_sentence / len(step)
        return placement.batch(
            _end_to_end([sample.ids for sample in share]),
            segments=placement.spread(_end_to_end([sample.segments for sample in share])),
            weights=np.array([1 / step_words, pair_weight], np.float32),
            **questions,
        )

    def loss(self, batch: Batch) -> Tensor:
        losses = []
        for logits, labels in _answers(self.model, batch):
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
        totals = np.zeros((2, 3))  # loss, right answers and questions of each objective
        for indices in fill_rows(range(len(lengths)), lengths, most_tokens):
            share = [self.held_out[index] for index in indices]
            with attention_for_any_shape():
                answers = _answers(model, self.collate(share, share, layout).to(model.device))
            for total, (logits, labels) in zip(totals, answers, strict=True):
                loss = cross_entropy(logits, labels, reduction="sum")
                total += (loss.item(), (logits.argmax(dim=1) == labels).sum().item(), len(labels))
        means = totals[:, :2] / totals[:, 2:].clip(min=1)
        names = ["mlm_loss", "mlm_accuracy", "nsp_loss", "nsp_accuracy"]
        reported = names if schedule.next_sentence else names[:2]
        return dict(zip(reported, means.ravel().tolist(), strict=False))

    def conclude(self) -> Metrics:
        after = self.evaluate({})
        for name, value in after.items():
            logger.info("Held-out %s: %.4f before, %.4f after", name, self.before[name], value)
        return {"before": self.before, "dev": after}

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)


def _answers(model: BertForPreTraining, batch: Batch) -> list[tuple[Tensor, Tensor]]:
    """Logits and labels: of the chosen tokens only, and of each pair of sentences."""
    states = encode(model.bert, batch, token_type_ids=batch["segments"]).flatten(0, 1)
    words = model.cls.predictions(states.index_select(0, batch["word_slots"]))
    firsts = states.index_select(0, batch["pair_slots"])
    pairs = model.cls.seq_relationship(model.bert.pooler(firsts[:, None]))
    return [(words.float(), batch["word_labels"]), (pairs.float(), batch["pair_labels"])]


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


def _starting_model(settings: PretrainModel) -> BertForPreTraining:
    if size := settings.hidden_size:
        config = backbone_config(settings.model_copy(update={"layers": None}))
        config.hidden_size, config.intermediate_size = size, 4 * size
        config.num_attention_heads = size // 64
        config.num_hidden_layers = settings.layers or config.num_hidden_layers
        model = BertForPreTraining(config)
    else:
        config = backbone_config(settings)
        model = load_weights(
            BertForPreTraining, settings.encoder, ("cls.", "pooler"), config=config
        )
    use_packed_attention(model.bert)
    return model
