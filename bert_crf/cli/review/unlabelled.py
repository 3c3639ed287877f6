"""``review`` on unlabelled texts: those that are most worth labelling next."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import attrgetter
from typing import TextIO

from bert_crf.corpus import OutputFormat, Record, write
from bert_crf.pages import html
from bert_crf.progress import with_progress_to
from bert_crf.review.uncertainty import Doubt, measure_doubt, most_useful
from bert_crf.tagger import Tagger

logger = logging.getLogger(__name__)


def choose_texts(tagger: Tagger, records: Sequence[Record], top: int | None) -> list[Record]:
    """Up to ``top`` records with the model's entities, the most uncertain first."""
    chunks = tagger.finder.chunks(records, attrgetter("text"))
    doubts: list[Doubt] = []
    for chunk in with_progress_to(len(records), chunks):
        doubts += measure_doubt(tagger.decoder, chunk)
    chosen = list(islice(most_useful(doubts), top))
    logger.info("Chose %d of %d texts, without near-duplicates.", len(chosen), len(records))
    return chosen


def write_chosen(
    records: Iterable[Record], to: str, stream: TextIO, file: str, warnings: Sequence[str]
) -> None:
    if to == "html":
        html.write_chosen(records, stream, title=f"What to label next in {file}", warnings=warnings)
    else:
        write(records, OutputFormat(to), stream)
