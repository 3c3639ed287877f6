"""``bert-crf check``"""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

import typer

from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OffsetsOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.core.errors import UserError
from bert_crf.corpus import Notes, ReadOptions, Report, open_output, read_examples
from bert_crf.corpus import check as check_corpus

logger = logging.getLogger(__name__)


def check(
    files: Annotated[list[str], typer.Argument(help="Labelled files, the training file first.")],
    encoder: Annotated[
        str, typer.Option(help="The encoder whose unknown characters are listed.")
    ] = "google-bert/bert-base-chinese",
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
) -> None:
    """Count what labelled files hold, and find what would mislead training."""
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    notes = Notes()
    splits = {file: read_examples(file, options, notes) for file in files}
    report = check_corpus(splits, notes, _unknown_characters(encoder))
    with open_output(None) as stream:
        for line in [*_size_lines(report), *_note_lines(report)]:
            print(line, file=stream)


def _unknown_characters(encoder: str) -> Callable[[str], Iterable[str]] | None:
    """A function that lists the characters of a text that the encoder lacks, if it opens."""
    from bert_crf.store.tokenizer import make_text_encoder

    try:
        return make_text_encoder(encoder, characters=True).unknown_characters
    except UserError as error:
        logger.warning("Skipped the check for unknown characters. %s", error)
        return None


def _size_lines(report: Report) -> Iterator[str]:
    """Each file's size, lengths and types, and then the chains that nested types would get."""
    for name, split in report.splits.items():
        yield f"{name}: {split.size}"
        yield (
            f"  length: median {split.length_at(0.5):,}, 95% within {split.length_at(0.95):,}, "
            f"longest {split.length_at(1):,}"
        )
        for label, count in split.types.most_common():
            yield f"  {count:>9,}  {label}"
        yield ""
    chain_lines = report.chain_lines()
    if chain_lines:
        yield from chain_lines
        yield ""


def _note_lines(report: Report) -> Iterator[str]:
    """Each kind of repair, warning and remark, with its count and some of its places."""
    sections = {"Repairs": report.repairs, "Warnings": report.warnings, "Remarks": report.remarks}
    for title, notes in sections.items():
        yield f"{title}:" if notes.counts else f"{title}: none"
        for kind, count in notes.counts.items():
            yield f"  {kind}: {count:,}"
            for place in notes.places[kind]:
                yield f"    {place}"
