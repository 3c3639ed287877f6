"""Text to token ids with offsets. The saved ``tokenizer.json`` is the whole encoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import BertWordPieceTokenizer, Tokenizer

from .arrays import Ints, starts_of
from .characters import NO_TOKEN, SEVERAL_TOKENS, CharacterTable, reads_characters_alone
from .errors import UserError
from .spans import SURROGATE, Span, check_text_length


@dataclass(frozen=True, slots=True)
class Tokens:
    """One text's tokens, without special ones. A blank token's range is empty."""

    ids: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> Self:
        """Several texts' tokens end to end. Offsets still count within each text."""
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> "Tokens":
        return Tokens(self.ids[part], self.starts[part], self.ends[part])

    def covering(self, span: Span) -> Span:
        """The same span counted in tokens, widened to whole ones, less blank edges."""
        first = int(self.ends.searchsorted(span.start, side="right"))
        stop = max(first, int(self.starts.searchsorted(span.end)))
        while first < stop and self.starts[first] == self.ends[first]:
            first += 1
        while first < stop and self.starts[stop - 1] == self.ends[stop - 1]:
            stop -= 1
        return Span(first, stop, span.label)


class TextEncoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.cls_id, self.sep_id = tokenizer.encode("").ids

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_tokenizer(folder))

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), "utf-8")

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        tokens, lengths = self.encode_together(texts)
        bounds = zip(starts_of(lengths).tolist(), lengths.cumsum().tolist(), strict=True)
        return [tokens[start:stop] for start, stop in bounds]

    def encode_together(self, texts: Sequence[str]) -> tuple[Tokens, Ints]:
        """All the texts' tokens end to end, and how many each text has."""
        sizes = np.array([len(text) for text in texts], np.int64)
        check_text_length(int(sizes.max(initial=0)))
        # One more character, for a token that starts at the very end to point to.
        whole = SURROGATE.sub("\ufffd", "".join(texts)) + "."
        code_points = np.frombuffer(whole.encode("utf-32-le"), "<u4")
        text_starts = starts_of(sizes)
        tokens, lengths = self._look_up(code_points[:-1], sizes) or self._tokenize(whole, sizes)

        first_characters = code_points[tokens.starts + np.repeat(text_starts, lengths)]
        is_space = np.strings.isspace(first_characters.view("<U1"))
        starts = np.minimum(tokens.starts + is_space, tokens.ends)
        return Tokens(tokens.ids, starts, tokens.ends), lengths

    def _look_up(self, code_points: NDArray[np.uint32], sizes: Ints) -> tuple[Tokens, Ints] | None:
        """What ``_tokenize`` would give, far sooner, if no character has more than one token."""
        if self._table is None:
            return None
        ids = self._table.look_up(code_points)
        if (ids == SEVERAL_TOKENS).any():
            return None
        kept = np.flatnonzero(ids != NO_TOKEN)
        lengths = np.diff(kept.searchsorted(sizes.cumsum()), prepend=0)
        starts = kept - np.repeat(starts_of(sizes), lengths)
        return Tokens(ids[kept], starts, starts + 1), lengths

    def _tokenize(self, whole: str, sizes: Ints) -> tuple[Tokens, Ints]:
        bounds = zip(starts_of(sizes).tolist(), sizes.cumsum().tolist(), strict=True)
        texts = [whole[start:stop] for start, stop in bounds]
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        ids, offsets = [], []
        for encoding in encodings:
            ids += encoding.ids
            offsets += encoding.offsets
        starts, ends = np.fromiter(chain.from_iterable(offsets), np.int64).reshape(-1, 2).T
        lengths = np.array([len(encoding) for encoding in encodings], np.int64)
        return Tokens(np.array(ids, np.int64), starts, ends), lengths

    @cached_property
    def _table(self) -> CharacterTable | None:
        return CharacterTable(self.tokenizer) if reads_characters_alone(self.tokenizer) else None

    def unknown_characters(self, text: str) -> list[str]:
        """The stretches of ``text`` that the encoder cannot tell apart."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        unknown = self.tokenizer.token_to_id("[UNK]") or self.tokenizer.token_to_id("<unk>")
        pairs = zip(encoding.ids, encoding.offsets, strict=True)
        return [text[start:end] for token, (start, end) in pairs if token == unknown]


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        if (folder / "tokenizer.json").is_file():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        return Tokenizer.from_str(stock.to_str())
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(f"{folder} has no usable tokenizer.json or vocab.txt ({error})") from error
