"""Reads offsets that count words, and tells them from offsets that count characters."""

from collections.abc import Sequence
from dataclasses import dataclass

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Span
from bert_crf.corpus.options import Offsets
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim, fits, locate

FEWEST_WORDS = 3  # for the spaces in a text to be taken as separating its words

Bounds = list[tuple[int, int]]  # where each word of a text starts and ends


@dataclass
class ClaimLocator:
    """Turns one file's claims into spans, and gathers whether they count words or characters."""

    file: InputFile
    counts_characters: bool = False  # since some offset is beyond its text's last word
    first_doubtful_line: int = 0

    def spans(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> list[Span]:
        """Locates the claims, in a text that may come with its tokens."""
        if not claims:
            return []
        stated = self.file.options.offsets
        if stated == Offsets.WORDS or (tokens and claims[0].counts_words):
            return self._by_words(text, tokens, claims, line)
        if all(claim.quote is not None for claim in claims):
            return self._by_quotes(text, tokens, claims, line)
        if not stated and not self.counts_characters:
            self._gather_evidence(text, tokens, claims, line)
        return locate(text, claims, self.file, line)

    def refuse_doubt(self) -> None:
        """Raises if every offset of the file could as well count words, and that would matter."""
        if self.first_doubtful_line and not self.counts_characters:
            raise self.file.error(
                self.first_doubtful_line,
                "the offsets could count words or characters. Pass ",
                Option("offsets", Offsets.WORDS),
                " or ",
                Option("offsets", Offsets.CODE_POINTS),
                ".",
            )

    def _by_words(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> list[Span]:
        bounds = _bounds(text, tokens)
        spans = []
        for claim in claims:
            span = _span_of_words(text, bounds, claim)
            if span is None:
                raise self.file.error(
                    line,
                    f"the span from word {shown(claim.start)} to {shown(claim.end)} does not fit "
                    f"this text of {len(bounds):,} words. Count from 0, and end after the last.",
                )
            spans.append(span)
        return spans

    def _by_quotes(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> list[Span]:
        """Counts characters or, if the quotes fit only so, words."""
        try:
            return locate(text, claims, self.file, line)
        except UserError:
            bounds = _bounds(text, tokens)
            for is_inclusive in (False, True):
                spans = [_span_of_words(text, bounds, claim, is_inclusive) for claim in claims]
                fitting = [span for span in spans if span]
                if len(fitting) == len(claims):
                    return fitting
            raise

    def _gather_evidence(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> None:
        words = tokens or text.split()
        if max(claim.end for claim in claims) > len(words):
            self.counts_characters = True
            return
        has_words = tokens or len(words) >= FEWEST_WORDS
        if has_words and not self.first_doubtful_line and _may_differ(text, tokens, claims):
            self.first_doubtful_line = line


def _may_differ(text: str, tokens: Sequence[str] | None, claims: Sequence[Claim]) -> bool:
    """Whether counting words may give other spans than counting characters does."""
    bounds = _bounds(text, tokens)
    if not bounds:
        return True
    for claim in claims:
        span = _span_of_words(text, bounds, claim)
        if span and (span.start, span.end) != (claim.start, claim.end):
            return True
    return False


def _bounds(text: str, tokens: Sequence[str] | None) -> Bounds:
    """Returns none if the tokens do not spell the text. Without tokens, spaces separate words."""
    bounds = []
    end = 0
    for word in tokens or text.split():
        start = text.find(word, end)
        if start < 0:
            return []
        end = start + len(word)
        bounds.append((start, end))
    return bounds


def _span_of_words(
    text: str, bounds: Bounds, claim: Claim, is_inclusive: bool = False
) -> Span | None:
    """Returns the claim's span if its offsets count words, or None if then it does not fit."""
    first = claim.start
    last = claim.end if is_inclusive else claim.end - 1
    if not 0 <= first <= last < len(bounds):
        return None
    start, _ = bounds[first]
    _, end = bounds[last]
    span = Span(start, end, claim.label)
    return span if fits(text, span, claim) else None
