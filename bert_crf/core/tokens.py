"""Text to token ids with offsets. The saved ``tokenizer.json`` is the whole encoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import BertWordPieceTokenizer, Tokenizer

from .chain import Ints
from .errors import UserError
from .spans import MAX_TEXT_LENGTH, SURROGATE, Span


@dataclass(frozen=True, slots=True)
class Tokens:
    """One text's tokens, without special ones. A blank token's range is empty."""

    ids: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.ids)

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
        if (longest := max(map(len, texts), default=0)) > MAX_TEXT_LENGTH:
            raise UserError(
                f"a text has {longest:,} characters and the limit is {MAX_TEXT_LENGTH:,}; split it"
            )
        texts = [SURROGATE.sub("\ufffd", text) for text in texts]
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        return [_tokens(text, e.ids, e.offsets) for text, e in zip(texts, encodings, strict=True)]

    def unknown_characters(self, text: str) -> list[str]:
        """The stretches of ``text`` that the encoder cannot tell apart."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        unknown = self.tokenizer.token_to_id("[UNK]") or self.tokenizer.token_to_id("<unk>")
        pairs = zip(encoding.ids, encoding.offsets, strict=True)
        return [text[start:end] for token, (start, end) in pairs if token == unknown]


def _tokens(text: str, ids: list[int], offsets: list[tuple[int, int]]) -> Tokens:
    starts, ends = np.fromiter(chain.from_iterable(offsets), np.int64).reshape(-1, 2).T
    is_space = np.strings.isspace(np.frombuffer(f"{text}.".encode("utf-32-le"), "<U1"))
    return Tokens(np.array(ids, np.int64), np.minimum(starts + is_space[starts], ends), ends)


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        if (folder / "tokenizer.json").is_file():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        return Tokenizer.from_str(stock.to_str())
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(f"{folder} has no usable tokenizer.json or vocab.txt ({error})") from error
