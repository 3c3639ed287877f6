"""BERT's own two objectives, on the user's text."""

import logging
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

from bert_crf.core.attention import encode_row, use_packed_attention
from bert_crf.core.chain import Bools, Ints
from bert_crf.core.errors import UserError
from bert_crf.core.packing import fill_rows
from bert_crf.machine.hardware import choose_dtype
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.loading import load_weights, quiet_transformers
from bert_crf.store.tokenizer import TOKENIZER_FILES
from bert_crf.training.config.keys import PretrainConfig, PretrainModel
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.data.cache import cached, open_rows
from bert_crf.training.data.masking import Masker
from bert_crf.training.data.passages import encode_passages, read_documents, word_segmenter
from bert_crf.training.data.splits import digest, is_chinese, locate_file
from bert_crf.training.engine.objective import Metrics, Objective
from bert_crf.training.engine.run import run
from bert_crf.training.tasks.start import backbone_config, encoder_digest, text_encoder_for

logger = logging.getLogger(__name__)

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 200
EVALUATION_ROW_TOKENS = 2048


def pretrain(config: ConfigLike = None, *overrides: str) -> Metrics:
    return run(load_config(PretrainConfig, config, overrides), prepare, Pretraining)


@dataclass(frozen=True)
class PretrainingData:
    rows: Path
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
    rows = cached(key, encode_passages(documents(), encoder, size, segment))
    digests = {"data.train": content, "model.encoder": encoder_digest(config.model.encoder)}
    return PretrainingData(rows, digests)


@dataclass(frozen=True)
class Masked:
    ids: Ints  # [CLS] A [SEP], then B [SEP] if sentences are predicted
    segments: Ints
    is_chosen: Bools
    targets: Ints  # the original ids where chosen
    is_random: bool  # BERT's label 1: B is from another document

    def __len__(self) -> int:
        return len(self.ids)


class Pretraining(Objective[Masked]):
    metric = "mlm_accuracy"

    def __init__(self, config: PretrainConfig, data: PretrainingData) -> None:
        super().__init__()
        self.config = config
        self.rows, lengths = open_rows(data.rows)
        self.documents = self.rows.data["document"].to_numpy()
        rng = np.random.default_rng(config.seed)
        count = min(max(1, int(HELD_OUT_SHARE * len(lengths))), MOST_HELD_OUT)
        held_out, self.trained = np.split(rng.permutation(len(lengths)), [count])
        if len(set(self.documents[self.trained])) < 1 + config.train.next_sentence:
            raise UserError(
                "data.train needs more text, or more documents: put blank lines between them, "
                "or set train.next_sentence=false"
            )
        self.lengths = lengths[self.trained] + 2 + config.train.next_sentence

        folder = model_folder(config.model.encoder, TOKENIZER_FILES)
        self.tokenizer = tokenizer = BertTokenizer.from_pretrained(folder)
        self.mask = Masker(tokenizer.vocab_size, tokenizer.mask_token_id, tokenizer.all_special_ids)
        self.model = _starting_model(config.model).to(PartialState().device)
        self.held_out = [self._sample(row, rng) for row in held_out.tolist()]
        self.before = self.evaluate({})

    def samples(self, items: list[int], rng: np.random.Generator) -> list[Masked]:
        return [self._sample(row, rng) for row in self.trained[items].tolist()]

    def forward(self, share: Sequence[Masked], step: Sequence[Masked]) -> Tensor:
        words, sentences = (
            cross_entropy(logits, labels, reduction="sum")
            for logits, labels in self._predict(self.model, share)
        )
        chosen = max(1, sum(len(sample.targets) for sample in step))
        # Times zero rather than left out, because DDP waits for every parameter's gradient.
        return words / chosen + sentences / len(step) * self.config.train.next_sentence

    @torch.no_grad()
    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        model = deepcopy(self.model).eval()
        model.load_state_dict(weights, strict=False)
        model.to(choose_dtype(self.config.train.precision, model.device))
        lengths = [len(sample) for sample in self.held_out]
        totals = np.zeros((2, 3))  # loss, right answers and questions of each objective
        for row in fill_rows(range(len(lengths)), lengths, EVALUATION_ROW_TOKENS):
            predictions = self._predict(model, [self.held_out[index] for index in row])
            for total, (logits, labels) in zip(totals, predictions, strict=True):
                loss = cross_entropy(logits, labels, reduction="sum")
                total += (loss.item(), (logits.argmax(dim=1) == labels).sum().item(), len(labels))
        means = totals[:, :2] / totals[:, 2:].clip(min=1)
        names = ["mlm_loss", "mlm_accuracy", "nsp_loss", "nsp_accuracy"]
        reported = names if self.config.train.next_sentence else names[:2]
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

    def _sample(self, index: int, rng: np.random.Generator) -> Masked:
        row = self.rows[index]
        parts, is_random = [(row, slice(None))], False
        if self.config.train.next_sentence:
            other, is_random = row, bool(rng.integers(2))
            cut = other_cut = rng.choice(row["cuts"])
            while is_random and other["document"] == row["document"]:
                other = self.rows[int(rng.choice(self.trained))]
                other_cut = rng.choice(other["cuts"])
            parts = [(row, slice(cut)), (other, slice(other_cut, None))]
        ids, starts, segments = [self.tokenizer.cls_token_id], [True], [0]
        for segment, (source, part) in enumerate(parts):
            ids += [*source["ids"][part], self.tokenizer.sep_token_id]
            starts += [*source["word_starts"][part], True]
            segments += [segment] * (len(ids) - len(segments))
        original = np.array(ids, np.int64)
        corrupted, is_chosen = self.mask(original, np.array(starts), rng)
        return Masked(corrupted, np.array(segments), is_chosen, original[is_chosen], is_random)

    def _predict(
        self, model: BertForPreTraining, samples: Sequence[Masked]
    ) -> list[tuple[Tensor, Tensor]]:
        """Logits and labels: of the chosen tokens only, and of each pair of sentences."""
        lengths = [len(sample) for sample in samples]
        ids, segments = (
            self.row([s.ids for s in samples]),
            self.row([s.segments for s in samples]),
        )
        states = encode_row(model.bert, ids, lengths, token_type_ids=segments)
        words = model.cls.predictions(states[self.row([s.is_chosen for s in samples])])
        firsts = self.row([np.cumsum([0, *lengths[:-1]])])
        sentences = model.cls.seq_relationship(model.bert.pooler(states[firsts, None]))
        return [
            (words.float(), self.row([s.targets for s in samples])),
            (sentences.float(), self.row([np.array([int(s.is_random) for s in samples])])),
        ]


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
