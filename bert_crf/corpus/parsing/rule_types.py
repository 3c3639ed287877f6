"""The type of a rule, as a person writes it."""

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

    def known(self, tag: str) -> str | None:
        if tag in self._spellings:
            return self._spellings[tag]
        label = self._spellings.get(unicodedata.normalize("NFKC", tag).casefold())
        return label or self._spellings.get((name_type(tag) or "").casefold())

    def known_or_new(self, tag: str) -> str | None:
        """None for what is no name, such as a number."""
        return self.known(tag) or (tag if _NAME.fullmatch(tag) else None)
