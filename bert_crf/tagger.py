"""The public interface for tagging text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Self, cast, overload

from bert_crf.core.decoder import Decoder
from bert_crf.core.errors import UserError
from bert_crf.corpus import ReadOptions, read_examples
from bert_crf.corpus.formats.in_memory import is_pandas, texts_of
from bert_crf.finder import NO_MODEL, Finder
from bert_crf.machine.precision import Precision
from bert_crf.opening import Origin, open_decoder
from bert_crf.results import Entities, Results
from bert_crf.rules.dictionary import Dictionary
from bert_crf.rules.loading import Entries, patterns_of, phrases_of
from bert_crf.rules.patterns import Patterns
from bert_crf.rules.ruling import Rules
from bert_crf.store.folders import model_folder

# What is downloaded of a model on the Hub: never code or pickles.
MODEL_FILES = ("*.json", "*.yaml", "model.safetensors", "model.onnx")


class Tagger:
    """Finds entities in text, by a trained model, by rules or by both. ``Tagger()`` has no model.

    >>> tagger = Tagger.from_pretrained("runs/demo")
    >>> [(entity.text, entity.label) for entity in tagger.predict("小周在杭州")]
    [('小周', 'PER'), ('杭州', 'LOC')]
    """

    def __init__(self, decoder: Decoder | None = None, folder: Path = Path()) -> None:
        self.finder = Finder(decoder)
        self.folder = folder
        self._origin: Origin | None = None

    @classmethod
    def from_pretrained(
        cls, model: str | Path, *, device: str | None = None, precision: Precision = "auto"
    ) -> Self:
        """Open a model folder, an export or a Hub id. No code of the model's is run.

        >>> Tagger.from_pretrained("runs/demo", device="cpu", precision="float32")
        """
        folder = model_folder(model, MODEL_FILES)
        return cls._opened(Origin.of(folder, device, precision))

    @classmethod
    def _opened(cls, origin: Origin) -> Self:
        tagger = cls(open_decoder(origin), origin.folder)
        tagger._origin = origin
        return tagger

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A pickle names the model's folder, so it is small and the same in every process."""
        if self._origin is None:
            return super().__reduce__()
        return _reopened, (type(self), self._origin, self.finder.rules)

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
        phrases = phrases_of(entries, self.finder.model_types, encoding, ignore_case)
        rules = replace(self.finder.rules, dictionary=Dictionary(phrases, force, ignore_case))
        self.finder = self.finder.with_rules(rules)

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
        patterns = patterns_of(entries, self.finder.model_types, encoding)
        rules = replace(self.finder.rules, patterns=Patterns(patterns, force, ignore_case))
        self.finder = self.finder.with_rules(rules)

    @property
    def has_model(self) -> bool:
        return self.finder.decoder is not None

    @property
    def decoder(self) -> Decoder:
        """The model alone, without the rules and the threshold."""
        if self.finder.decoder is None:
            raise UserError(NO_MODEL)
        return self.finder.decoder

    @decoder.setter
    def decoder(self, decoder: Decoder) -> None:
        self.finder = replace(self.finder, decoder=decoder)

    @property
    def types(self) -> list[str]:
        """The model's types, then those that only the rules have."""
        return self.finder.types

    @property
    def min_score(self) -> float:
        """The model's own threshold: by default, less likely entities are dropped."""
        return self.finder.min_score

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
        if _is_one_text(texts):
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
        min_score = self._threshold(min_score)
        if _is_one_text(texts):
            texts = [texts]
        chunks = self.finder.chunks(texts_of(texts, text_column), text_of=str)
        for chunk, found in self.finder.predict_chunks(chunks, text_of=str, min_score=min_score):
            for text, entities in zip(chunk, found, strict=True):
                yield Entities(entities, text)

    def evaluate(
        self, data: Any, *, min_score: float | None = None, **options: Any
    ) -> dict[str, Any]:
        """Score a labelled file, dataset or records, as ``bert-crf evaluate --json`` does.

        ``options`` are ``format``, ``encoding``, ``offsets``, ``split`` and ``text_column``.

        >>> tagger.evaluate("test.txt")["f1"]
        0.95
        """
        from bert_crf.evaluation.analysis import analyse, warn_of_unshared_types
        from bert_crf.evaluation.renaming import Naming

        min_score = self._threshold(min_score)
        examples = list(read_examples(data, ReadOptions(**options)))
        naming = Naming.of(self.folder, self.finder.model_types, self.finder.rules.types)
        naming.log_renames(examples)
        gold = naming.renamed(examples)
        warn_of_unshared_types(gold, self.types, self.finder.name)
        whole_paths = self.predict((example.text for example in gold), min_score=0)
        analysis = analyse(gold, whole_paths, min_score=min_score)
        if not analysis["support"]:
            raise UserError(f"{gold[0].file}:1: no entity is labelled, so nothing can be scored.")
        return analysis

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

    def _threshold(self, min_score: float | None) -> float:
        """The caller's threshold, checked, or else the model's own."""
        if min_score is None:
            return self.min_score
        is_probability = isinstance(min_score, Real) and 0 <= min_score <= 1
        if not is_probability:
            raise UserError(f"min_score must be a number from 0 to 1, not {min_score!r}.")
        return float(min_score)


def _is_one_text(texts: object) -> bool:
    """What is neither a string nor iterable counts as one text too, and is refused as such."""
    return isinstance(texts, str) or not isinstance(texts, Iterable)


def _reopened(tagger_class: type[Tagger], origin: Origin, rules: Rules) -> Tagger:
    """Unpickles a tagger."""
    tagger = tagger_class._opened(origin)
    tagger.finder = replace(tagger.finder, rules=rules)
    return tagger
