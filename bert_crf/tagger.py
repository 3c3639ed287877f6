"""The public interface for tagging text."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, overload

from bert_crf.core.decoder import Decoder, Pin
from bert_crf.core.errors import UserError
from bert_crf.core.files import model_folder, read_tagger_config
from bert_crf.core.spans import Entity
from bert_crf.core.tokens import TextEncoder

if TYPE_CHECKING:
    from bert_crf.core.hardware import Precision

T = TypeVar("T")

# Never code or pickles.
MODEL_FILES = ("*.json", "*.yaml", "model.safetensors", "model.onnx")
# Enough text to sort into well-filled rows, and little enough to keep memory flat.
CHUNK_CHARACTERS = 50_000


class Tagger:
    def __init__(self, decoder: Decoder, folder: Path, pin: Pin | None = None) -> None:
        self.decoder = decoder
        self.folder = folder
        self._pin = pin

    @classmethod
    def from_pretrained(
        cls, model: str | Path, *, device: str | None = None, precision: "Precision" = "auto"
    ) -> Self:
        """Open a model folder, an export or a Hub id. No code of the model's is run."""
        folder = model_folder(model, MODEL_FILES)
        read_tagger_config(folder)
        return cls(_torch_decoder(folder, device, precision), folder)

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
        if isinstance(texts, str):
            return self.predict([texts], min_score=min_score)[0]
        return [found for _, found in self.stream(texts, _checked_text, min_score=min_score)]

    def stream(
        self, items: Iterable[T], text_of: Callable[[T], str], *, min_score: float = 0
    ) -> Iterator[tuple[T, list[Entity]]]:
        """Each item with the entities of its text, lazily and in order."""
        for chunk in chunks(items, text_of):
            found = self.decoder.predict([text_of(item) for item in chunk], self._pin)
            for item, entities in zip(chunk, found, strict=True):
                yield item, [entity for entity in entities if entity.score >= min_score]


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


def _torch_decoder(folder: Path, device: str | None, precision: "Precision") -> Decoder:
    from bert_crf.core.hardware import best_device
    from bert_crf.core.inference import make_decoder
    from bert_crf.core.loading import load_model

    model = load_model(folder).to(device or best_device())
    return make_decoder(model, TextEncoder.load(folder), precision)
