"""What transformers' ``AutoModel`` and ``pipeline`` load, when this folder is remote code."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline
from transformers.utils import cached_file

from .inference import RowByRow, decoder_of
from .model import BertCrfConfig, BertCrfModel
from .spans import Entity, at_least
from .tokens import TextEncoder

# The options of from_pretrained that say where its files come from.
WHERE_FROM = ("revision", "subfolder", "token", "cache_dir", "local_files_only", "proxies")


class EntityConfig(BertCrfConfig):
    """Defined beside the model, or transformers would import the two as separate packages."""


class EntityModel(BertCrfModel):
    """The network with its tokenizer. It stays in float32, so it can still be moved and saved."""

    config_class = EntityConfig

    @classmethod
    def from_pretrained(cls, name: str | Path, *args: Any, **options: Any) -> Any:
        # AutoModel has already pinned ``revision`` to the commit that the weights come from.
        where_from = {key: options[key] for key in WHERE_FROM if key in options}
        tokenizer_file = Path(cached_file(name, "tokenizer.json", **where_from))
        text_encoder = TextEncoder.load(tokenizer_file.parent)
        # With kernels, transformers would fetch and run native code from the Hub on a GPU.
        options |= {"dtype": torch.float32, "use_kernels": False}
        loaded = super().from_pretrained(name, *args, **options)
        model = loaded[0] if options.get("output_loading_info") else loaded
        model.text_encoder = text_encoder
        return loaded

    def save_pretrained(self, save_directory: str | Path, **options: Any) -> None:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        self.text_encoder.save(Path(save_directory))
        super().save_pretrained(save_directory, **options)

    def predict(
        self, texts: str | Iterable[str], *, min_score: float | None = None
    ) -> list[Entity] | list[list[Entity]]:
        """The entities of one text, or of each of several.

        Those under ``min_score`` are dropped. By default that is the model's own threshold.
        """
        self.eval()
        decoder = decoder_of(self, self.text_encoder, RowByRow(self))
        if min_score is None:
            min_score = decoder.min_score
        found = at_least(min_score, decoder.predict(_as_list(texts)))
        return found[0] if isinstance(texts, str) else found


class EntityPipeline(Pipeline):
    """``EntityModel.predict`` as a transformers pipeline, with each entity as a dictionary."""

    _load_tokenizer = _load_processor = _load_feature_extractor = False
    _load_image_processor = _load_video_processor = False

    def __call__(
        self,
        inputs: str | Iterable[str],
        *,
        batch_size: int | None = None,
        min_score: float | None = None,
    ) -> Any:
        """All texts go in together, whatever ``batch_size`` is: the decoder packs its own rows."""
        options = self._forward_params if min_score is None else {"min_score": min_score}
        found = self.run_single(
            inputs, preprocess_params={}, forward_params=options, postprocess_params={}
        )
        return found[0] if isinstance(inputs, str) else found

    def _sanitize_parameters(
        self, min_score: float | None = None, **_: Any
    ) -> tuple[dict[str, Any], ...]:
        """The options of ``preprocess``, ``_forward`` and ``postprocess``."""
        return {}, {"min_score": min_score}, {}

    def preprocess(self, inputs: str | Iterable[str]) -> list[str]:
        return _as_list(inputs)

    def _forward(self, texts: list[str], min_score: float | None = None) -> list[list[Entity]]:
        return self.model.predict(texts, min_score=min_score)

    def postprocess(self, found: list[list[Entity]]) -> list[list[dict[str, Any]]]:
        by_text = []
        for entities in found:
            by_text.append([asdict(entity) for entity in entities])
        return by_text


def _as_list(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
