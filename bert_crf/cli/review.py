"""``bert-crf review``"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO, TypeVar, get_args

import typer

from bert_crf.cli.model_options import ModelOption, PrecisionOption
from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OffsetsOption,
    OutputOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.cli.suffixes import format_named_by, refuse_column_of_lines
from bert_crf.core.errors import UserError
from bert_crf.core.spans import Example
from bert_crf.corpus import (
    Notes,
    OutputFormat,
    ReadOptions,
    Record,
    UnlabelledError,
    open_output,
    read_examples,
    read_texts,
    write,
)
from bert_crf.corpus.detection import detect_format
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.evaluation.renaming import renamed_as_in_training
from bert_crf.pages.places import numbered_examples, numbered_records
from bert_crf.pages.warnings import kept_warnings
from bert_crf.progress import with_progress

if TYPE_CHECKING:
    from bert_crf.review.suspects import Suspect
    from bert_crf.tagger import Tagger

To = Literal["jsonl", "doccano", "label-studio", "html"]
T = TypeVar("T", Example, Record)

logger = logging.getLogger(__name__)


def review(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="Labelled data to check, or texts to choose from.")],
    model: ModelOption,
    to: Annotated[
        To | None, typer.Option(help="What to write: jsonl, unless the output is named .html.")
    ] = None,
    output: OutputOption = None,
    top: Annotated[int | None, typer.Option(min=1, help="Write only this many texts.")] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, help="For the model's training file: train this many times anew."),
    ] = None,
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Look for no labels: read texts as predict does.")
    ] = False,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Rank likely labelling errors, or choose which unlabelled texts to label next."""
    from bert_crf.tagger import Tagger

    warnings = context.with_resource(kept_warnings())
    to = to or format_named_by(output, get_args(To))
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    examples = [] if unlabelled else _examples(file, options)
    if folds and len(examples) < folds:
        raise UserError(f"{file}:1: --folds {folds} needs at least that many labelled texts.")
    records = [] if examples else _texts(Path(file), options, detect=not unlabelled)
    if to == "html":
        examples, records = numbered_examples(examples), list(numbered_records(records, file))
    tagger = Tagger.from_pretrained(model, precision=precision)
    with open_output(output) as stream:
        if examples:
            _write_suspects(_suspects(tagger, examples, folds)[:top], to, stream, file, warnings)
        else:
            _write_chosen(_worth_labelling(tagger, records, top), to, stream, file, warnings)


def _examples(file: str, options: ReadOptions) -> list[Example]:
    try:
        return list(read_examples(file, options))
    except UnlabelledError:
        logger.info("%s has no labels, so this ranks what to label next.", file)
        return []


def _texts(file: Path, options: ReadOptions, *, detect: bool) -> list[Record]:
    if detect and not options.format:  # or else a JSON or CSV file's syntax would pass for text
        options = replace(options, format=detect_format(InputFile(file, options, Notes())))
    refuse_column_of_lines([file], options)
    if records := list(read_texts(file, options)):
        return records
    raise UserError(f"{file}:1: found no text.")


def _suspects(tagger: "Tagger", given: list[Example], folds: int | None) -> list["Suspect"]:
    from bert_crf.evaluation.analysis import warn_of_unshared_types
    from bert_crf.review.suspects import find_suspects
    from bert_crf.training.data.holding_out import as_trained_on

    examples = renamed_as_in_training(given, tagger.folder, tagger.types)
    examples = as_trained_on(tagger.folder, examples) or examples
    judges: Iterable[tuple[Sequence[int], Tagger]] = [(range(len(examples)), tagger)]
    if folds:
        from bert_crf.training.folds import fold_taggers

        judges = fold_taggers(tagger.folder, examples, folds)
    else:
        warn_of_unshared_types(examples, tagger.types, "the model")
    # The labels that are written out stay the file's own, so that an import loses none.
    labels_of = {id(new): old.spans for new, old in zip(examples, given, strict=True)}
    suspects = []
    for indices, judge in judges:
        for chunk in _in_chunks([examples[index] for index in indices]):
            for suspect in find_suspects(judge.decoder, chunk):
                suspects.append(replace(suspect, given=labels_of[id(suspect.example)]))
    logger.info("The model disagrees with %d of %d texts.", len(suspects), len(examples))
    if not folds:
        logger.info("If it was trained on them it remembers their labels; then add --folds 5.")
    return sorted(suspects, key=attrgetter("surprise"), reverse=True)


def _worth_labelling(tagger: "Tagger", records: Sequence[Record], top: int | None) -> list[Record]:
    from bert_crf.review.uncertainty import measure_doubt, most_useful

    pieces = _in_chunks(records)
    doubts = [doubt for chunk in pieces for doubt in measure_doubt(tagger.decoder, chunk)]
    chosen = list(islice(most_useful(doubts), top))
    logger.info("Chose %d of %d texts, without near-duplicates.", len(chosen), len(records))
    return chosen


def _in_chunks(items: Sequence[T]) -> Iterator[list[T]]:
    from bert_crf.tagger import chunks

    return with_progress(chunks(items, attrgetter("text")), lambda done, _: done / len(items))


def _write_suspects(
    suspects: Sequence["Suspect"], to: To, stream: TextIO, file: str, warnings: Sequence[str]
) -> None:
    from bert_crf.pages.html import write_suspects

    if to == "html":
        write_suspects(
            suspects, stream, title=f"Likely labelling errors in {file}", warnings=warnings
        )
    else:
        write((s.record() for s in suspects), OutputFormat(to), stream, annotated=True)


def _write_chosen(
    records: Iterable[Record], to: To, stream: TextIO, file: str, warnings: Sequence[str]
) -> None:
    from bert_crf.pages.html import write_chosen

    if to == "html":
        write_chosen(records, stream, title=f"What to label next in {file}", warnings=warnings)
    else:
        write(records, OutputFormat(to), stream)
