"""Reads the type of a rule, as a person writes it."""

import re
import unicodedata
from collections.abc import Collection

from bert_crf.corpus.parsing.parts_of_speech import name_type

_NAME = re.compile(r"[^\W\d][\w ./&()（）-]*")


class RuleTypes:
    """A model's types and ``O``, in any letter case, or the name of a new type."""

    def __init__(self, types: Collection[str]) -> None:
        self.names = [*types, "O"]
        self._spellings = {name.casefold(): name for name in self.names}
        self._spellings |= {name: name for name in self.names}

    def known(self, written: str) -> str | None:
        """Returns the model's type or ``O`` that is meant, as LOC is by ``loc`` or ``ns``."""
        if written in self._spellings:
            return self._spellings[written]
        plain = unicodedata.normalize("NFKC", written).casefold()
        if plain in self._spellings:
            return self._spellings[plain]
        of_part_of_speech = name_type(written)
        return self._spellings.get(of_part_of_speech.casefold()) if of_part_of_speech else None

    def known_or_new(self, written: str) -> str | None:
        """Returns a known type, or else a new one; None for what is no name, such as a number."""
        known = self.known(written)
        if known:
            return known
        return written if _NAME.fullmatch(written) else None
