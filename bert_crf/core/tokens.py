"""Text to token ids with offsets. The saved ``tokenizer.json`` is the whole encoding."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import BertWordPieceTokenizer, Regex, Tokenizer, models, normalizers, pre_tokenizers

from .chain import Ints
from .errors import UserError
from .files import MODEL_TYPE, model_folder, read_config
from .spans import MAX_TEXT_LENGTH, SURROGATE, Span

TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt")
# Each target stands in for those of its look-alikes that a vocabulary lacks.
LOOK_ALIKES = {"「": "“", "」": "”", "'": "‘’`", "-": "—–―‒‐‑−", "⋯": "…", "i": "İ"}
INVISIBLE = r"[\p{Cf}\x{FE00}-\x{FE0F}]"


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
        return cls(_read_tokenizer(folder))

    @classmethod
    def for_encoder(cls, name: str | Path, *, characters: bool) -> Self:
        """One token per character where asked and possible, or else the encoder's word pieces."""
        folder = model_folder(name, TOKENIZER_FILES)
        stock = _read_tokenizer(folder)
        if read_config(folder).get("model_type") == MODEL_TYPE:
            return cls(stock)
        # Without added tokens, a literal [SEP] in the text stays text.
        plain: dict[str, object] = {"added_tokens": [], "truncation": None, "padding": None}
        tokenizer = Tokenizer.from_str(json.dumps(json.loads(stock.to_str()) | plain))
        vocab = tokenizer.get_vocab()
        steps: list[normalizers.Normalizer] = [] if "A" in vocab else [normalizers.Lowercase()]
        if characters and "的" in vocab:
            _split_into_characters(tokenizer, vocab)
            steps = [*_folding(vocab), *steps]
        elif tokenizer.normalizer:
            steps.append(tokenizer.normalizer)
        tokenizer.normalizer = normalizers.Sequence(steps)
        return cls(tokenizer)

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


def _read_tokenizer(folder: Path) -> Tokenizer:
    try:
        if (folder / "tokenizer.json").is_file():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        stock = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)
        return Tokenizer.from_str(stock.to_str())
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(f"{folder} has no usable tokenizer.json or vocab.txt ({error})") from error


def _split_into_characters(tokenizer: Tokenizer, vocab: dict[str, int]) -> None:
    # White space takes over an entry that text never produces, so that the model sees it.
    spare = next((token for token in ("[unused1]", "▁") if token in vocab), None)
    renamed = {" " if token == spare else token: index for token, index in vocab.items()}
    tokenizer.model = models.WordLevel(renamed, "[UNK]" if "[UNK]" in vocab else "<unk>")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")


def _folding(vocab: dict[str, int]) -> list[normalizers.Replace]:
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.Replace(Regex(r"\s"), " ")]
    for target, sources in LOOK_ALIKES.items():
        missing = "".join(source for source in sources if source not in vocab)
        if missing and target in vocab:
            steps.append(normalizers.Replace(Regex(f"[{missing}]"), target))
    return steps
