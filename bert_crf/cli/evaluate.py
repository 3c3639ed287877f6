"""``bert-crf evaluate``"""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bert_crf.cli.model_options import (
    DictionaryOption,
    ForceDictionaryOption,
    IgnoreCaseOption,
    OptionalModelOption,
    PatternsOption,
    PrecisionOption,
    RuleOptions,
    open_tagger,
)
from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OffsetsOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.cli.suffixes import format_named_by
from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity, Example, Span
from bert_crf.corpus import ReadOptions, open_output, read_examples
from bert_crf.corpus.parsing.workbooks import is_workbook
from bert_crf.evaluation.renaming import renamed_as_in_training
from bert_crf.pages.places import numbered_examples
from bert_crf.pages.warnings import kept_warnings
from bert_crf.progress import with_progress

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

logger = logging.getLogger(__name__)


def evaluate(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A labelled file, a folder or a Hub dataset.")],
    model: OptionalModelOption = None,
    predictions: Annotated[
        str | None, typer.Option(help="Score this file of predictions instead of a model.")
    ] = None,
    train: Annotated[
        str | None, typer.Option(help="The training file, for recall on seen and unseen entities.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Score only what training held out of this file.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML page.")] = None,
    dictionary: DictionaryOption = None,
    patterns: PatternsOption = None,
    ignore_case: IgnoreCaseOption = False,
    force_dictionary: ForceDictionaryOption = False,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Score a model, rules or another tool's predictions, and sort the errors."""
    from bert_crf.evaluation.analysis import analyse
    from bert_crf.pages.html import write_report

    warnings = context.with_resource(kept_warnings())
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    gold = numbered_examples(list(read_examples(file, options)))
    training = None
    if train:
        is_other_workbook = is_workbook(Path(train)) and train != file
        train_split = None if is_other_workbook else split and "train"
        training = list(read_examples(train, replace(options, split=train_split)))
    format_named_by(report, ["html"])
    rules = RuleOptions(dictionary or [], patterns or [], ignore_case, force_dictionary, encoding)
    if bool(model or rules.files) == bool(predictions) or (held_out and not model):
        raise UserError(
            "Give either --model or --predictions; --held-out needs --model. "
            "Rules may join --model, or stand in for it."
        )
    scored = predictions or " with ".join(filter(None, [model, ", ".join(map(str, rules.files))]))
    history = []
    if predictions:
        predicted = _read_predictions(predictions, gold)
    else:
        tagger = open_tagger(model, precision, rules)
        if model:
            gold, history = _gold_for(tagger, gold, held_out), _history(tagger.folder)
        predicted = _tag(tagger, gold, "the model" if model else "the rules")

    analysis = analyse(gold, predicted, training)
    if not analysis["support"]:
        raise UserError(f"{file}:1: no entity is labelled, so there is nothing to score against.")
    _print(analysis, as_json)
    if report:
        with open_output(report) as stream:
            title = f"{scored} on {'the held-out part of ' if held_out else ''}{file}"
            write_report(
                analysis, gold, predicted, stream, title=title, history=history, warnings=warnings
            )
        logger.info("Wrote %s", report)


def _gold_for(tagger: "Tagger", gold: list[Example], only_held_out: bool) -> list[Example]:
    """The examples to score, in the model's names for types."""
    from bert_crf.training.data.holding_out import held_out_by

    gold = renamed_as_in_training(gold, tagger.folder, tagger.types)
    held_out = held_out_by(tagger.folder, gold)
    if only_held_out:
        if not held_out:
            raise UserError(
                "--held-out needs the unchanged file that the model was trained on without "
                "data.dev, and the model's own folder or its export."
            )
        gold = sorted(held_out, key=lambda example: (example.file, example.line))
    elif held_out:
        logger.warning("The model has learnt most of this file. For a fair score, add --held-out.")
    return gold


def _tag(tagger: "Tagger", gold: Sequence[Example], name: str) -> list[list[Entity]]:
    from bert_crf.evaluation.analysis import warn_of_unshared_types

    warn_of_unshared_types(gold, tagger.types, name)
    batches = tagger.chunks((example.text for example in gold), str)
    tagged = (found for _, found in tagger.predict_chunks(batches, str))
    predicted = []
    for found in with_progress(tagged, lambda done, _: done / len(gold)):
        predicted += found
    return predicted


def _history(folder: Path) -> list[dict[str, float]]:
    path = folder / "metrics.json"
    try:
        epochs = json.loads(path.read_bytes()).get("history", [])
        return [{key: float(epoch[key]) for key in ("step", "loss", "f1")} for epoch in epochs]
    except FileNotFoundError:
        return []
    except (ValueError, AttributeError, KeyError, TypeError):
        logger.warning("%s holds no readable history, so there are no training curves.", path)
        return []


def _read_predictions(file: str, gold: Sequence[Example]) -> Sequence[Sequence[Span]]:
    from bert_crf.evaluation.analysis import warn_of_unshared_types
    from bert_crf.evaluation.predictions import lined_up

    try:
        examples = list(read_examples(file))
    except UserError as error:
        raise UserError(
            f"{error}\nReading options do not reach --predictions; use `bert-crf convert` first."
        ) from None
    predicted = lined_up(gold, examples)
    warn_of_unshared_types(gold, {span.label for spans in predicted for span in spans}, file)
    return predicted


def _print(analysis: dict[str, Any], as_json: bool) -> None:
    from rich.console import Console

    from bert_crf.evaluation.tables import findings, score_table

    with open_output(None) as stream:
        if as_json:
            print(json.dumps(analysis, ensure_ascii=False), file=stream)
        else:
            Console(file=stream).print(score_table(analysis))
            print("", *findings(analysis), sep="\n", file=stream)
