"""``bert-crf review``"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, get_args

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
    ReadOptions,
    Record,
    UnlabelledError,
    open_output,
    read_examples,
    read_texts,
)
from bert_crf.corpus.detection import detect_format
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.pages.places import numbered_examples, numbered_records
from bert_crf.pages.warnings import kept_warnings

To = Literal["jsonl", "doccano", "label-studio", "html"]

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
    skip: Annotated[
        Path | None, typer.Option(help="Choose no text that is in this file, such as your labels.")
    ] = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Rank likely labelling errors, or choose which unlabelled texts to label next."""
    from bert_crf.cli.review.labelled import rank_suspects, write_suspects
    from bert_crf.cli.review.unlabelled import choose_texts, write_chosen
    from bert_crf.tagger import Tagger

    warnings = context.with_resource(kept_warnings())
    to = to or format_named_by(output, get_args(To))
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    examples = [] if unlabelled else _read_labelled(file, options)
    if folds and len(examples) < folds:
        raise UserError(f"{file}:1: --folds {folds} needs at least that many labelled texts.")
    if skip and examples:
        raise UserError(f"--skip is for choosing texts, but {file} has labels. Add --unlabelled.")
    records = [] if examples else _read_unlabelled(Path(file), options, detect=not unlabelled)
    if to == "html":
        examples = numbered_examples(examples)
        records = list(numbered_records(records, file))
    if skip:
        records = _without_texts_of(skip, records)

    tagger = Tagger.from_pretrained(model, precision=precision)
    with open_output(output) as stream:
        if examples:
            suspects = rank_suspects(tagger, examples, folds)
            write_suspects(suspects[:top], to, stream, file, warnings)
        else:
            chosen = choose_texts(tagger, records, top)
            write_chosen(chosen, to, stream, file, warnings)


def _read_labelled(file: str, options: ReadOptions) -> list[Example]:
    """The file's examples, or none if it has no labels."""
    try:
        return list(read_examples(file, options))
    except UnlabelledError:
        logger.info("%s has no labels, so this ranks what to label next.", file)
        return []


def _read_unlabelled(file: Path, options: ReadOptions, *, detect: bool) -> list[Record]:
    """The file's texts. With ``detect``, its content tells the format, and not only its name."""
    if detect and not options.format:  # or else a JSON or CSV file's syntax would pass for text
        options = replace(options, format=detect_format(InputFile(file, options, Notes())))
    refuse_column_of_lines([file], options)
    records = list(read_texts(file, options))
    if not records:
        raise UserError(f"{file}:1: found no text.")
    return records


def _without_texts_of(file: Path, records: list[Record]) -> list[Record]:
    """The records whose text is not in the file, which is read with no options."""
    known = _read_unlabelled(file, ReadOptions(), detect=True)
    known_texts = {record.text.strip() for record in known}
    new = [record for record in records if record.text.strip() not in known_texts]
    logger.info("Skipped %d texts that are in %s.", len(records) - len(new), file)
    return new
