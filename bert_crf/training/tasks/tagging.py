"""Training a tagger on labelled sentences."""

import logging
import os
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor, nn

from bert_crf.core import attention
from bert_crf.core.attention import is_packed, max_tokens
from bert_crf.core.batches import Batch
from bert_crf.core.decoder import Decoder
from bert_crf.core.packing import cut_windows
from bert_crf.hub.card import write_card
from bert_crf.hub.pushing import check_access, push
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.inference import make_decoder
from bert_crf.machine.layouts import Layout
from bert_crf.store.loading import quiet_transformers
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.config.settings import ConfigLike, load_config
from bert_crf.training.data.items import Items
from bert_crf.training.data.paragraphs import SPECIAL_TOKENS, Paragraph, allowed_tags, paragraphs_of
from bert_crf.training.engine.run import run
from bert_crf.training.engine.task import Metrics, Task
from bert_crf.training.tasks.freezing import SplitEncoder, StateCache, layers_to_freeze
from bert_crf.training.tasks.preparing import TaggingData, prepare
from bert_crf.training.tasks.scoring import calibrate_and_score, score_examples
from bert_crf.training.tasks.start import (
    starting_model,
)

logger = logging.getLogger(__name__)

SAMPLE_ITEMS = 2000
EVALUATION_TOKENS = 8192  # at once; like a step, this is divided by train.accumulation_steps

C = TypeVar("C", bound=TrainConfig)


def train(config: ConfigLike = None, *overrides: str) -> Metrics:
    """Train a tagger from a YAML file or a mapping, and return its dev and test scores.

    ``overrides`` are ``key=value`` words, as on the command line.
    """
    return run_and_push(load_config(TrainConfig, config, overrides), prepare, Tagging)


