"""Regular expressions whose matches have a known type."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Span
from bert_crf.corpus.formats.patterns import Pattern
from bert_crf.corpus.parsing.cleaning import trimmed
from bert_crf.corpus.parsing.messages import shown
from bert_crf.rules.folding import DIGITS, LATIN_LETTERS, narrowed, narrowed_expression

# What one pattern may spend on one text: these seconds, and more for a long text.
SECONDS = 2.0
CHARACTERS_A_SECOND = 100_000
# Neither between two digits nor between two letters. A number may follow a word, as in Tel110.
EDGE = f"(?!(?<=[{DIGITS}])[{DIGITS}]|(?<=[{LATIN_LETTERS}])[{LATIN_LETTERS}])"
_COMMAS = ",，、~～-"  # and what people type for one
# A count such as {1,2}, as people also type it: with spaces, a dash or full-width forms.
_COUNT = re.compile(rf"(?<!\\)[{{｛][\s,，]*\d[\d\s{_COMMAS}]*[}}｝]")


class Patterns:
    """Finds the patterns' matches, and stops a pattern that runs too long."""

    def __init__(
        self, patterns: Sequence[Pattern], force: bool = False, ignore_case: bool = False
    ) -> None:
        self.force = force  # whether a match may break up a longer, sure entity
        self.ignore_case = ignore_case
        self.labels = {pattern.label for pattern in patterns}
        self._patterns = list(patterns)
        self._compiled = [_compiled(pattern, ignore_case) for pattern in patterns]

    def __reduce__(self) -> tuple[Any, ...]:
        return Patterns, (self._patterns, self.force, self.ignore_case)

    def matches(self, text: str) -> Iterator[Span]:
        """Yields each pattern's matches in turn, less any white space at their ends."""
        searched = narrowed(text) if self.ignore_case else text
        seconds = SECONDS + len(text) / CHARACTERS_A_SECOND
        for pattern, compiled in zip(self._patterns, self._compiled, strict=True):
            try:
                extents = [match.span() for match in compiled.finditer(searched, timeout=seconds)]
            except TimeoutError:
                raise UserError(
                    f"{pattern.place}: the pattern {shown(pattern.expression)} was stopped after "
                    f"{seconds:.0f} s on a text of {len(text):,} characters. Avoid a repeat "
                    "inside a repeat, and bound long ones, as in .{1,20}"
                ) from None
            for start, end in extents:
                span = trimmed(Span(start, end, pattern.label), text)
                if span:
                    yield span


def _compiled(pattern: Pattern, ignore_case: bool) -> Any:
    import regex  # here, so that a command without patterns starts no later

    _check_counts(pattern)
    expression = pattern.expression
    flags = 0
    try:
        alone = regex.compile(expression)  # first, so that an error's position is the user's
        if alone.flags & regex.VERBOSE:
            expression += "\n"  # ends a last comment
        if ignore_case:
            expression = narrowed_expression(expression)
            flags = regex.IGNORECASE
        return regex.compile(f"{EDGE}(?:{expression}){EDGE}", flags)
    except (regex.error, ValueError, RecursionError) as error:
        raise UserError(
            f"{pattern.place}: {shown(pattern.expression)} is no regular expression: {error}."
        ) from None


def _check_counts(pattern: Pattern) -> None:
    """Raises at a count such as ``{1，2}``, which would be searched for as plain text."""
    for written in _COUNT.findall(pattern.expression):
        without_spaces = "".join(narrowed(written).split())
        meant = re.sub(f"[{_COMMAS}]", ",", without_spaces)
        if written != meant:
            raise UserError(
                f"{pattern.place}: write the count {written} as {meant}. "
                "If it is plain text, put a backslash before it."
            )
