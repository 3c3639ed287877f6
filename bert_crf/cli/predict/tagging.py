"""From the input files to their results, a chunk at a time, so that memory stays flat."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from bert_crf.cli.predict.live import as_they_arrive
from bert_crf.cli.predict.sharing import is_shared, tag_in_rounds
from bert_crf.corpus.inputs import STANDARD_INPUT, Inputs
from bert_crf.corpus.results.table import Result, ResultTable
from bert_crf.corpus.texts import InputText, Role
from bert_crf.finder import Finder

_text_of = attrgetter("text")


def tag_inputs(
    finder: Finder, inputs: Inputs, table: ResultTable | None, min_score: float | None
) -> Iterator[list[Result]]:
    """Chunks of texts with their entities, in order. ``table`` first sees all of the input."""

    def tag_all(chunks: Iterable[list[InputText]]) -> Iterator[list[Result]]:
        for chunk, found in finder.predict_chunks(chunks, _text_of, min_score):
            yield list(zip(chunk, found, strict=True))

    def tag_one(chunk: list[InputText]) -> list[Result]:
        [results] = tag_all([chunk])
        return results

    texts = inputs.texts(finder.check_length)
    if not table or inputs.are_several:  # only one file's table has a place for titles and headers
        texts = (text for text in texts if text.role is Role.TEXT)

    is_live = STANDARD_INPUT in inputs.files and not table
    chunks = as_they_arrive(texts) if is_live else finder.chunks(texts, _text_of)
    if table:
        chunks = table.surveyed(chunks)

    if is_shared():
        return tag_in_rounds(tag_one, chunks)
    if is_live:  # reading ahead would hold back the answer to a typed line
        return map(tag_one, chunks)
    return tag_all(chunks)
