"""Files to examples and back: readers, writers, checks and downloads.

``reading.py`` reads labelled data, ``texts.py`` texts to tag, and ``writers.py`` writes records.
"""

from bert_crf.corpus.checks import check
from bert_crf.corpus.downloads import fetch
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.options import Format, Offsets, ReadOptions
from bert_crf.corpus.output import open_output
from bert_crf.corpus.reading import UnlabelledError, read_examples, read_whole
from bert_crf.corpus.record import Record
from bert_crf.corpus.report import Report
from bert_crf.corpus.texts import read_texts
from bert_crf.corpus.writers import OutputFormat, write

__all__ = [
    "Format",
    "Notes",
    "Offsets",
    "OutputFormat",
    "ReadOptions",
    "Record",
    "Report",
    "UnlabelledError",
    "check",
    "fetch",
    "open_output",
    "read_examples",
    "read_texts",
    "read_whole",
    "write",
]
