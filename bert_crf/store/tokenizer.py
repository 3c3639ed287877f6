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
INVISIBLE = r"[\p{Cf}\x{FE00}-\x{FE0F}]"


def make_text_encoder(name: str | Path, *, characters: bool) -> TextEncoder:
    """One token per character where asked and possible, or else the encoder's word pieces."""
    folder = model_folder(name, TOKENIZER_FILES)
    stock = read_tokenizer(folder)
    if read_config(folder).get("model_type") == MODEL_TYPE:
        return TextEncoder(stock)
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
    return TextEncoder(tokenizer)


def _split_into_characters(tokenizer: Tokenizer, vocab: dict[str, int]) -> None:
    # White space takes over an entry that text never produces, so that the model sees it.
    spare = next((token for token in ("[unused1]", "▁") if token in vocab), None)
    renamed = {" " if token == spare else token: index for token, index in vocab.items()}
    tokenizer.model = models.WordLevel(renamed, "[UNK]" if "[UNK]" in vocab else "<unk>")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(EACH_CHARACTER), "isolated")


def _folding(vocab: dict[str, int]) -> list[normalizers.Replace]:
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.Replace(Regex(r"\s"), " ")]
    for target, sources in LOOK_ALIKES.items():
        missing = "".join(source for source in sources if source not in vocab)
        if missing and target in vocab:
            steps.append(normalizers.Replace(Regex(f"[{missing}]"), target))
    return steps
