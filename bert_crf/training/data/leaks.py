"""Finds dev and test sentences in raw text, whatever their spacing and punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import ahocorasick

from bert_crf.training.data.sentences import sentences_of

# A sentence with fewer letters and digits may be inside another one by chance.
FEWEST_DISTINCTIVE = 6

_NO_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


class ScoredSentences:
    """The sentences of the texts that a model will be scored on."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._wordings = set(_wordings(texts))
        self._distinctive = ahocorasick.Automaton()
        for wording in self._wordings:
            if len(wording) >= FEWEST_DISTINCTIVE:
                self._distinctive.add_word(wording, True)
        self._distinctive.make_automaton()

    def occur_in(self, text: str) -> bool:
        """Whether one of them is a sentence of the text, or a distinctive one is anywhere in it."""
        if not self._wordings.isdisjoint(_wordings([text])):
            return True
        if len(self._distinctive) == 0:  # an empty automaton cannot be searched
            return False
        return any(self._distinctive.iter(_wording(text)))


class VerbatimSentences:
    """As ``ScoredSentences``, for runs of the second edition, which compare every character."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._sentences = set(sentences_of(texts))

    def occur_in(self, text: str) -> bool:
        return not self._sentences.isdisjoint(sentences_of([text]))


def _wordings(texts: Iterable[str]) -> Iterator[str]:
    """The wording of each sentence that has any."""
    for sentence in sentences_of(texts):
        wording = _wording(sentence)
        if wording:
            yield wording


def _wording(text: str) -> str:
    """The text's letters and digits alone, in one width and case."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return _NO_LETTER_OR_DIGIT.sub("", plain)
