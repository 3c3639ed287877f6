"""The public interface for tagging text."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar, cast, overload

from bert_crf.core.decoder import CHUNK_CHARACTERS, Decoder
from bert_crf.core.errors import UserError
from bert_crf.core.spans import MAX_TYPES, Entity, at_least, check_text_length
from bert_crf.corpus import ReadOptions, read_examples
from bert_crf.corpus.formats.in_memory import is_pandas, texts_of
from bert_crf.machine.precision import Precision
from bert_crf.opening import Origin, open_decoder
from bert_crf.results import Entities, Results
from bert_crf.rules.dictionary import Dictionary
from bert_crf.rules.loading import Entries, patterns_of, phrases_of
from bert_crf.rules.patterns import Patterns
from bert_crf.rules.ruling import Rules
from bert_crf.store.folders import model_folder

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Never code or pickles.
MODEL_FILES = ("*.json", "*.yaml", "model.safetensors", "model.onnx")
NO_MODEL = "This tagger has no model. Open one with Tagger.from_pretrained."


class Tagger:
    """Finds entities in text, by a trained model, by rules or by both. ``Tagger()`` has no model.

    >>> tagger = Tagger.from_pretrained("runs/demo")
    >>> [(entity.text, entity.label) for entity in tagger.predict("小周在杭州")]
    [('小周', 'PER'), ('杭州', 'LOC')]
    """

    def __init__(self, decoder: Decoder | None = None, folder: Path = Path()) -> None:
        self._decoder = decoder
        self.folder = folder
        self._rules = Rules()
        self._origin: Origin | None = None

    @classmethod
    def from_pretrained(
        cls, model: str | Path, *, device: str | None = None, precision: Precision = "auto"
    ) -> Self:
        """Open a model folder, an export or a Hub id. No code of the model's is run.

        >>> Tagger.from_pretrained("runs/demo", device="cpu", precision="float32")
        """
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
        return _reopened, (type(self), self._origin, self._rules)

    def use_dictionary(
        self,
        entries: Entries,
        *,
        force: bool = False,
        ignore_case: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        """Force phrases to have a type, or with ``O`` none: a mapping, a path or several paths.

        An entry gives way to a longer entity that the model is sure of, unless ``force`` is set.

        >>> tagger.use_dictionary({"西溪": "LOC", "小米粥": "O"})
        """
        phrases = phrases_of(entries, self._model_types, encoding, ignore_case)
        self._use(replace(self._rules, dictionary=Dictionary(phrases, force, ignore_case)))

    def use_patterns(
        self,
        entries: Entries,
        *,
        force: bool = False,
        ignore_case: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        """Like ``use_dictionary``, with regular expressions for phrases.

        >>> tagger.use_patterns({"1[3-9][0-9]{9}": "PHONE"})
        """
        patterns = patterns_of(entries, self._model_types, encoding)
        self._use(replace(self._rules, patterns=Patterns(patterns, force, ignore_case)))

    def _use(self, rules: Rules) -> None:
        new_types = sorted(rules.types.difference(self.types))
        if len(rules.types) > MAX_TYPES:
            raise UserError(
                f"The rules have {len(rules.types):,} types, and the limit is {MAX_TYPES}. "
                "Put each rule before its type."
            )
        self._rules = rules
        if new_types and self.has_model:
            new, own = ", ".join(new_types), ", ".join(self._model_types)
            logger.warning("The rules bring new types: %s. The model has %s.", new, own)
        elif new_types:
            logger.info("The rules bring new types: %s.", ", ".join(new_types))

    @property
    def has_model(self) -> bool:
        return self._decoder is not None

    @property
    def decoder(self) -> Decoder:
        if self._decoder is None:
            raise UserError(NO_MODEL)
        return self._decoder

    @decoder.setter
    def decoder(self, decoder: Decoder) -> None:
        self._decoder = decoder

    @property
    def types(self) -> list[str]:
        """The model's types, then those that only the rules have."""
        return self._model_types + sorted(self._rules.types.difference(self._model_types))

    @property
    def min_score(self) -> float:
        """The model's own threshold: by default, less likely entities are dropped."""
        return self._decoder.min_score if self._decoder else 0.0

    @property
    def _model_types(self) -> list[str]:
        return self._decoder.chains.types if self._decoder else []

    @overload
    def predict(self, texts: str, *, min_score: float | None = None) -> Entities: ...
    @overload
    def predict(
        self,
        texts: Iterable[Any],
        *,
        text_column: str | None = None,
        min_score: float | None = None,
    ) -> Results: ...
    def predict(
        self,
        texts: str | Iterable[Any],
        *,
        text_column: str | None = None,
        min_score: float | None = None,
    ) -> Entities | Results:
        """The entities of one text, or of each of several, which is much faster than a loop.

        ``text_column`` names the texts in a DataFrame, a ``datasets.Dataset`` or dicts.
        ``min_score`` is by default the model's own, and 0 gives the whole best path.

        >>> tagger.predict(table, text_column="title", min_score=0.9).to_pandas()
        """
        found = self.stream(texts, text_column=text_column, min_score=min_score)
        if _is_one(texts):
            return next(found)
        index = list(cast(Any, texts).index) if is_pandas(texts) else None
        return Results(found, self.types, index)

    def stream(
        self,
        texts: Iterable[Any],
        *,
        text_column: str | None = None,
        min_score: float | None = None,
    ) -> Iterator[Entities]:
        """Like ``predict``, but it reads and answers a few texts at a time, in flat memory.

        >>> for entities in tagger.stream(line.strip() for line in open("big.txt")):
        ...     print(entities.text, entities.to_dicts())
        """
        strings = texts_of([texts] if _is_one(texts) else texts, text_column)
        for chunk, found in self.predict_chunks(self.chunks(strings, str), str, min_score):
            yield from map(Entities, found, chunk)

    def evaluate(
        self, data: Any, *, min_score: float | None = None, **options: Any
    ) -> dict[str, Any]:
        """Score a labelled file, dataset or records, as ``bert-crf evaluate --json`` does.

        ``options`` are ``format``, ``encoding``, ``offsets``, ``split`` and ``text_column``.

        >>> tagger.evaluate("test.txt")["f1"]
        0.95
        """
        from bert_crf.evaluation.analysis import analyse, warn_of_unshared_types
        from bert_crf.evaluation.renaming import renamed_as_in_training

        gold = list(read_examples(data, ReadOptions(**options)))
        if self.has_model:
            gold = renamed_as_in_training(gold, self.folder, self.types)
        warn_of_unshared_types(gold, self.types, "the model" if self.has_model else "the rules")
        whole_paths = self.predict((example.text for example in gold), min_score=0)
        min_score = self.min_score if min_score is None else min_score
        analysis = analyse(gold, whole_paths, min_score=min_score)
        if not analysis["support"]:
            raise UserError(f"{gold[0].file}:1: no entity is labelled, so nothing can be scored.")
        return analysis

    def check_length(self, characters: int) -> None:
        """Raise ``UserError`` if this model cannot take a text so long."""
        if self._decoder:
            self._decoder.check_length(characters)
        else:
            check_text_length(characters)

    def chunks(self, items: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
        """Consecutive items, in amounts that suit this model's device."""
        characters = self._decoder.chunk_characters if self._decoder else CHUNK_CHARACTERS
        return chunks(items, text_of, characters)

    def predict_chunks(
        self, chunks: Iterable[list[T]], text_of: Callable[[T], str], min_score: float | None = None
    ) -> Iterator[tuple[list[T], list[list[Entity]]]]:
        """Each chunk with its items' entities. It reads one chunk ahead, to keep a GPU busy."""
        if min_score is None:
            min_score = self.min_score
        waiting: deque[list[T]] = deque()

        def texts() -> Iterator[list[str]]:
            for chunk in chunks:
                waiting.append(chunk)
                yield [text_of(item) for item in chunk]

        for found in self._find(texts()):
            yield waiting.popleft(), at_least(min_score, found) if min_score else found

    def _find(self, chunks: Iterable[list[str]]) -> Iterator[list[list[Entity]]]:
        if self._decoder:
            pin = self._rules.pins if self._rules else None
            yield from self._decoder.predict_chunks(chunks, pin)
        elif self._rules:
            for texts in chunks:
                self.check_length(max(map(len, texts), default=0))
                yield [self._rules.entities(text) for text in texts]
        else:
            raise UserError(f"{NO_MODEL} Or give it rules, with use_dictionary or use_patterns.")

    def push_to_hub(
        self, repo_id: str, *, public: bool = False, endpoint: str | None = None
    ) -> str:
        """Upload the model with its card, but not its rules, and return its address.

        >>> tagger.push_to_hub("my-name/my-model")
        """
        from bert_crf.hub.pushing import push

        if not self.has_model:
            raise UserError(NO_MODEL)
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


def _is_one(texts: object) -> bool:
    return isinstance(texts, str) or not isinstance(texts, Iterable)


def _reopened(kind: type[Tagger], origin: Origin, rules: Rules) -> Tagger:
    tagger = kind._opened(origin)
    tagger._rules = rules
    return tagger
