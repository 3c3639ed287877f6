"""The public interface for tagging text."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from bert_crf.core.decoder import CHUNK_CHARACTERS, Decoder
from bert_crf.core.dictionary import Dictionary
from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity
from bert_crf.corpus.phrases import read_phrases
from bert_crf.machine.precision import Precision
from bert_crf.opening import Origin, open_decoder
from bert_crf.store.folders import model_folder

T = TypeVar("T")

# Never code or pickles.
MODEL_FILES = ("*.json", "*.yaml", "model.safetensors", "model.onnx")


class Tagger:
    """A trained model that finds entities in text."""

    def __init__(self, decoder: Decoder, folder: Path) -> None:
        self.decoder = decoder
        self.folder = folder
        self._dictionary: Dictionary | None = None
        self._entries_json: str | None = None  # for pickling; far smaller than a dict
        self._origin: Origin | None = None

    @classmethod
    def from_pretrained(
        cls, model: str | Path, *, device: str | None = None, precision: Precision = "auto"
    ) -> Self:
        """Open a model folder, an export or a Hub id. No code of the model's is run."""
        return cls._opened(Origin.of(model_folder(model, MODEL_FILES), device, precision))

    @classmethod
    def _opened(cls, origin: Origin) -> Self:
        tagger = cls(open_decoder(origin), origin.folder)
        tagger._origin = origin
        return tagger

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A pickle names the model's folder, so it is small and the same in every process."""
        if self._origin is None:
            return super().__reduce__()
        force = bool(self._dictionary and self._dictionary.force)
        return _reopened, (type(self), self._origin, self._entries_json, force)

    def use_dictionary(
        self,
        entries: str | Path | Iterable[str | Path] | Mapping[str, str],
        *,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        """Force phrases to have a type, or with ``O`` none: a mapping, a path or several paths.

        An entry gives way to a longer entity that the model is sure of, unless ``force`` is set.
        """
        if isinstance(entries, str | Path):
            entries = [entries]
        if not isinstance(entries, Mapping):
            entries = read_phrases([Path(path) for path in entries], self.types, encoding)
        elif unknown := set(entries.values()) - {*self.types, "O"}:
            raise UserError(f"unknown type {unknown.pop()!r}; use {', '.join(self.types)}, O.")
        checked = ((_checked_text(phrase), label) for phrase, label in entries.items())
        self._dictionary = Dictionary(checked, force=force)
        self._entries_json = json.dumps(dict(entries), ensure_ascii=False)

    @property
    def types(self) -> list[str]:
        return self.decoder.chains.types

    @overload
    def predict(self, texts: str, *, min_score: float = 0) -> list[Entity]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str], *, min_score: float = 0) -> list[list[Entity]]: ...
    def predict(
        self, texts: str | Iterable[str], *, min_score: float = 0
    ) -> list[Entity] | list[list[Entity]]:
        """The entities of one text, or of each of several."""
        _refuse_table(texts)
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            return self.predict([texts], min_score=min_score)[0]
        found = []
        for _, of_chunk in self.predict_chunks(self.chunks(texts, _checked_text), str, min_score):
            found += of_chunk
        return found

    def chunks(self, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
        """Consecutive items, in amounts that suit this model's device."""
        return chunks(items, text_of, self.decoder.chunk_characters)

    def predict_chunks(
        self, chunks: Iterable[list[T]], text_of: Callable[[T], str], min_score: float = 0
    ) -> Iterator[tuple[list[T], list[list[Entity]]]]:
        """Each chunk with its items' entities. It reads one chunk ahead, to keep a GPU busy."""
        waiting: deque[list[T]] = deque()

        def texts() -> Iterator[list[str]]:
            for chunk in chunks:
                waiting.append(chunk)
                yield [text_of(item) for item in chunk]

        for found in self.decoder.predict_chunks(texts(), self._dictionary):
            if min_score:
                found = [_at_least(min_score, entities) for entities in found]
            yield waiting.popleft(), found

    def push_to_hub(
        self, repo_id: str, *, public: bool = False, endpoint: str | None = None
    ) -> str:
        """Upload the model with its card, but not its dictionary, and return its address."""
        from bert_crf.hub.pushing import push

        return push(self.folder, repo_id, public=public, endpoint=endpoint)


def chunks(
    items: Iterable[T], text_of: Callable[[T], str], characters: int = CHUNK_CHARACTERS
) -> Iterator[list[T]]:
    """Consecutive items, in amounts that suit the decoder."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += len(text_of(item)) + 2
        if size >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _at_least(min_score: float, entities: list[Entity]) -> list[Entity]:
    return [entity for entity in entities if entity.score >= min_score]


def _checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise UserError(f"a text must be a str, not {type(text).__name__}: {text!r:.40}")
    return text


def _refuse_table(texts: object) -> None:
    """Looping over a table or a dict gives the names of its columns, and not its texts."""
    is_table = hasattr(type(texts), "columns") or hasattr(type(texts), "column_names")
    if is_table or isinstance(texts, Mapping):
        raise UserError(
            f"predict takes texts, not a {type(texts).__name__}. "
            'Pass one column, such as predict(table["text"]).'
        )


def _reopened(kind: type[Tagger], origin: Origin, entries: str | None, force: bool) -> Tagger:
    tagger = kind._opened(origin)
    if entries is not None:
        tagger.use_dictionary(json.loads(entries), force=force)
    return tagger
