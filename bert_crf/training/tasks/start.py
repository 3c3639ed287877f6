"""The model that a run starts from: an encoder with a new head, or one of our own models."""

import hashlib
from pathlib import Path

from transformers import AutoModel

from bert_crf.core.arrays import Ints
from bert_crf.core.attention import max_tokens
from bert_crf.core.chains import Chains
from bert_crf.core.model import BertCrfConfig, BertCrfModel
from bert_crf.core.tokens import TextEncoder
from bert_crf.core.versions import MODEL_TYPE
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.loading import load_model, load_weights
from bert_crf.store.tokenizer import make_text_encoder
from bert_crf.training.config.keys import Encoder, TaggerModel
from bert_crf.training.data.digests import digest
from bert_crf.training.tasks.backbone import backbone_config
from bert_crf.training.tasks.heads import inherit_head, start_from_frequencies

# On paragraphs, windows of this many tokens score better than the 510 that BERT can take.
PREDICTION_WINDOW = 254


def text_encoder_for(settings: Encoder, is_chinese: bool) -> TextEncoder:
    characters = is_chinese if settings.tokens == "auto" else settings.tokens == "characters"
    return make_text_encoder(settings.encoder, characters=characters)


def encoder_digest(name: str) -> str:
    """A folder's content, since it may be trained again or moved; a Hub model's id."""
    if not Path(name).expanduser().is_dir():
        return name
    folder, parts = model_folder(name, ()), []
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*.bin")]):
        with path.open("rb") as weights:
            parts.append(hashlib.file_digest(weights, "sha256").hexdigest())
    return digest(parts)


def starting_model(settings: TaggerModel, chains: Chains, tags: Ints | None = None) -> BertCrfModel:
    """A new head starts from the frequencies of ``tags``, a sample of (tokens, chains)."""
    backbone = backbone_config(settings)
    described = {k: v for k, v in backbone.to_diff_dict().items() if k != "_name_or_path"}
    window = min(max_tokens(backbone), PREDICTION_WINDOW)
    groups = chains.groups if chains.is_nested else None
    config = BertCrfConfig(
        backbone=described, types=chains.types, chains=groups, window=window, bilstm=settings.bilstm
    )
    if not Path(settings.encoder).expanduser().is_dir():  # runs/my looks like a Hub id
        config.started_from = settings.encoder
    parent = None
    if read_config(model_folder(settings.encoder, ["config.json"]))["model_type"] == MODEL_TYPE:
        parent = load_model(model_folder(settings.encoder, ["config.json", "model.safetensors"]))
        encoder = parent.encoder
    else:
        encoder = load_weights(AutoModel, settings.encoder, ("pooler",), config=backbone)
    model = BertCrfModel(config)
    model.encoder.load_state_dict(encoder.state_dict(), strict=False)  # less any dropped layers
    if tags is not None:
        start_from_frequencies(model, tags)
    if parent is not None:
        inherit_head(model, parent)
    return model
