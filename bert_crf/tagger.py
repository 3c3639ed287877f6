"""The public interface for tagging text."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self, TypeVar, overload

from bert_crf.core.decoder import Decoder
from bert_crf.core.dictionary import Dictionary
from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity
from bert_crf.core.tokens import TextEncoder
from bert_crf.corpus.phrases import read_phrases
from bert_crf.machine.precision import Precision
from bert_crf.machine.runtime import quick_imports
from bert_crf.onnx.folder import is_export, load_decoder
from bert_crf.store.folders import model_folder, read_tagger_config

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Never code or pickles.
MODEL_FILES = ("*.json", "*.yaml", "model.safetensors", "model.onnx")
# Enough text to sort into well-filled rows, and little enough to keep memory flat.
CHUNK_CHARACTERS = 50_000


class Tagger:
    """A trained model that finds entities in text."""

    def __init__(self, decoder: Decoder, folder: Path) -> None:
        self.decoder = decoder
        self.folder = folder
        self._dictionary: Dictionary | None = None

    @classmethod
    def from_pretrained(
        cls, model: str | Path, *, device: str | None = None, precision: Precision = "auto"
    ) -> Self:
        """Open a model folder, an export or a Hub id. No code of the model's is run."""
        folder = model_folder(model, MODEL_FILES)
        read_tagger_config(folder)
        if not is_export(folder):
            return cls(_torch_decoder(folder, device, precision), folder)
        if precision != "auto" or not str(device or "cpu").startswith("cpu"):
            logger.warning("%s is an export: it runs on the CPU, in its own precision.", model)
        return cls(load_decoder(folder), folder)

    def use_dictionary(
        self,
        entries: str | Path | Mapping[str, str],
        *,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        """Force phrases to have a type, or with ``O`` none: a mapping, or a file's path.

        An entry gives way to a longer entity that the model is sure of, unless ``force`` is set.
        """
        if isinstance(entries, str | Path):
            entries = read_phrases([Path(entries)], self.types, encoding)
        elif unknown := set(entries.values()) - {*self.types, "O"}:
            raise UserError(f"unknown type {unknown.pop()!r}; use {', '.join(self.types)}, O.")
        checked = ((_checked_text(phrase), label) for phrase, label in entries.items())
        self._dictionary = Dictionary(checked, force=force)

    @property
    def types(self) -> list[str]:
        return self.decoder.tag_set.types

    @overload
    def predict(self, texts: str, *, min_score: float = 0) -> list[Entity]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str], *, min_score: float = 0) -> list[list[Entity]]: ...
    def predict(
        self, texts: str | Iterable[str], *, min_score: float = 0
    ) -> list[Entity] | list[list[Entity]]:
        """The entities of one text, or of each of several."""
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            return self.predict([texts], min_score=min_score)[0]
        return [
            [entity for entity in entities if entity.score >= min_score]
            for chunk in chunks(texts, _checked_text)
            for entities in self.decoder.predict(chunk, self._dictionary)
        ]

    def push_to_hub(
        self, repo_id: str, *, public: bool = False, endpoint: str | None = None
    ) -> str:
        """Upload the model with its card, but not its dictionary, and return its address."""
        from bert_crf.hub.pushing import push

        return push(self.folder, repo_id, public=public, endpoint=endpoint)


def chunks(items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    """Consecutive items, in amounts that suit the decoder."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += len(text_of(item)) + 2
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise UserError(f"a text must be a str, not {type(text).__name__}: {text!r:.40}")
    return text


@quick_imports()
def _torch_decoder(folder: Path, device: str | None, precision: Precision) -> Decoder:
    from bert_crf.machine.hardware import best_device, fit_threads_to_cores
    from bert_crf.machine.inference import make_decoder
    from bert_crf.store.loading import load_model

    if str(device or "cpu").partition(":")[0] not in ("cpu", best_device().type):
        raise UserError(f"PyTorch finds no {device} device here; leave device out")
    fit_threads_to_cores()
    model = load_model(folder).to(device or best_device())
    return make_decoder(model, TextEncoder.load(folder), precision)
