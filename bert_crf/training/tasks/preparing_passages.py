"""From pre-training's config to its encoded passages, which the main process makes for all."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from bert_crf.core.errors import UserError
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.tokenizer import TOKENIZER_FILES
from bert_crf.training.config.keys import PretrainConfig
from bert_crf.training.data.cache import cached
from bert_crf.training.data.digests import digest
from bert_crf.training.data.passages import encode_passages, read_documents, word_segmenter
from bert_crf.training.data.sources import locate_file
from bert_crf.training.data.splits import is_chinese
from bert_crf.training.tasks.backbone import backbone_config
from bert_crf.training.tasks.start import encoder_digest, text_encoder_for

PAIR_SPECIAL_TOKENS = 3  # in [CLS] A [SEP] B [SEP]


@dataclass(frozen=True)
class PretrainingData:
    items_file: Path
    digests: dict[str, str]


def prepare(config: PretrainConfig) -> PretrainingData:
    """Reads the text, and encodes it as passages unless they are in the cache."""
    paths = [locate_file(source, config.data.name) for source in config.data.train]

    def documents() -> Iterator[Iterable[str]]:
        for source, path in zip(config.data.train, paths, strict=True):
            encoding = source.encoding or config.data.encoding
            yield from read_documents(path, encoding, source.text_column)

    content = digest(_as_lines(documents()))
    _require_bert(config.model.encoder)
    text_encoder = text_encoder_for(config.model, is_chinese(chain.from_iterable(documents())))
    segment = word_segmenter() if config.train.whole_words else None
    # A sample may hold nearly all of two passages.
    room = backbone_config(config.model).max_position_embeddings - PAIR_SPECIAL_TOKENS
    size = min(config.train.passage_tokens, room // 2)

    key = (content, text_encoder.tokenizer.to_str(), size, config.train.whole_words)
    items_file = cached(key, encode_passages(documents(), text_encoder, size, segment))
    digests = {"data.train": content, "model.encoder": encoder_digest(config.model.encoder)}
    return PretrainingData(items_file, digests)


def _as_lines(documents: Iterable[Iterable[str]]) -> Iterator[str]:
    """Each document's sentences, and then an empty line."""
    for document in documents:
        yield from document
        yield ""


def _require_bert(encoder: str) -> None:
    if read_config(model_folder(encoder, TOKENIZER_FILES))["model_type"] != "bert":
        raise UserError(f"model.encoder: pre-training needs a BERT, and {encoder} is not")
