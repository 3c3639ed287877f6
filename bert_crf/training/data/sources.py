"""From a source in the config to its examples, as often as a run needs to read them."""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.spans import UNKNOWN, Example
from bert_crf.corpus import Format, Notes, ReadOptions, fetch, read_examples, read_texts
from bert_crf.corpus.parsing.json_values import looks_like_json
from bert_crf.corpus.texts import FORMAT_OF_SUFFIX, open_input
from bert_crf.training.config.keys import LabelledData
from bert_crf.training.config.source import Source

logger = logging.getLogger(__name__)

_copies_of_pipes: dict[int, Path] = {}  # by the id of the source, for as long as that lives


def locate(source: Source, corpus_name: str) -> Any:
    """A source's path or dataset. A URL is downloaded first, and a pipe is copied to a file."""
    if source.url and source.sha256:
        return fetch(source.url, source.sha256, corpus_name)
    if id(source) in _copies_of_pipes:
        return _copies_of_pipes[id(source)]
    if isinstance(source.path, str | Path):
        path = Path(os.path.expanduser(source.path))  # noqa: PTH111 (never raises)
        if path.exists() and not path.is_file() and not path.is_dir():
            return _copy_pipe(source, path)
    return source.path


def locate_file(source: Source, corpus_name: str) -> Path:
    """As ``locate``, for a source that must be a file."""
    path = locate(source, corpus_name)
    if not isinstance(path, str | Path):
        raise UserError("unlabelled text must be a file, not a dataset or records")
    return Path(path).expanduser()


def read_raw_texts(path: Path, options: ReadOptions) -> Iterator[str]:
    """A file's texts. JSON under any name, as from a pipe, gives its records' texts."""
    if path.suffix.lower() not in FORMAT_OF_SUFFIX:
        head = open_input(path, options).head
        if head and looks_like_json(head):
            options = replace(options, format=Format.JSON)
    for record in read_texts(path, options):
        yield record.text


def read_raw_source(config: LabelledData, source: Source) -> Iterator[str]:
    """The texts of one source of ``data.unlabelled``.

    Its errors advise keys of its own, since ``data``'s would reach the labelled files too.
    """
    options = ReadOptions(
        encoding=source.encoding or config.encoding,
        text_column=source.text_column or config.text_column,
        split=source.split,
    )
    try:
        yield from read_raw_texts(locate_file(source, config.name), options)
    except UserError as error:
        raise error.in_source_terms() from None


def read_sources(
    config: LabelledData, sources: Sequence[Source], notes: Notes | None = None
) -> Iterator[Example]:
    """The examples of each source in turn."""
    for source in sources:
        options = ReadOptions(
            format=config.format,
            encoding=source.encoding or config.encoding,
            offsets=config.offsets,
            text_column=source.text_column or config.text_column,
            rename=config.rename,
            split=source.split,
        )
        examples = read_examples(locate(source, config.name), options, notes)
        if source.types is None:
            yield from examples
        else:
            yield from _declared(examples, frozenset(source.types))


def _copy_pipe(source: Source, pipe: Path) -> Path:
    """Copies the pipe to a temporary file, because a run reads its data several times."""
    folder = Path(tempfile.mkdtemp(prefix="bert-crf-pipe-"))
    weakref.finalize(source, _forget_copy, id(source), folder)
    copy = folder / pipe.name
    with pipe.open("rb") as content, copy.open("wb") as file:
        shutil.copyfileobj(content, file)
    if not copy.stat().st_size:
        raise UserError(f"{pipe}: nothing came through this pipe. Each source needs its own.")
    logger.info("%s is a pipe, so this run reads a copy of it, %s.", pipe, copy)
    _copies_of_pipes[id(source)] = copy
    return copy


def _forget_copy(source_id: int, folder: Path) -> None:
    _copies_of_pipes.pop(source_id, None)
    shutil.rmtree(folder, ignore_errors=True)


def _declared(examples: Iterable[Example], types: frozenset[str]) -> Iterator[Example]:
    for example in examples:
        others = {span.label for span in example.spans} - types - {UNKNOWN}
        if others:
            raise UserError(f"{example.place}: {min(others)} is not among this source's types")
        yield replace(example, types=types)
