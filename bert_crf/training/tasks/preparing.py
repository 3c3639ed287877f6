"""From a tagger's config to its encoded corpus, which the main process makes for all."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bert_crf.core.attention import max_tokens
from bert_crf.core.chains import Chains
from bert_crf.core.spans import Example
from bert_crf.core.tokens import TextEncoder
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.training.config import editions
from bert_crf.training.config.keys import TrainConfig
from bert_crf.training.data.cache import cached
from bert_crf.training.data.digests import digest
from bert_crf.training.data.encoding import encode_examples
from bert_crf.training.data.holding_out import part_for, seed_inherited_from
from bert_crf.training.data.splits import Splits, read_splits
from bert_crf.training.data.unlabelled import sample_unlabelled, without_labels
from bert_crf.training.engine.folder import RunFolder
from bert_crf.training.engine.inputs import inputs_of
from bert_crf.training.tasks.backbone import backbone_config
from bert_crf.training.tasks.start import encoder_digest, text_encoder_for


@dataclass(frozen=True)
class TaggingData:
    """What every process needs of a tagger's data."""

    items_file: Path
    dev: list[Example]
    test: list[Example]
    chains: Chains
    text_encoder: TextEncoder
    digests: dict[str, Any]


def prepare(config: TrainConfig) -> TaggingData:
    """Reads, checks and encodes a tagger's data, with a sample of any raw text."""
    choose_chains = Overlaps.chains if config.model.nested else Overlaps.one_chain

    def prepare_in(edition: int) -> TaggingData:
        splits = splits_for(config, choose_chains, edition)
        if not config.data.unlabelled:
            return encode(config, splits)
        raw_texts = sample_unlabelled(config.data, splits, edition)
        splits = splits.with_digests({"data.unlabelled": digest(raw_texts)})
        return encode(config, splits, raw_texts)

    return in_the_runs_edition(config, prepare_in)


def in_the_runs_edition(
    config: TrainConfig, prepare_in: Callable[[int], TaggingData]
) -> TaggingData:
    """The data under the current defaults, or under those of the earlier run that this goes on."""
    earlier = RunFolder(config.output_dir).earlier_inputs(overwrite=config.overwrite)
    edition = editions.edition_of(earlier)
    data = prepare_in(edition)
    # Only now is it known whether this is that run, or one that overwrites it.
    is_replacement = config.overwrite and inputs_of(config, data.digests) != earlier
    if is_replacement and edition != editions.CURRENT:
        return prepare_in(editions.CURRENT)
    return data


def splits_for(
    config: TrainConfig,
    choose_chains: Callable[[Overlaps], Groups],
    edition: int = editions.CURRENT,
) -> Splits:
    """The run's splits. Their digests say how to find the held-out part again."""
    choices = editions.as_inputs(edition)
    if edition != editions.FIRST and not config.data.dev:
        choices |= seed_inherited_from(Path(config.model.encoder).expanduser())
    part = part_for(choices | {"seed": config.seed})
    return read_splits(config.data, part, choose_chains).with_digests(choices)


def encode(config: TrainConfig, splits: Splits, raw_texts: Iterable[str] = ()) -> TaggingData:
    """Encodes the labelled items, and then the raw ones, unless they are in the cache."""
    text_encoder = text_encoder_for(config.model, splits.is_chinese)
    window = max_tokens(backbone_config(config.model))

    def items() -> Iterator[dict[str, Any]]:
        for item in encode_examples(splits.train(), text_encoder, splits.chains, window):
            yield item | {"is_raw": False}
        raw_examples = map(without_labels, raw_texts)
        for item in encode_examples(raw_examples, text_encoder, splits.chains, window):
            yield item | {"is_raw": True}

    key = (
        splits.digests,
        splits.chains.groups,
        sorted(splits.held_out),
        text_encoder.tokenizer.to_str(),
        window,
    )
    items_file = cached(key, items())
    digests = splits.digests | {"model.encoder": encoder_digest(config.model.encoder)}
    return TaggingData(items_file, splits.dev, splits.test, splits.chains, text_encoder, digests)
