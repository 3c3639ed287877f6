"""``bert-crf predict``"""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from bert_crf.cli.model_options import (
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
    OutputOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.cli.predict.sharing import is_main_process, own_device
from bert_crf.cli.predict.writing import TABLES, To, choose_format, write_records, write_table
from bert_crf.cli.suffixes import refuse_column_of_lines
from bert_crf.core.errors import UserError
from bert_crf.corpus import ReadOptions
from bert_crf.corpus.inputs import STANDARD_INPUT, Inputs
from bert_crf.corpus.results.table import Result, ResultTable
from bert_crf.progress import with_progress

logger = logging.getLogger(__name__)


def predict(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Text files, spreadsheets or folders; by default standard input."),
    ] = None,
    model: OptionalModelOption = None,
    to: Annotated[
        To | None, typer.Option(help="By default as --output is named; on a terminal, colour.")
    ] = None,
    output: OutputOption = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="Take each file as one text, and not each line.")
    ] = False,
    min_score: MinScoreOption = None,
    dictionary: DictionaryOption = None,
    patterns: PatternsOption = None,
    ignore_case: IgnoreCaseOption = False,
    force_dictionary: ForceDictionaryOption = False,
    rules_encoding: RulesEncodingOption = "utf-8",
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    text_column: TextColumnOption = None,
    split: SplitOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Tag text, and write one result for each line, row or document, in order."""
    from bert_crf.cli.predict.tagging import tag_inputs

    to = choose_format(to, output)
    options = ReadOptions(format, encoding, split=split, text_column=text_column)
    inputs = _checked_inputs(files or [STANDARD_INPUT], options, documents)
    rules = RuleOptions(
        dictionary or [], patterns or [], ignore_case, force_dictionary, rules_encoding
    )
    device = own_device() if model else None
    tagger = open_tagger(model, precision, rules, device)

    table = ResultTable(inputs, tagger.types, is_workbook=to == "xlsx") if to in TABLES else None
    results = tag_inputs(tagger.finder, inputs, table, min_score)
    if not is_main_process():
        for _ in results:  # going through them tags this process's share
            pass
        return

    def share_done(_: int, last: Result) -> float | None:
        text, _entities = last
        return inputs.share_done(text)

    if output or not sys.stdout.isatty():  # on a terminal, the results show the progress
        results = with_progress(results, share_done)
    if table:
        write_table(results, table, to, output)
    else:
        write_records(results, inputs, to, output)
    inputs.report_failures()


def _checked_inputs(paths: list[Path], options: ReadOptions, documents: bool) -> Inputs:
    """The files to tag. Mistakes are refused here, before the model takes seconds to load."""
    if documents and (options.format or options.text_column):
        raise UserError("--documents takes whole files, so it has no --format or --text-column.")
    if len(paths) == 1 and paths[0] != STANDARD_INPUT and not paths[0].exists():
        raise UserError(f"{paths[0]}: no such file. Check the path, or pipe the text in.")
    inputs = Inputs(paths, options, are_documents=documents)
    refuse_column_of_lines(inputs.files, options)
    for file in inputs.files:
        if file.suffix.lower() == ".json" and not options.format and not documents:
            logger.warning("%s is read as plain lines. For records, pass --format json.", file)
    return inputs
