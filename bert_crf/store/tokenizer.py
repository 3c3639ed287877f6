"""The tokenizer of a new model, made from its encoder's."""

import json
from pathlib import Path

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from bert_crf.core.characters import EACH_CHARACTER
from bert_crf.core.tokens import TextEncoder, read_tokenizer
from bert_crf.core.versions import MODEL_TYPE
from bert_crf.store.folders import model_folder, read_config

TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt")
# Each target stands in for those of its look-alikes that a vocabulary lacks.
LOOK_ALIKES = {"「": "“", "」": "”", "'": "‘’`", "-": "—–―‒‐‑−", "⋯": "…", "i": "İ"}
INVISIBLE = r"[\p{Cf}\x{FE00}-\x{FE0F}]"  # format characters and variation selectors
SPARE_ENTRIES = ("[unused1]", "▁")  # in BERT's vocabulary, and in SentencePiece's


def make_text_encoder(name: str | Path, *, characters: bool) -> TextEncoder:
    """One token per character where asked and possible, or else the encoder's word pieces."""
    folder = model_folder(name, TOKENIZER_FILES)
    stock = read_tokenizer(folder)
    if read_config(folder)["model_type"] == MODEL_TYPE:  # one of ours is already as we want it
        return TextEncoder(stock)

    tokenizer = _without_extras(stock)
    vocab = tokenizer.get_vocab()
    has_capitals = "A" in vocab
    is_chinese = "的" in vocab
    steps: list[normalizers.Normalizer] = [] if has_capitals else [normalizers.Lowercase()]
    if characters and is_chinese:
        _split_into_characters(tokenizer, vocab)
        steps = [*_folding_steps(vocab), *steps]
    elif tokenizer.normalizer:
        steps.append(tokenizer.normalizer)
    tokenizer.normalizer = normalizers.Sequence(steps)
    return TextEncoder(tokenizer)


def _without_extras(stock: Tokenizer) -> Tokenizer:
    """A copy that neither cuts nor pads, and in which a literal ``[SEP]`` stays text."""
    settings = json.loads(stock.to_str())
    settings |= {"added_tokens": [], "truncation": None, "padding": None}
    return Tokenizer.from_str(json.dumps(settings))


def _split_into_characters(tokenizer: Tokenizer, vocab: dict[str, int]) -> None:
    """Makes each character one token, a space included."""
    entries = dict(vocab)
    # The space takes over an entry that text never produces, so that the model sees it.
    for spare in SPARE_ENTRIES:
        if spare in entries:
            entries[" "] = entries.pop(spare)
            break
    unknown = "[UNK]" if "[UNK]" in vocab else "<unk>"
    tokenizer.model = models.WordLevel(entries, unknown)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(EACH_CHARACTER), "isolated")


def _folding_steps(vocab: dict[str, int]) -> list[normalizers.Replace]:
    """Steps that drop invisible characters, make all white space a space, and fold look-alikes."""
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.Replace(Regex(r"\s"), " ")]
    for target, look_alikes in LOOK_ALIKES.items():
        missing = "".join(character for character in look_alikes if character not in vocab)
        if missing and target in vocab:
            steps.append(normalizers.Replace(Regex(f"[{missing}]"), target))
    return steps
