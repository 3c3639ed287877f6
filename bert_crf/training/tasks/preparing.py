"""From a tagger's config to its encoded corpus, which the main process makes for all."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from bert_crf.core.attention import max_tokens
from bert_crf.core.chains import Chains
from bert_crf.core.spans import Example
from bert_crf.core.tokens import TextEncoder
from bert_crf.corpus.overlaps import Overlaps
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.data.cache import cached
from bert_crf.training.data.encoding import encode_examples
from bert_crf.training.data.splits import Splits, read_splits
from bert_crf.training.tasks.start import (
    backbone_config,
    encoder_digest,
    text_encoder_for,
)


@dataclass(frozen=True)
class TaggingData:
    rows: Path
    dev: list[Example]
    test: list[Example]
    chains: Chains
    text_encoder: TextEncoder
    digests: dict[str, str]


def prepare(config: TrainConfig) -> TaggingData:
    choose_chains = Overlaps.chains if config.model.nested else Overlaps.one_chain
    return encode(config, read_splits(config.data, config.seed, choose_chains))


def encode(config: TrainConfig, splits: Splits, more: Iterable[Example] = ()) -> TaggingData:
    text_encoder = text_encoder_for(config.model, splits.is_chinese)
    window = max_tokens(backbone_config(config.model))
    key = (
        splits.digests,
        splits.chains.groups,
        sorted(splits.held_out),
        text_encoder.tokenizer.to_str(),
        window,
    )
    examples = chain(splits.train(), more)
    rows = cached(key, encode_examples(examples, text_encoder, splits.chains, window))
    digests = splits.digests | {"model.encoder": encoder_digest(config.model.encoder)}
    return TaggingData(rows, splits.dev, splits.test, splits.chains, text_encoder, digests)
