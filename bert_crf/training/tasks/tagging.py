"""Training a tagger on labelled sentences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor

from bert_crf.core import attention
from bert_crf.core.arrays import Ints
from bert_crf.core.attention import is_packed, max_tokens
from bert_crf.core.batches import Batch
from bert_crf.core.decoder import Decoder
from bert_crf.core.model import BertCrfModel
from bert_crf.core.packing import SPECIAL_TOKENS, cut_windows
from bert_crf.hub.card import write_card
from bert_crf.machine.hardware import choose_dtype
from bert_crf.machine.inference import make_decoder
from bert_crf.machine.layouts import Layout
from bert_crf.store.loading import quiet_transformers
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.data.items import Items
from bert_crf.training.data.paragraphs import Paragraph, allowed_tags, paragraphs_of
from bert_crf.training.engine.recipe import SHORT_RUN_STEPS, Recipe, defaults_for, plan
from bert_crf.training.engine.task import Metrics, Task
from bert_crf.training.tasks.freezing import (
    FEWEST_LAYERS,
    SMALL_CORPUS_TOKENS,
    SplitEncoder,
    StateCache,
    layers_to_freeze,
)
from bert_crf.training.tasks.lessons import Lessons
from bert_crf.training.tasks.preparing import TaggingData
from bert_crf.training.tasks.scoring import calibrate_and_score, copy_with, score_examples
from bert_crf.training.tasks.skipping import NO_ITEM, Skipper
from bert_crf.training.tasks.start import starting_model

SAMPLE_ITEMS = 2000  # enough to know how common each tag is
EVALUATION_TOKENS = 8192  # at once; like a step, this is divided by train.accumulation_steps


class Tagging(Task[Paragraph]):
    """Learns the CRFs' loss under the labels' mask, and a teacher's lessons if it has any."""

    metric = "f1"
    config: TrainConfig

    def __init__(self, config: TrainConfig, data: TaggingData) -> None:
        super().__init__()
        self.config, self.data = config, data
        self.items = Items(data.items_file)
        self.lengths = self.items.lengths + SPECIAL_TOKENS
        self.labelled_items = np.flatnonzero(~self.items.numbers("is_raw"))
        tags = self._some_tags() if config.model.bilstm else None
        self.model = starting_model(config.model, data.chains, tags)
        self.model.config.renamed = config.data.rename
        self.window = max_tokens(self.model.encoder.config)
        self.is_packed = is_packed(self.model.encoder)
        self.split_encoder: SplitEncoder | None = None  # with frozen layers
        self.cache: StateCache | None = None  # with frozen layers, in one CPU process
        self.skipper: Skipper | None = None  # likewise
        self.lessons: Lessons | None = None  # with a teacher

    def _some_tags(self) -> Ints:
        """(tokens, chains): the tags of an even sample of the labelled items."""
        stride = 1 + len(self.labelled_items) // SAMPLE_ITEMS
        tags = self.items.end_to_end("tags", self.labelled_items[::stride])
        return tags.reshape(-1, len(self.data.chains.groups))

    def plan(self, processes: int) -> Recipe:
        config, lengths = self.config, self.lengths[self.labelled_items]
        tokens, device = int(lengths.sum()), PartialState().device
        setting = config.model.frozen_layers
        frozen_layers = layers_to_freeze(setting, self.model.encoder, tokens, device)
        usual = defaults_for(tokens)
        is_deep = self.model.encoder.config.num_hidden_layers >= FEWEST_LAYERS
        if device.type == "cpu" and tokens > SMALL_CORPUS_TOKENS and is_deep:
            usual = replace(usual, steps=SHORT_RUN_STEPS)  # each epoch is slow, and three suffice
        return plan(config.train, lengths, config.seed, processes, frozen_layers, usual)

    def set_up(self, recipe: Recipe, scratch: Path) -> None:
        """Freezes layers. A GPU, or several processes, compute those again in each step."""
        if not recipe.frozen_layers:
            return
        self.split_encoder = SplitEncoder(self.model.encoder, recipe.frozen_layers)
        state = PartialState()
        if state.device.type != "cpu" or state.num_processes > 1:
            return
        self.skipper = Skipper(len(self.lengths))
        hidden_size = self.model.encoder.config.hidden_size
        has_whole_items = self.lengths.max() <= self.window + SPECIAL_TOKENS
        if has_whole_items and StateCache.fits(self.lengths, hidden_size, scratch):
            self.cache = StateCache(self.lengths, hidden_size, scratch)
            with self.cpu_precision():
                self.cache.fill(self.split_encoder, self.items, self.data.text_encoder)

    def cpu_precision(self) -> torch.autocast:
        """The run's precision, for work on a CPU outside the steps."""
        dtype = choose_dtype(self.config.train.precision, torch.device("cpu"))
        return torch.autocast("cpu", dtype, enabled=dtype != torch.float32)

    def state(self) -> dict[str, Tensor]:
        return {"is_learnt": torch.from_numpy(self.skipper.is_learnt)} if self.skipper else {}

    def restore(self, state: dict[str, Tensor]) -> None:
        if self.skipper and "is_learnt" in state:  # the run may come from another device
            self.skipper.is_learnt = state["is_learnt"].numpy()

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

    def items_to_practise(self, items: list[int], rng: np.random.Generator) -> list[int]:
        return self.skipper.to_practise(items, rng) if self.skipper else items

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
        # Each slot's token. A slot that has none points one past the last token.
        tokens = placement.spread(windows.tokens, padding=windows.token_count)
        arrays = {
            "is_token": tokens < windows.token_count,
            "allowed": allowed_tags(self.items, items, self.data.chains)[tokens],
            "step_tokens": np.array(sum(paragraph.tokens for paragraph in step), np.float32),
        }
        if placement.buckets:
            arrays["text_lengths"] = lengths
        if self.cache and share:
            arrays["frozen_states"] = placement.spread(self.cache.of_paragraphs(share))
        if self.skipper and placement.buckets:  # fixed rows are recorded, and its hook cannot be
            item_of_token = np.repeat(np.array(items, np.int64), self.items.lengths[items])
            arrays["items"] = np.append(item_of_token, NO_ITEM)[tokens]
        if self.lessons:
            with_row_of_zeros = np.pad(self.lessons.emissions(items), ((0, 1), (0, 0)))
            arrays["taught"] = with_row_of_zeros[tokens]
        return placement.batch(windows.ids, **arrays)

    def loss(self, batch: Batch) -> Tensor:
        emissions = self.model.head(self.encode(batch), batch)
        if self.skipper and "items" in batch.tensors:
            self.skipper.watch(emissions, batch)
        return self.summed_loss(emissions, batch) / batch["step_tokens"]

    def encode(self, batch: Batch) -> Tensor:
        """The encoder's last states, (rows, width, hidden)."""
        if not self.split_encoder:
            return attention.encode(self.model.encoder, batch)
        if "frozen_states" in batch.tensors:
            states = batch["frozen_states"].float()
        else:
            states = self.split_encoder.lower(batch)
        return self.split_encoder.upper(self.model.dropout(states), batch)

    def summed_loss(self, emissions: Tensor, batch: Batch) -> Tensor:
        """The batch's loss, before it is divided by the step's tokens."""
        losses = []
        for crf, columns in self.model.by_chain():
            losses.append(crf.loss(emissions[..., columns], batch["allowed"][..., columns], batch))
        if self.lessons:
            losses.append(self.lessons.summed_loss(self.model, emissions, batch))
        return torch.stack(losses).sum()

    def is_head(self, parameter_name: str) -> bool:
        return not parameter_name.startswith("encoder.")

    def evaluate(self, weights: dict[str, Tensor]) -> Metrics:
        return score_examples(self.decoder_with(weights), self.data.dev)

    def conclude(self) -> Metrics:
        decoder, metrics = calibrate_and_score(self.decoder_with({}), self.data.dev, self.data.test)
        self.model.config.crf_temperature = decoder.temperature
        self.model.config.min_score = decoder.min_score
        return metrics

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            self.model.save_pretrained(folder)
        self.data.text_encoder.save(folder)
        write_card(folder)

    def decoder_with(self, weights: dict[str, Tensor]) -> Decoder:
        """The decoder of a copy of the model, in which ``weights`` replace its own."""
        return self.decoder_of(copy_with(self.model, weights))

    def teaching_decoder(self, teacher: BertCrfModel) -> Decoder:
        """A decoder that takes whole items, which may be longer than a prediction's window."""
        teacher.config.window = self.window  # a GPU's fixed rows are as wide as this
        return self.decoder_of(teacher)

    def decoder_of(self, model: BertCrfModel) -> Decoder:
        """The decoder that users would get for ``model``, in the run's precision and memory."""
        schedule = self.config.train
        most_tokens = max(1, EVALUATION_TOKENS // schedule.accumulation_steps)
        text_encoder = self.data.text_encoder
        return make_decoder(model, text_encoder, schedule.precision, most_tokens=most_tokens)
