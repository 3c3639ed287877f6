"""Raw text for a teacher to label: all of it, or a sample of bounded size."""

import heapq
import logging
from collections.abc import Iterable, Iterator

from bert_crf.core.errors import UserError
from bert_crf.core.spans import UNKNOWN, Example, Span
from bert_crf.training.config import editions
from bert_crf.training.config.keys import LabelledData
from bert_crf.training.data.digests import digest
from bert_crf.training.data.leaks import ScoredSentences, VerbatimSentences
from bert_crf.training.data.sentences import TOO_LONG, sentences_of
from bert_crf.training.data.sources import read_raw_source
from bert_crf.training.data.splits import Splits

logger = logging.getLogger(__name__)

SAMPLE_CHARACTERS = 150_000


def all_unlabelled(config: LabelledData, splits: Splits, edition: int) -> Iterator[str]:
    """The raw text, less any short text or sentence that holds a dev or test sentence."""
    if edition <= editions.SECOND:
        yield from _raw_texts(config, splits)
        return
    scored = ScoredSentences(_scored_texts(splits))
    for text in _raw_texts(config, splits):
        if not scored.occur_in(text):
            yield text
            continue
        for part in _short_texts([text]):
            if not scored.occur_in(part):
                yield part


def sample_unlabelled(config: LabelledData, splits: Splits, edition: int) -> list[str]:
    """A random sample of the raw text, which neither ``seed`` nor the order of lines changes.

    It has no duplicate, no labelled text, and no sentence of the dev or test data.
    """
    labelled = set(_short_texts(example.text for example in splits.train()))
    sentences_class = VerbatimSentences if edition <= editions.SECOND else ScoredSentences
    scored = sentences_class(_scored_texts(splits))
    by_rank: list[tuple[str, str]] = []  # a heap, with the first to be dropped on top
    chosen: set[str] = set()
    characters = 0
    dropped_rank = ""  # the highest so far; no text below it can be in the sample
    for text in _short_texts(_raw_texts(config, splits)):
        rank = digest([text])
        if rank <= dropped_rank or text in chosen or text in labelled or not text.strip():
            continue
        if scored.occur_in(text):
            continue
        heapq.heappush(by_rank, (rank, text))
        chosen.add(text)
        characters += len(text)
        while characters > SAMPLE_CHARACTERS:
            dropped_rank, dropped = heapq.heappop(by_rank)
            chosen.remove(dropped)
            characters -= len(dropped)

    if not chosen:
        raise UserError(
            "data.unlabelled is empty, or all its text is already in train, dev or test. "
            "Give other text, or leave it out."
        )
    how = "a sample of " if dropped_rank else ""
    logger.info(f"Raw text: {how}{len(chosen):,} texts, {characters:,} characters.")
    return [text for _, text in sorted(by_rank)]


def without_labels(text: str) -> Example:
    """An example in which any tag is allowed anywhere."""
    return Example(text, (Span(0, len(text), UNKNOWN),))


def _raw_texts(config: LabelledData, splits: Splits) -> Iterator[str]:
    """The texts of ``data.unlabelled``, less those that are exactly a dev or test text."""
    scored = set(_scored_texts(splits))
    for source in config.unlabelled:
        for text in read_raw_source(config, source):
            if text not in scored:
                yield text


def _scored_texts(splits: Splits) -> list[str]:
    return [example.text for example in splits.dev + splits.test]


def _short_texts(texts: Iterable[str]) -> Iterator[str]:
    """The texts, with long ones as their sentences, so that a few cannot fill the sample."""
    for text in texts:
        if len(text) <= TOO_LONG:
            yield text
        else:
            yield from sentences_of([text])