def run_and_push(
    config: C, prepare: Callable[[C], TaggingData], build: Callable[[C, TaggingData], "Tagging"]
) -> Metrics:
    """A run, then an upload if ``hub.repo_id`` asks for one. A finished run is pushed too."""
    hub = config.hub
    if not hub.repo_id or os.environ.get("RANK", "0") != "0":
        return run(config, prepare, build)
    check_access(hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    metrics = run(config, prepare, build)
    address = push(config.output_dir, hub.repo_id, public=hub.public, endpoint=hub.endpoint)
    logger.info("Pushed the model to %s", address)
    return metrics


class Tagging(Task[Paragraph]):
    metric = "f1"

    def __init__(self, config: TrainConfig, data: TaggingData) -> None:
        super().__init__()
        self.config, self.data = config, data
        self.items = Items(data.rows)
        self.lengths = self.items.lengths + SPECIAL_TOKENS
        tags = None
        if config.model.bilstm:
            some = range(0, len(self.lengths), 1 + len(self.lengths) // SAMPLE_ITEMS)
            tags = self.items.end_to_end("tags", some).reshape(-1, len(data.chains.groups))
        self.model = starting_model(config.model, data.chains, tags)
        self.model.config.renamed = config.data.rename
        self.window = max_tokens(self.model.encoder.config)
        self.is_packed = is_packed(self.model.encoder)
        self.split_encoder: SplitEncoder | None = None
        self.cache: StateCache | None = None

    def layers_to_freeze(self) -> int:
        setting, device = self.config.model.frozen_layers, PartialState().device
        return layers_to_freeze(setting, self.model.encoder, int(self.lengths.sum()), device)

    def freeze(self, layers: int, scratch: Path) -> None:
        """A GPU, or several processes, compute the frozen layers again in each step."""
        self.split_encoder = SplitEncoder(self.model.encoder, layers)
        state, hidden_size = PartialState(), self.model.encoder.config.hidden_size
        is_one_cpu = state.device.type == "cpu" and state.num_processes == 1
        has_whole_items = self.lengths.max() <= self.window + SPECIAL_TOKENS
        if is_one_cpu and has_whole_items and StateCache.fits(self.lengths, hidden_size, scratch):
            self.cache = StateCache(self.lengths, hidden_size, scratch)
            dtype = choose_dtype(self.config.train.precision, state.device)
            with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
                self.cache.fill(self.split_encoder, self.items, self.data.text_encoder)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.split_encoder:
            self.split_encoder.frozen.eval()
        return self

    def widest_sample(self, step_tokens: int) -> int | None:
        longest, full_window = int(self.lengths.max()), self.window + SPECIAL_TOKENS
        if longest > full_window or not self.model.takes_fixed_rows:
            return None
        longest_joined = min(step_tokens, full_window) if self.config.train.joined else 0
        return max(longest, longest_joined)

    def samples(self, items: list[int], rng: np.random.Generator) -> list[Paragraph]:
        # Some sentences are run together, or whole paragraphs would be a surprise at prediction.
        joined = rng.binomial(len(items), self.config.train.joined)
        return paragraphs_of(items, self.items.lengths[items].tolist(), joined, self.window)

    def collate(
        self, share: Sequence[Paragraph], step: Sequence[Paragraph], layout: Layout
    ) -> Batch:
        items = [item for paragraph in share for item in paragraph.items]
        lengths = np.array([paragraph.tokens for paragraph in share], np.int64)
        ids, encoder = self.items.end_to_end("ids", items), self.data.text_encoder
        windows = cut_windows(ids, lengths, self.window, encoder.cls_id, encoder.sep_id)
        placement = layout.place(windows.lengths)
        tokens = placement.spread(windows.tokens, padding=windows.token_count)
        arrays = {
            "is_token": tokens < windows.token_count,
            "allowed": allowed_tags(self.items, items, self.data.chains)[tokens],
            "step_tokens": np.array(sum(paragraph.tokens for paragraph in step), np.float32),
        }
        if placement.groups:
            arrays["text_lengths"] = lengths
        if self.cache and share:
            arrays["frozen_states"] = placement.spread(self.cache.of_paragraphs(share))
        return placement.batch(windows.ids, **arrays)

    def loss(self, batch: Batch) -> Tensor:
        emissions = self.model.head(self.encode(batch), batch)
        return self.summed_loss(emissions, batch) / batch["step_tokens"]

    def encode(self, batch: Batch) -> Tensor:
        if not self.split_encoder:
            return attention.encode(self.model.encoder, batch)
        if "frozen_states" in batch.tensors:
            states = batch["frozen_states"].float()
        else:
            states = self.split_encoder.lower(batch)
        return self.split_encoder.upper(self.model.dropout(states), batch)

    def summed_loss(self, emissions: Tensor, batch: Batch) -> Tensor:
        losses = []
        for crf, columns in self.model.by_chain():
            losses.append(crf.loss(emissions[..., columns], batch["allowed"][..., columns], batch))
        return torch.stack(losses).sum()

    def is_head(self, parameter_name: str) -> bool:
        return not parameter_name.startswith("encoder.")

    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        return score_examples(self._decoder(weights), self.data.dev)

    def conclude(self) -> Metrics:
        decoder, metrics = calibrate_and_score(self._decoder({}), self.data.dev, self.data.test)
        self.model.config.crf_temperature = decoder.temperature
        self.model.config.min_score = decoder.min_score
        return metrics

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)
        self.data.text_encoder.save(folder)
        write_card(folder)

    def _decoder(self, weights: dict[str, Tensor]) -> Decoder:
        """A copy for prediction, so that scores come from the very path that users run."""
        shared = {}  # as deepcopy's memo, so that the copy takes no memory of its own
        for name, parameter in self.model.named_parameters():
            shared[id(parameter)] = nn.Parameter(weights.get(name, parameter).detach())
        model = deepcopy(self.model, shared)
        schedule = self.config.train
        most_tokens = EVALUATION_TOKENS // schedule.accumulation_steps
        return make_decoder(
            model, self.data.text_encoder, schedule.precision, most_tokens=max(1, most_tokens)
        )
