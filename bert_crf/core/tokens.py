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

from .arrays import Ints, slices_of, starts_of
from .characters import NO_TOKEN, SEVERAL_TOKENS, CharacterTable, reads_characters_alone
from .errors import UserError
from .spans import SURROGATE, Span, check_text_length


@dataclass(frozen=True, slots=True)
class Tokens:
    """One text's tokens, without special ones. A blank token's range is empty."""

    ids: Ints  # (tokens,)
    starts: Ints  # (tokens,): each one's range of characters in its text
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
        while first < stop and self._is_blank(first):
            first += 1
        while first < stop and self._is_blank(stop - 1):
            stop -= 1
        return Span(first, stop, span.label)

    def _is_blank(self, index: int) -> bool:
        return bool(self.starts[index] == self.ends[index])


class TextEncoder:
    """Turns texts into ``Tokens``, with a tokenizer that is saved beside the model."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.cls_id, self.sep_id = tokenizer.encode("").ids  # nothing but the special tokens

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_tokenizer(folder))

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer.to_str(), "utf-8")

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's tokens."""
        tokens, lengths = self.encode_together(texts)
        return [tokens[part] for part in slices_of(lengths.tolist())]

    def encode_together(self, texts: Sequence[str]) -> tuple[Tokens, Ints]:
        """All the texts' tokens end to end, and how many each text has."""
        sizes = np.array([len(text) for text in texts], np.int64)  # in characters
        check_text_length(int(sizes.max(initial=0)))
        whole = SURROGATE.sub("\ufffd", "".join(texts))
        # One more character, for a token that starts at the very end to point to.
        code_points = np.frombuffer((whole + ".").encode("utf-32-le"), "<u4")

        encoded = self._look_up(code_points[:-1], sizes)
        if encoded is None:
            encoded = self._tokenize(whole, sizes)
        tokens, lengths = encoded

        # A token's range leaves out the space that it starts with, so a space alone is blank.
        starts_in_whole = tokens.starts + np.repeat(starts_of(sizes), lengths)
        first_characters = code_points[starts_in_whole].view("<U1")
        starts_with_space = np.strings.isspace(first_characters)
        starts = np.minimum(tokens.starts + starts_with_space, tokens.ends)
        return Tokens(tokens.ids, starts, tokens.ends), lengths

    def unknown_characters(self, text: str) -> list[str]:
        """The stretches of ``text`` that are not in the vocabulary."""
        unknown_ids = {self.tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        stretches = []
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token_id in unknown_ids:
                stretches.append(text[start:end])
        return stretches

    def _look_up(self, code_points: NDArray[np.uint32], sizes: Ints) -> tuple[Tokens, Ints] | None:
        """What ``_tokenize`` would give, far sooner; or None where the table cannot tell."""
        if self._table is None:
            return None
        ids = self._table.look_up(code_points)  # (characters,)
        if (ids == SEVERAL_TOKENS).any():
            return None
        starts_in_whole = np.flatnonzero(ids != NO_TOKEN)  # (tokens,)
        tokens_so_far = starts_in_whole.searchsorted(sizes.cumsum())  # at the end of each text
        lengths = np.diff(tokens_so_far, prepend=0)
        starts = starts_in_whole - np.repeat(starts_of(sizes), lengths)
        return Tokens(ids[starts_in_whole], starts, starts + 1), lengths

    def _tokenize(self, whole: str, sizes: Ints) -> tuple[Tokens, Ints]:
        """The tokenizer's own tokens for the texts in ``whole``, and how many each text has."""
        texts = [whole[part] for part in slices_of(sizes.tolist())]
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        ids, offsets = [], []
        for encoding in encodings:
            ids += encoding.ids
            offsets += encoding.offsets
        flat_offsets = np.fromiter(chain.from_iterable(offsets), np.int64)  # start, end, start, ...
        tokens = Tokens(np.array(ids, np.int64), flat_offsets[0::2], flat_offsets[1::2])
        lengths = np.array([len(encoding) for encoding in encodings], np.int64)
        return tokens, lengths

    @cached_property
    def _table(self) -> CharacterTable | None:
        return CharacterTable(self.tokenizer) if reads_characters_alone(self.tokenizer) else None


def read_tokenizer(folder: Path) -> Tokenizer:
    """The folder's ``tokenizer.json``, or else BERT's word pieces over its ``vocab.txt``."""
    try:
        if (folder / "tokenizer.json").is_file():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        return Tokenizer.from_str(stock.to_str())
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(f"{folder} has no usable tokenizer.json or vocab.txt ({error})") from error
