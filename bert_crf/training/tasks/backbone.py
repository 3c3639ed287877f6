"""The encoder's config, as a run will use it."""

from typing import Any

from transformers import AutoConfig

from bert_crf.core.errors import UserError
from bert_crf.core.tokens import read_tokenizer
from bert_crf.store.folders import model_folder, read_config
from bert_crf.store.tokenizer import TOKENIZER_FILES
from bert_crf.training.config.keys import Encoder

# BERT's names. The head's dropout follows the first, so every encoder gets them.
BERT_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob")
# The names in DistilBERT, ModernBERT and others.
OTHER_DROPOUTS = (
    *("dropout", "hidden_dropout", "attention_dropout"),
    *("embedding_dropout", "mlp_dropout"),
)
PER_LAYER_LISTS = ("layer_types", "attention_window")


def backbone_config(settings: Encoder) -> Any:
    """The encoder's transformers config, with the run's layers and dropout."""
    config = _saved_config(settings.encoder)
    if settings.layers is not None:
        _keep_first_layers(config, settings.layers)
    for name in (*BERT_DROPOUTS, *OTHER_DROPOUTS):
        if name in BERT_DROPOUTS or hasattr(config, name):
            setattr(config, name, settings.dropout)
    return config


def _saved_config(encoder: str) -> Any:
    saved = read_config(model_folder(encoder, ["config.json"]))
    saved = saved.get("backbone", saved)  # one of our taggers holds its encoder's config
    if saved.get("vocab_size") == -1:  # early BERTs leave it to their vocab.txt
        vocab = read_tokenizer(model_folder(encoder, TOKENIZER_FILES)).get_vocab()
        saved["vocab_size"] = max(vocab.values()) + 1
    try:
        config = AutoConfig.for_model(**saved)
    except Exception as error:  # its checks of each field raise kinds of their own
        reason = " ".join(str(error).split())[:120]
        raise UserError(f"model.encoder: transformers does not know {encoder}: {reason}") from error
    is_like_bert = hasattr(config, "max_position_embeddings") and hasattr(config, "pad_token_id")
    if not is_like_bert or config.is_encoder_decoder or getattr(config, "is_decoder", False):
        raise UserError(f"model.encoder: {encoder} is not a BERT-like encoder")
    return config


def _keep_first_layers(config: Any, count: int) -> None:
    most = config.num_hidden_layers
    if count > most:
        raise UserError(f"model.layers: the encoder has only {most}; set it to that or fewer")
    config.num_hidden_layers = count
    for name in PER_LAYER_LISTS:
        values = getattr(config, name, None)
        if isinstance(values, list):
            setattr(config, name, values[:count])
