"""Finds which way of counting characters makes a record's offsets fit its text."""

from collections.abc import Sequence
from typing import NamedTuple

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Span
from bert_crf.corpus.options import Format, Offsets
from bert_crf.corpus.parsing.counting import TWO_UTF16_UNITS, WITH_LOST_CR, to_code_points
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown


class Claim(NamedTuple):
    """A span as a file states it, before its offsets have been checked against the text."""

    start: int
    end: int
    label: str
    quote: str | None = None  # the span's text, if the file gives that too
    line: int = 0  # if it has a line to itself
    counts_words: bool = False  # by the definition of its format


def locate(text: str, claims: Sequence[Claim], file: InputFile, line: int) -> list[Span]:
    """Returns a span for each claim, in order. Raises unless just one reading fits them all."""
    if all(claim.quote is not None for claim in claims):
        return _locate_quoted(text, claims, file, line)
    return _locate_unquoted(text, claims, file, line)


def fits(text: str, span: Span, claim: Claim) -> bool:
    """Whether the span lies in the text, and holds the claim's quote if there is one."""
    if not 0 <= span.start < span.end <= len(text):
        return False
    if claim.quote is None:
        return True
    found = text[span.start : span.end]
    return found == claim.quote or _visible(found) == _visible(claim.quote)


def refuse_inclusive_ends(file: InputFile) -> None:
    """Raises if the spans of a file, now read to its end, seem to stop one character short."""
    if file.ends.look_inclusive:
        if_inclusive = file.ends.first_if_inclusive
        raise file.error(
            file.ends.first_line,
            "the spans seem to stop one character short. "
            f"If this one is {shown(if_inclusive)}, pass ",
            Option("offsets", Offsets.INCLUSIVE),
            f"; if it is {shown(if_inclusive[:-1])}, ",
            Option("offsets", Offsets.CODE_POINTS),
            ".",
        )


def _locate_quoted(text: str, claims: Sequence[Claim], file: InputFile, line: int) -> list[Span]:
    """Quotes leave no doubt, so the first way that fits is taken."""
    for added_to_end in (0, 1):
        spans = _exactly_quoted(text, claims, added_to_end)
        if spans is not None:
            return spans
    ways = [*_usual_ways(text), Offsets.INCLUSIVE, WITH_LOST_CR, Offsets.DOCCANO]
    spans, *_ = _fitting_readings(text, claims, ways, file, line).values()
    return spans


def _locate_unquoted(text: str, claims: Sequence[Claim], file: InputFile, line: int) -> list[Span]:
    stated: str | None = file.options.offsets
    if not stated and file.options.format == Format.DOCCANO:
        stated = Offsets.DOCCANO
    if stated:
        return _fitting_readings(text, claims, [stated], file, line)[stated]

    ways = _usual_ways(text)
    if "\r\n" in text and not file.is_table:  # doccano exports no tables
        ways.append(Offsets.DOCCANO)
    readings = _fitting_readings(text, claims, ways, file, line)
    spans, *others = readings.values()
    if any(other != spans for other in others):
        raise _ask_for_way(readings, file, line)
    if Offsets.CODE_POINTS not in readings:
        way = "UTF-16 units" if Offsets.UTF16 in readings else "doccano counts them"
        file.note(line, f"records whose offsets fit only as {way}")
    file.ends.add(text, spans, line)
    return spans


def _usual_ways(text: str) -> list[str]:
    if TWO_UTF16_UNITS.search(text):
        return [Offsets.CODE_POINTS, Offsets.UTF16]
    return [Offsets.CODE_POINTS]


def _exactly_quoted(text: str, claims: Sequence[Claim], added_to_end: int) -> list[Span] | None:
    """A short cut for sound files. Returns None unless every span is its quote to the letter."""
    spans = []
    for claim in claims:
        end = claim.end + added_to_end
        if not 0 <= claim.start < end <= len(text) or text[claim.start : end] != claim.quote:
            return None
        spans.append(Span(claim.start, end, claim.label))
    return spans


def _fitting_readings(
    text: str, claims: Sequence[Claim], ways: Sequence[str], file: InputFile, line: int
) -> dict[str, list[Span]]:
    """Returns the spans of each way that fits every claim. Raises if no way does."""
    as_stated = [Span(claim.start, claim.end, claim.label) for claim in claims]
    readings = {}
    misfits_of_ways = []
    for way in ways:
        spans = to_code_points(text, as_stated, way)
        pairs = zip(spans, claims, strict=True)
        misfits = [claim for span, claim in pairs if not fits(text, span, claim)]
        if misfits:
            misfits_of_ways.append(misfits)
        else:
            readings[way] = spans
    if not readings:
        misfit = min(misfits_of_ways, key=len)[0]  # by the way that comes nearest to fitting
        raise file.error(misfit.line or line, *_explain_misfit(text, misfit))
    return readings


def _visible(text: str) -> str:
    """Tools trim a quote, and write its line breaks as a space or as backslash n."""
    return "".join(text.replace("\\n", "").split())


def _ask_for_way(readings: dict[str, list[Span]], file: InputFile, line: int) -> UserError:
    as_doccano = readings.get(Offsets.DOCCANO)
    is_line_end = as_doccano is not None and as_doccano != readings.get(Offsets.UTF16)
    cause = "a Windows line end" if is_line_end else "an emoji or a rare character"
    return file.error(
        line,
        f"the offsets after {cause} can be read in two ways. Pass ",
        Option("offsets", Offsets.DOCCANO),
        " for a file from doccano, ",
        Option("offsets", Offsets.UTF16),
        " for one made in JavaScript, or ",
        Option("offsets", Offsets.CODE_POINTS),
        " for one made in Python.",
    )


def _explain_misfit(text: str, claim: Claim) -> list[str | Option]:
    span = f"the span from {shown(claim.start)} to {shown(claim.end)}"
    if claim.quote is not None:
        found = text[max(claim.start, 0) : claim.end]
        return [f"{span} holds {shown(found)}, not {shown(claim.quote)}. Correct its offsets."]
    if claim.start == claim.end:
        inclusive = Option("offsets", Offsets.INCLUSIVE)
        return [f"{span} is empty. If ends are inclusive, pass ", inclusive, "."]
    return [f"{span} does not fit a text of {len(text):,} characters. Correct its offsets."]
