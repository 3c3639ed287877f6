"""Training a tagger on labelled sentences."""

import logging
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from rich.console import Console
from torch import Tensor

from bert_crf.core.attention import max_tokens
from bert_crf.core.chain import Bools, Ints
from bert_crf.core.decoder import Decoder
from bert_crf.core.packing import Windows, cut_windows, fill_rows
from bert_crf.core.spans import Entity, Example
from bert_crf.core.tags import TagSet
from bert_crf.core.tokens import TextEncoder
from bert_crf.evaluation.calibration import fit_temperature
from bert_crf.evaluation.scores import score
from bert_crf.evaluation.tables import score_table
from bert_crf.hub.card import write_card
from bert_crf.hub.pushing import check_access, push
from bert_crf.machine.inference import make_decoder
from bert_crf.machine.processes import join_processes, map_shared
from bert_crf.store.loading import quiet_transformers
from bert_crf.tagger import Tagger
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.data.cache import cached, open_rows
from bert_crf.training.data.encoding import encode_examples
from bert_crf.training.data.splits import Splits, read_splits
from bert_crf.training.engine.objective import Metrics, Objective
from bert_crf.training.engine.run import run
from bert_crf.training.tasks.start import (
    backbone_config,
    encoder_digest,
    starting_model,
    text_encoder_for,
)

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 2000

C = TypeVar("C", bound=TrainConfig)


def train(config: ConfigLike = None, *overrides: str) -> Metrics:
    """Train a tagger from a YAML file or a mapping, and return its dev and test scores.

    ``overrides`` are ``key=value`` words, as on the command line.
    """
    return run_and_push(load_config(TrainConfig, config, overrides), prepare, Tagging)


@dataclass(frozen=True)
class TaggingData:
    rows: Path
    dev: list[Example]
    test: list[Example]
    types: list[str]
    text_encoder: TextEncoder
    digests: dict[str, str]


def run_and_push(
    config: C, prepare: Callable[[C], TaggingData], build: Callable[[C, TaggingData], "Tagging"]
) -> Metrics:
    """A run, then an upload if ``hub.repo_id`` asks for one. A finished run is pushed too."""
    hub = config.hub
    if not hub.repo_id or not join_processes().is_main_process:
        return run(config, prepare, build)
    check_access(hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    metrics = run(config, prepare, build)
    address = push(config.output_dir, hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    logger.info("Pushed the model to %s", address)
    return metrics


def prepare(config: TrainConfig) -> TaggingData:
    return encode(config, read_splits(config.data, config.seed))


def encode(config: TrainConfig, splits: Splits, more: Iterable[Example] = ()) -> TaggingData:
    text_encoder = text_encoder_for(config.model, splits.is_chinese)
    window = max_tokens(backbone_config(config.model))
    key = (
        splits.digests,
        splits.types,
        sorted(splits.held_out),
        text_encoder.tokenizer.to_str(),
        window,
    )
    examples = chain(splits.train(), more)
    rows = cached(key, encode_examples(examples, text_encoder, TagSet(splits.types), window))
    digests = splits.digests | {"model.encoder": encoder_digest(config.model.encoder)}
    return TaggingData(rows, splits.dev, splits.test, splits.types, text_encoder, digests)


@dataclass(frozen=True)
class Labelled:
    ids: Ints
    allowed: Bools  # (tokens, tags)

    def __len__(self) -> int:
        return len(self.ids)


class Tagging(Objective[Labelled]):
    metric = "f1"

    def __init__(self, config: TrainConfig, data: TaggingData) -> None:
        super().__init__()
        self.config, self.data = config, data
        self.rows, lengths = open_rows(data.rows)
        self.lengths = lengths + 2
        tags = None
        if config.model.bilstm:
            tags = np.concatenate(self.rows[:: 1 + len(lengths) // SAMPLE_ROWS]["tags"])
        self.model = starting_model(config.model, data.types, tags)
        self.model.config.renamed = config.data.rename
        self.window = max_tokens(self.model.encoder.config)

    def samples(self, items: list[int], rng: np.random.Generator) -> list[Labelled]:
        rows = self.rows[items]
        masks = map(self.model.crf.tag_set.allowed, rows["tags"], rows["labelled"])
        samples = list(map(Labelled, rows["ids"], masks))
        # Some sentences are run together, or whole paragraphs would be a surprise at prediction.
        count = rng.binomial(len(samples), self.config.train.joined)
        groups = fill_rows(range(count), [len(s) for s in samples], self.window)
        return [*(_concatenated([samples[i] for i in group]) for group in groups), *samples[count:]]

    def forward(self, share: Sequence[Labelled], step: Sequence[Labelled]) -> Tensor:
        encoder = self.data.text_encoder
        windows = cut_windows((s.ids for s in share), self.window, encoder.cls_id, encoder.sep_id)
        emissions = self.model(self.row(windows.sequences), [len(s) for s in windows.sequences])
        emissions = emissions.index_select(0, self.row([windows.keep]))  # (tokens, tags)
        return self.loss(emissions, share, windows) / sum(map(len, step))

    def loss(self, emissions: Tensor, share: Sequence[Labelled], windows: Windows) -> Tensor:
        allowed = self.row([sample.allowed for sample in share])
        return self.model.crf.loss(emissions, [len(sample) for sample in share], allowed)

    def is_head(self, parameter_name: str) -> bool:
        return not parameter_name.startswith("encoder.")

    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        return _score(self._decoder(weights), self.data.dev)

    def conclude(self) -> Metrics:
        decoder, dev = self._decoder({}), self.data.dev
        scored = map_shared(decoder.score, [example.text for example in dev])
        decoder = replace(decoder, temperature=fit_temperature(decoder, dev, scored))
        self.model.config.crf_temperature = decoder.temperature
        metrics = {"dev": score(dev, decoder.entities(scored))}
        if self.data.test:
            metrics["test"] = _score(decoder, self.data.test)
        _report(metrics)
        return metrics

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)
        self.data.text_encoder.save(folder)
        write_card(folder)

    def _decoder(self, weights: dict[str, Tensor]) -> Decoder:
        """A copy for prediction, so that scores come from the very path that users run."""
        model = deepcopy(self.model)
        model.load_state_dict(weights, strict=False)
        return make_decoder(model, self.data.text_encoder, self.config.train.precision)


def _concatenated(samples: list[Labelled]) -> Labelled:
    ids, allowed = [s.ids for s in samples], [s.allowed for s in samples]
    return Labelled(np.concatenate(ids), np.concatenate(allowed))


def _score(decoder: Decoder, examples: list[Example]) -> Metrics:
    def predict(texts: Iterable[str]) -> list[list[Entity]]:
        return Tagger(decoder, Path()).predict(texts)

    return score(examples, map_shared(predict, [example.text for example in examples]))


def _report(metrics: Metrics) -> None:
    if logger.isEnabledFor(logging.INFO):
        for split, scores in metrics.items():
            Console(stderr=True).print(
                f"\n{split} F1 {100 * scores['f1']:.2f}", score_table(scores)
            )
    if not metrics["dev"]["predicted"]:
        logger.warning(
            "The model finds no entity in the dev data. It has seen too few entities or too few "
            "steps: label more sentences, or raise train.epochs or train.max_steps."
        )
