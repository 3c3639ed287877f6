"""Where a text on a page came from, so that its reader can find it in the file.

A text's number is known only before texts are chosen and sorted. So it is noted right after
reading, in a field, which travels with the text. Only texts bound for a page may get that field.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bert_crf.core.spans import Example
from bert_crf.corpus import Record
from bert_crf.corpus.parsing import names

PLACE_FIELD = "bert-crf place"
ID_FIELDS = (*names.ID, "_id", "doc_id", "编号", "序号")


def numbered_examples(examples: Sequence[Example]) -> list[Example]:
    """Examples that share a line, as in a one-line JSON export, are numbered within it."""
    totals = Counter(example.place for example in examples)
    seen: Counter[str] = Counter()
    numbered = []
    for example in examples:
        if totals[example.place] > 1:
            seen[example.place] += 1
            place = f"{example.place}, labelled text {seen[example.place]}"
            example = replace(example, fields={**example.fields, PLACE_FIELD: place})
        numbered.append(example)
    return numbered


def numbered_records(records: Iterable[Record], file: str) -> Iterator[Record]:
    """One file's texts, numbered from 1. In a plain file those are the lines' numbers."""
    for number, record in enumerate(records, 1):
        yield replace(record, fields={**record.fields, PLACE_FIELD: f"{file}, text {number}"})


def place_of(text: Example | Record) -> str:
    """Its file with its line or number, and its id if it has one."""
    own_place = text.place if isinstance(text, Example) else ""
    place = text.fields.get(PLACE_FIELD, own_place)
    identifier = names.value_of(text.fields, ID_FIELDS)
    if identifier in (None, ""):
        return place
    return f"{place}, id {identifier}" if place else f"id {identifier}"
