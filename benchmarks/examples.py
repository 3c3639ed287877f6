"""Joining, cutting and saving the examples that the benchmarks run on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bert_crf.core.packing import fill_rows
from bert_crf.core.spans import Example, Span
from bert_crf.corpus import OutputFormat, Record, open_output, write


def characters_in(texts: Iterable[str]) -> int:
    return sum(len(text) for text in texts)


def types_in(examples: Iterable[Example]) -> list[str]:
    types = set()
    for example in examples:
        types.update(span.label for span in example.spans)
    return sorted(types)


def save_examples(examples: Iterable[Example], path: Path) -> None:
    """Writes the texts and their spans as JSON lines."""
    records = (Record(example.text, example.spans) for example in examples)
    with open_output(path) as stream:
        write(records, OutputFormat.JSONL, stream, annotated=True)


def join_examples(examples: Sequence[Example], characters: int) -> list[Example]:
    """Neighbouring examples joined into texts of up to this many characters."""
    lengths = [len(example.text) for example in examples]
    joined = []
    for neighbours in fill_rows(range(len(examples)), lengths, characters):
        text, spans = "", []
        for index in neighbours:
            spans += [_shifted(span, len(text)) for span in examples[index].spans]
            text += examples[index].text
        joined.append(Example(text, tuple(spans)))
    return joined


def cut_example(example: Example, characters: int) -> Iterator[Example]:
    """The example in pieces of this many characters. A span across a cut is lost."""
    for start in range(0, len(example.text), characters):
        stop = start + characters
        spans = []
        for span in example.spans:
            if start <= span.start and span.end <= stop:
                spans.append(_shifted(span, -start))
        yield Example(example.text[start:stop], tuple(spans))


def _shifted(span: Span, offset: int) -> Span:
    return replace(span, start=span.start + offset, end=span.end + offset)
