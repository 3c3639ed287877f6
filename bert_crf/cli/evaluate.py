"""``bert-crf evaluate``"""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bert_crf.cli.model_options import (
    NO_RULES,
    DictionaryOption,
    ForceDictionaryOption,
    IgnoreCaseOption,
    MinScoreOption,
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
from bert_crf.corpus import ReadOptions, open_output, read_examples
from bert_crf.corpus.parsing.workbooks import is_workbook
from bert_crf.pages.places import numbered_examples
from bert_crf.pages.warnings import kept_warnings

logger = logging.getLogger(__name__)


def evaluate(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A labelled file, a folder or a Hub dataset.")],
    model: OptionalModelOption = None,
    predictions: Annotated[
        str | None, typer.Option(help="Score this file of predictions instead of a model.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="A model to compare with. It runs without the rules.")
    ] = None,
    train: Annotated[
        str | None, typer.Option(help="The training file, for recall on seen and unseen entities.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Score only what training held out of this file.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML page.")] = None,
    min_score: MinScoreOption = None,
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
    from bert_crf.cli import scored_sources as sources
    from bert_crf.evaluation.analysis import analyse, likely
    from bert_crf.evaluation.comparison import compare
    from bert_crf.pages.html import write_report

    warnings = context.with_resource(kept_warnings())
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    gold = whole = numbered_examples(list(read_examples(file, options)))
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
    if predictions and min_score is not None:
        raise UserError("--min-score needs --model: a file of predictions is scored as it is.")
    scored = predictions or " with ".join(filter(None, [model, ", ".join(map(str, rules.files))]))
    # Opened first, so that a mistyped name costs no tagging.
    other = open_tagger(baseline, precision, NO_RULES) if baseline is not None else None
    history, threshold = [], 0.0
    if predictions:
        predicted = sources.read_predictions(predictions, gold)
    else:
        tagger = open_tagger(model, precision, rules)
        threshold = tagger.min_score if min_score is None else min_score
        if model:
            gold = sources.gold_for(tagger, gold, held_out)
            history = sources.history_of(tagger.folder)
        predicted = sources.tag(tagger, gold, "the model" if model else "the rules")

    analysis = analyse(gold, predicted, training, threshold)
    predicted = likely(predicted, threshold)
    if not analysis["support"]:
        raise UserError(f"{file}:1: no entity is labelled, so there is nothing to score against.")
    earlier = None
    if other:
        sources.warn_if_learnt(other, whole, gold)
        its_threshold = other.min_score if min_score is None else min_score
        earlier = likely(sources.tag(other, gold, "the baseline"), its_threshold)
        analysis |= compare(gold, predicted, earlier)
    _print(analysis, as_json)
    if report:
        with open_output(report) as stream:
            title = f"{scored} on {'the held-out part of ' if held_out else ''}{file}"
            title += f", against {baseline}" if baseline else ""
            write_report(
                analysis,
                gold,
                predicted,
                stream,
                title=title,
                baseline=earlier,
                history=history,
                warnings=warnings,
            )
        logger.info("Wrote %s", report)


def _print(analysis: dict[str, Any], as_json: bool) -> None:
    from rich.console import Console

    from bert_crf.evaluation.tables import difference_table, findings, score_table, verdict

    with open_output(None) as stream:
        if as_json:
            print(json.dumps(analysis, ensure_ascii=False), file=stream)
        else:
            Console(file=stream).print(score_table(analysis))
            print("", *findings(analysis), sep="\n", file=stream)
            if "difference" in analysis:
                Console(file=stream).print("", difference_table(analysis))
                print("", verdict(analysis["difference"]), sep="\n", file=stream)
