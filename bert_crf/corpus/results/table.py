"""The rows of a result table. All input is read first, to know its columns and its size."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bert_crf.core.spans import Entity
from bert_crf.corpus.inputs import Inputs
from bert_crf.corpus.parsing.names import Fields, unused
from bert_crf.corpus.parsing.workbooks import Cell
from bert_crf.corpus.results import limits
from bert_crf.corpus.results.cells import as_cell, by_type
from bert_crf.corpus.results.numbers import Digits, is_code
from bert_crf.corpus.texts import InputText, Role

Result = tuple[InputText, Sequence[Entity]]


class Row(NamedTuple):
    cells: list[Cell]
    entities: Sequence[Entity] = ()
    is_header: bool = False


class ResultTable:
    """Texts pass through ``surveyed`` on their way to the model; its results go to ``rows``."""

    def __init__(self, inputs: Inputs, types: Sequence[str], *, is_workbook: bool) -> None:
        self.inputs = inputs
        self.types = types
        self.is_workbook = is_workbook
        self.keys: dict[str, None] = {}  # of the input's columns, in order
        self.place_names: list[str] = []
        self.keys_of_codes: set[str] = set()  # columns in which 123 is text, since 007 is
        self.has_header = False

    def surveyed(self, chunks: Iterable[list[InputText]]) -> Iterator[list[InputText]]:
        """Yields the same chunks once all are seen. They wait in a file, so memory stays flat."""
        with tempfile.TemporaryFile() as waiting:
            chunk_count = 0
            row_count = 0
            for chunk in chunks:
                for input_text in chunk:
                    row_count += 1
                    self._survey(input_text, row_count)
                pickle.dump(chunk, waiting)
                chunk_count += 1
            waiting.seek(0)
            for _ in range(chunk_count):
                yield pickle.load(waiting)

    def _survey(self, input_text: InputText, row_count: int) -> None:
        """Learns of the row's columns, and raises if a workbook has no room for it."""
        record = _record_of(input_text)
        self.keys |= dict.fromkeys(record)
        self.has_header = self.has_header or input_text.role is Role.HEADER
        if row_count == 1:
            self.place_names = list(self.inputs.place_of(input_text))
        if not self.is_workbook:
            return
        width = len(self.place_names) + len(self.keys) + len(self.types)
        height = row_count if self.has_header else row_count + 1  # since one will be added
        limits.check_size(height, width, input_text)
        for key, value in record.items():
            cell = value if type(value) is str else as_cell(value)
            if isinstance(cell, str):
                limits.check_cell(cell, input_text)
                if input_text.is_csv and (key == input_text.key or is_code(cell)):
                    self.keys_of_codes.add(key)

    def rows(self, results: Iterable[Result]) -> Iterator[Row]:
        """Yields a row for each result, under the input's own header or a new one."""
        is_first = True
        for input_text, entities in results:
            if is_first and not self.has_header:
                yield self._header(list(self.keys))
            is_first = False
            record = _record_of(input_text)
            cells = [as_cell(record.get(key)) for key in self.keys]
            if input_text.role is Role.HEADER:
                yield self._header(cells)
                continue
            if input_text.is_csv and self.is_workbook:
                self._mark_numbers(cells)
            place = map(as_cell, self.inputs.place_of(input_text).values())
            yield Row([*place, *cells, *self._type_cells(input_text, entities)], entities)
        if is_first:  # there was no text at all
            yield self._header(["text"])

    def _header(self, own: list[Cell]) -> Row:
        """Returns the input's header with our columns around it, under names that it lacks."""
        taken = {*self.keys, *own}
        before = [unused(name, taken) for name in self.place_names]
        after = [unused(name, {*taken, *before}) for name in self.types]
        return Row([*before, *own, *after], is_header=True)

    def _mark_numbers(self, cells: list[Cell]) -> None:
        for index, key in enumerate(self.keys):
            if key not in self.keys_of_codes:
                cells[index] = Digits.if_number(str(cells[index]))

    def _type_cells(self, input_text: InputText, entities: Sequence[Entity]) -> list[str]:
        cells = by_type(entities, self.types)
        if self.is_workbook:
            for cell in cells:
                limits.check_cell(cell, input_text)
        return cells


def _record_of(input_text: InputText) -> Fields:
    return {"text": input_text.text} if input_text.record is None else input_text.record
