"""``review`` on labelled data: the texts whose labels the model doubts most."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import TextIO

from bert_crf.core.spans import Example
from bert_crf.corpus import OutputFormat, write
from bert_crf.evaluation.analysis import warn_of_unshared_types
from bert_crf.evaluation.renaming import Naming
from bert_crf.pages import html
from bert_crf.progress import with_progress_to
from bert_crf.review.suspects import Suspect, find_suspects
from bert_crf.tagger import Tagger
from bert_crf.training.data.holding_out import as_trained_on

logger = logging.getLogger(__name__)


def rank_suspects(tagger: Tagger, given: list[Example], folds: int | None) -> list[Suspect]:
    """The examples that the model would label differently, the most surprising first.

    With ``folds``, each is judged by a new model that was trained without it.
    """
    naming = Naming.of(tagger.folder, tagger.types)
    naming.log_renames(given)
    examples = naming.renamed(given)
    examples = as_trained_on(tagger.folder, examples) or examples
    if folds:
        suspects = _suspects_by_fold(tagger, examples, folds)
    else:
        warn_of_unshared_types(examples, tagger.types, "the model")
        suspects = _suspects(tagger, examples)

    logger.info("The model disagrees with %d of %d texts.", len(suspects), len(examples))
    if not folds:
        logger.info("If it was trained on them it remembers their labels; then add --folds 5.")
    suspects = _with_given_labels(suspects, examples, given)
    return sorted(suspects, key=attrgetter("surprise"), reverse=True)


def write_suspects(
    suspects: Sequence[Suspect], to: str, stream: TextIO, file: str, warnings: Sequence[str]
) -> None:
    if to == "html":
        title = f"Likely labelling errors in {file}"
        html.write_suspects(suspects, stream, title=title, warnings=warnings)
    else:
        records = (suspect.record() for suspect in suspects)
        write(records, OutputFormat(to), stream, annotated=True)


def _suspects(tagger: Tagger, examples: Sequence[Example]) -> list[Suspect]:
    chunks = tagger.finder.chunks(examples, attrgetter("text"))
    suspects: list[Suspect] = []
    for chunk in with_progress_to(len(examples), chunks):
        suspects += find_suspects(tagger.decoder, chunk)
    return suspects


def _suspects_by_fold(tagger: Tagger, examples: Sequence[Example], folds: int) -> list[Suspect]:
    from bert_crf.training.folds import fold_taggers  # needs PyTorch, which an export does not

    suspects = []
    for indices, judge in fold_taggers(tagger.folder, examples, folds):
        suspects += _suspects(judge, [examples[index] for index in indices])
    return suspects


def _with_given_labels(
    suspects: Sequence[Suspect], renamed: Sequence[Example], given: Sequence[Example]
) -> list[Suspect]:
    """Adds the file's own labels to each suspect. They are written out, so an import loses none."""
    given_spans = {}
    for example, original in zip(renamed, given, strict=True):
        given_spans[id(example)] = original.spans  # by identity, as two may be equal once renamed
    return [replace(suspect, given=given_spans[id(suspect.example)]) for suspect in suspects]
