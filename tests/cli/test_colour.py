import io

from rich.text import Text

from bert_crf.cli.predict.colour import write_in_colour
from bert_crf.core.spans import Span
from bert_crf.corpus import Record


def coloured(*records):
    write_in_colour(records, stream := io.StringIO())
    return stream.getvalue()


def test_entities_that_overlap_are_listed_under_the_text():
    spans = [Span(1, 3, "LOC"), Span(1, 5, "ORG"), Span(1, 5, "SITE"), Span(3, 6, "JOB")]
    assert Text.from_ansi(coloured(Record("是北京大学生。", spans))).plain.splitlines() == [
        "是北京大学[ORG]生。",
        "  └ 北京[LOC] at 1, inside 北京大学[ORG]",
        "  └ 北京大学[SITE] at 1, also 北京大学[ORG]",
        "  └ 大学生[JOB] at 3, overlapping 北京大学[ORG]",
    ]


def test_a_colour_does_not_depend_on_what_came_before():
    drug, dose = Record("甲", [Span(0, 1, "药")]), Record("乙", [Span(0, 1, "剂量")])
    assert coloured(drug, dose) == coloured(drug) + coloured(dose)


def test_a_type_cannot_command_the_terminal():
    assert "\x1b[2J" not in coloured(Record("甲", [Span(0, 1, "\x1b[2J")]))
