"""``bert-crf predict``"""

import logging
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    open_tagger,
)
from bert_crf.cli.options import (
    EncodingOption,
    FormatOption,
    OutputOption,
    SplitOption,
    TextColumnOption,
)
from bert_crf.cli.results import TABLES, To, choose_format, write_records, write_table
from bert_crf.cli.suffixes import refuse_column_of_lines
from bert_crf.core.errors import UserError
from bert_crf.corpus import ReadOptions
from bert_crf.corpus.inputs import STANDARD_INPUT, Inputs
from bert_crf.corpus.results.table import Result, ResultTable
from bert_crf.corpus.texts import InputText, Role
from bert_crf.machine.runtime import IS_LAUNCHED
from bert_crf.progress import with_progress

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

logger = logging.getLogger(__name__)

_text_of = attrgetter("text")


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
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    text_column: TextColumnOption = None,
    split: SplitOption = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Tag text, and write one result for each line, row or document, in order."""
    from bert_crf.cli.streams import as_they_arrive

    to = choose_format(to, output)
    options = ReadOptions(format, encoding, split=split, text_column=text_column)
    inputs = _checked_inputs(files or [STANDARD_INPUT], options, documents)
    rules = RuleOptions(dictionary or [], patterns or [], ignore_case, force_dictionary, encoding)
    tagger = open_tagger(model, precision, rules, _own_device() if model else None)

    texts = inputs.texts(tagger.check_length)
    if to not in TABLES or inputs.are_several:  # titles and headers have no place there
        texts = (item for item in texts if item.role is Role.TEXT)
    table = ResultTable(inputs, tagger.types, is_workbook=to == "xlsx") if to in TABLES else None
    is_live = STANDARD_INPUT in inputs.files and not table
    chunks = as_they_arrive(texts) if is_live else tagger.chunks(texts, _text_of)
    if table:
        chunks = table.surveyed(chunks)

    results = _tagged(tagger, chunks, min_score, is_live=is_live)
    if _is_shared() and os.environ.get("RANK") != "0":
        deque(results, maxlen=0)  # this process only tags; the main one reads and writes
        return
    if output or not sys.stdout.isatty():  # on a terminal, the results show the progress
        results = with_progress(results, lambda _, last: inputs.share_done(last[0]))
    if table:
        write_table(results, table, to, output)
    else:
        write_records(results, inputs, to, output)
    inputs.report_failures()


def _checked_inputs(paths: list[Path], options: ReadOptions, documents: bool) -> Inputs:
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


def _is_shared() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def _own_device() -> str | None:
    """The device that a launcher gives this process."""
    if not _is_shared() and not IS_LAUNCHED:
        return None
    from bert_crf.machine.processes import join_processes

    return str(join_processes().device)


def _tagged(
    tagger: "Tagger", chunks: Iterator[list[InputText]], min_score: float | None, *, is_live: bool
) -> Iterator[list[Result]]:
    from bert_crf.cli.streams import shared_between_processes

    def tag_all(chunks: Iterable[list[InputText]]) -> Iterator[list[Result]]:
        for chunk, found in tagger.predict_chunks(chunks, _text_of, min_score):
            yield list(zip(chunk, found, strict=True))

    def tag(chunk: list[InputText]) -> list[Result]:
        return next(tag_all([chunk]))

    if _is_shared():
        return shared_between_processes(tag, chunks)
    # Reading ahead would hold back the answer to a typed line.
    return map(tag, chunks) if is_live else tag_all(chunks)
