"""``bert-crf evaluate``"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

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
    RulesEncodingOption,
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
from bert_crf.core.spans import Example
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
    rules_encoding: RulesEncodingOption = "utf-8",
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    offsets: OffsetsOption = None,
    split: SplitOption = None,
    text_column: TextColumnOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Score a model, rules or another tool's predictions, and sort the errors."""
    from bert_crf.cli.evaluate.predictions import from_baseline, from_file, from_tagger
    from bert_crf.cli.evaluate.printing import print_json, print_tables
    from bert_crf.evaluation.analysis import analyse
    from bert_crf.evaluation.comparison import compare
    from bert_crf.pages.html import write_report

    warnings = context.with_resource(kept_warnings())
    options = ReadOptions(format, encoding, offsets, split=split, text_column=text_column)
    whole_file = numbered_examples(list(read_examples(file, options)))
    training = _read_training(train, file, options) if train else None
    format_named_by(report, ["html"])  # refuses a name such as report.pdf
    rules = RuleOptions(
        dictionary or [], patterns or [], ignore_case, force_dictionary, rules_encoding
    )
    _check_options(model, rules, predictions, held_out, min_score)

    # Opened first, so that a mistyped name costs no tagging.
    baseline_tagger = None if baseline is None else open_tagger(baseline, precision, NO_RULES)
    if predictions:
        scored = from_file(predictions, whole_file)
    else:
        tagger = open_tagger(model, precision, rules)
        scored = from_tagger(tagger, whole_file, min_score, only_held_out=held_out)

    analysis = analyse(scored.gold, scored.spans, training, scored.min_score)
    if not analysis["support"]:
        raise UserError(f"{file}:1: no entity is labelled, so there is nothing to score against.")
    kept, baseline_kept = scored.kept(), None
    if baseline_tagger:
        baseline_kept = from_baseline(baseline_tagger, whole_file, scored, min_score).kept()
        analysis |= compare(scored.gold, kept, baseline_kept)

    if as_json:
        print_json(analysis)
    else:
        print_tables(analysis)
    if report:
        with open_output(report) as stream:
            write_report(
                analysis,
                scored.gold,
                kept,
                stream,
                title=_title(predictions or model, rules, file, held_out, baseline),
                baseline=baseline_kept,
                history=scored.history,
                warnings=warnings,
            )
        logger.info("Wrote %s", report)


def _read_training(train: str, scored_file: str, options: ReadOptions) -> list[Example]:
    """Reads ``--train`` as the scored file was read. After ``--split``, its split is ``train``."""
    is_other_workbook = is_workbook(Path(train)) and train != scored_file
    split = "train" if options.split and not is_other_workbook else None
    return list(read_examples(train, replace(options, split=split)))


def _check_options(
    model: str | None,
    rules: RuleOptions,
    predictions: str | None,
    held_out: bool,
    min_score: float | None,
) -> None:
    """Refuses options that do not name exactly one thing to score, or do not apply to it."""
    has_tagger = bool(model or rules.files)
    is_both_or_neither = has_tagger == bool(predictions)
    if is_both_or_neither or (held_out and not model):
        raise UserError(
            "Give either --model or --predictions; --held-out needs --model. "
            "Rules may join --model, or stand in for it."
        )
    if predictions and min_score is not None:
        raise UserError("--min-score needs --model: a file of predictions is scored as it is.")


def _title(
    name: str | None, rules: RuleOptions, file: str, held_out: bool, baseline: str | None
) -> str:
    """Such as ``runs/new with names.tsv on test.txt, against runs/old``."""
    rule_files = ", ".join(map(str, rules.files))
    title = f"{name} with {rule_files}" if name and rule_files else name or rule_files
    title += f" on the held-out part of {file}" if held_out else f" on {file}"
    if baseline:
        title += f", against {baseline}"
    return title
