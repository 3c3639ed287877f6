"""The model that a run starts from: an encoder with a new head, or one of our own models."""

import hashlib
from pathlib import Path

from transformers import AutoModel, BertForPreTraining

from bert_crf.core.arrays import Ints
from bert_crf.core.attention import max_tokens, use_packed_attention
from bert_crf.core.chains import Chains
from bert_crf.core.model import BertCrfConfig, BertCrfModel
from bert_crf.core.tokens import TextEncoder
from bert_crf.core.versions import MODEL_TYPE
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.loading import load_model, load_weights
from bert_crf.store.tokenizer import make_text_encoder
from bert_crf.training.config.keys import Encoder, PretrainModel, TaggerModel
from bert_crf.training.data.digests import digest
from bert_crf.training.tasks.backbone import backbone_config
from bert_crf.training.tasks.heads import inherit_head, start_from_frequencies

# On paragraphs, windows of this many tokens score better than the 510 that BERT can take.
PREDICTION_WINDOW = 254


def text_encoder_for(settings: Encoder, is_chinese: bool) -> TextEncoder:
    characters = is_chinese if settings.tokens == "auto" else settings.tokens == "characters"
    return make_text_encoder(settings.encoder, characters=characters)


def encoder_digest(name: str) -> str:
    """A Hub model's id, or a hash of a folder's weights, which may be trained again or moved."""
    if not Path(name).expanduser().is_dir():
        return name
    folder, parts = model_folder(name, ()), []
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("pytorch_model*.bin")]):
        with path.open("rb") as weights:
            parts.append(hashlib.file_digest(weights, "sha256").hexdigest())
    return digest(parts)


def starting_model(settings: TaggerModel, chains: Chains, tags: Ints | None = None) -> BertCrfModel:
    """A tagger with the weights of ``settings.encoder``, and its head too if that is a tagger.

    A new head starts from the frequencies of ``tags``, a sample of (tokens, chains).
    """
    backbone = backbone_config(settings)
    described = backbone.to_diff_dict()
    described.pop("_name_or_path", None)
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


def starting_bert(settings: PretrainModel) -> BertForPreTraining:
    """The encoder with BERT's two heads or, given ``hidden_size``, a new BERT of that size."""
    size = settings.hidden_size
    if size:
        # A new model may have more layers than the encoder that lends it a config.
        config = backbone_config(settings.model_copy(update={"layers": None}))
        config.hidden_size, config.intermediate_size = size, 4 * size
        config.num_attention_heads = size // 64
        config.num_hidden_layers = settings.layers or config.num_hidden_layers
        model = BertForPreTraining(config)
    else:
        config = backbone_config(settings)
        model = load_weights(
            BertForPreTraining, settings.encoder, ("cls.", "pooler"), config=config
        )
    use_packed_attention(model.bert)
    return model
