"""Offsets that count words, and telling them from offsets that count characters."""

from collections.abc import Sequence
from dataclasses import dataclass

from bert_crf.core.errors import Option, UserError
from bert_crf.core.spans import Span
from bert_crf.corpus.options import Offsets
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.offsets import Claim, fits, locate

FEWEST_WORDS = 3  # for the spaces in a text to be taken as separating its words

Bounds = list[tuple[int, int]]


@dataclass
class WordOffsets:
    source: InputFile
    are_characters: bool = False  # some offset in the file is beyond its text's last word
    first_doubt: int = 0  # a line

    def spans(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> list[Span]:
        """Locate the claims, in a text that may come with its tokens."""
        stated = self.source.options.offsets
        if not claims:
            return []
        if stated == Offsets.WORDS or (tokens and claims[0].counts_words):
            return self._stated(text, _bounds(text, tokens), claims, line)
        if any(claim.quote is None for claim in claims):
            if not stated and not self.are_characters:
                self._weigh(text, tokens, claims, line)
            return locate(text, claims, self.source, line)
        try:
            return locate(text, claims, self.source, line)
        except UserError:
            bounds = _bounds(text, tokens)
            for is_inclusive in (False, True):
                spans = [_span(text, bounds, claim, is_inclusive) for claim in claims]
                if all(spans):
                    return [span for span in spans if span]
            raise

    def _stated(self, text: str, bounds: Bounds, claims: Sequence[Claim], line: int) -> list[Span]:
        spans = []
        for claim in claims:
            span = _span(text, bounds, claim, is_inclusive=False)
            if span is None:
                raise self.source.error(
                    line,
                    f"the span from word {shown(claim.start)} to {shown(claim.end)} does not fit "
                    f"this text of {len(bounds):,} words. Count from 0, and end after the last.",
                )
            spans.append(span)
        return spans

    def _weigh(
        self, text: str, tokens: Sequence[str] | None, claims: Sequence[Claim], line: int
    ) -> None:
        words = tokens or text.split()
        if max(claim.end for claim in claims) > len(words):
            self.are_characters = True
        elif not self.first_doubt and (tokens or len(words) >= FEWEST_WORDS):
            bounds = _bounds(text, tokens)
            for claim in claims:
                span = _span(text, bounds, claim, is_inclusive=False)
                if not bounds or (span and (span.start, span.end) != (claim.start, claim.end)):
                    self.first_doubt = line

    def refuse_doubt(self) -> None:
        if self.first_doubt and not self.are_characters:
            raise self.source.error(
                self.first_doubt,
                "the offsets could count words or characters. Pass ",
                Option("offsets", Offsets.WORDS),
                " or ",
                Option("offsets", Offsets.CODE_POINTS),
                ".",
            )


def _bounds(text: str, tokens: Sequence[str] | None) -> Bounds:
    """Where each token starts and ends. Empty if the tokens do not spell the text."""
    bounds, end = [], 0
    for token in tokens or text.split():
        start = text.find(token, end)
        if start < 0:
            return []
        end = start + len(token)
        bounds.append((start, end))
    return bounds


def _span(text: str, bounds: Bounds, claim: Claim, is_inclusive: bool) -> Span | None:
    last = claim.end if is_inclusive else claim.end - 1
    if not 0 <= claim.start <= last < len(bounds):
        return None
    span = Span(bounds[claim.start][0], bounds[last][1], claim.label)
    return span if fits(text, span, claim) else None
