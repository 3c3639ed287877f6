"""Counts what a corpus holds, and finds what in it would mislead training or scoring."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from bert_crf.core.spans import UNKNOWN, Example
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.report import Report, SplitCounts

RARE_TYPE = 10  # fewer entities than this
LONG_RUN = 20  # texts in a row with no labels, if they are also LONG_RUN_SHARE of their split
LONG_RUN_SHARE = 0.02

UnknownCharacters = Callable[[str], Iterable[str]]  # those of a text that the encoder lacks


def check(
    splits: Mapping[str, Iterable[Example]],
    notes: Notes,
    unknown_characters: UnknownCharacters | None = None,
    choose_chains: Callable[[Overlaps], Groups] = Overlaps.chains,
) -> Report:
    """Reads each split once, and reports on them. The first is taken to be the training split.

    ``notes`` are those in which the splits' readers count their repairs.
    """
    report = Report(splits={}, repairs=notes, warnings=Notes(), remarks=Notes(), chains=[])
    checker = _Checker(report, unknown_characters)
    for index, (name, examples) in enumerate(splits.items()):
        is_training = index == 0
        checker.add_split(name, examples, is_training)
        if is_training:
            checker.report_overlaps(choose_chains(checker.overlaps))
    checker.report_types()
    checker.report_phrases()
    checker.report_characters()
    return report


@dataclass
class _Run:
    """Neighbouring texts with no labels."""

    first_place: str
    length: int = 0


class _Checker:
    def __init__(self, report: Report, unknown_characters: UnknownCharacters | None) -> None:
        self.report = report
        self.unknown_characters = unknown_characters
        self.training_name = ""
        self.overlaps = Overlaps()
        # For each split, a text's hash gives the hash of its spans and its first place.
        self.seen: dict[str, dict[int, tuple[int, str]]] = {}
        self.types_of_phrases: dict[str, Counter[str]] = defaultdict(Counter)
        self.characters: Counter[str] = Counter()
        # Where each was first seen:
        self.type_places: dict[str, str] = {}
        self.phrase_places: dict[tuple[str, str], str] = {}  # by the phrase and its type
        self.character_places: dict[str, str] = {}

    def add_split(self, name: str, examples: Iterable[Example], is_training: bool) -> None:
        split = SplitCounts()
        self.report.splits[name] = split
        self.seen[name] = {}
        if is_training:
            self.training_name = name
        runs: list[_Run] = []
        is_in_run = False
        for example in examples:
            split.lengths[len(example.text)] += 1
            self._add_spans(split, example, is_training)
            self._find_repeats(name, example)
            self._add_characters(example)
            if not example.spans:
                split.without_labels += 1
                if not is_in_run:
                    runs.append(_Run(example.place))
                runs[-1].length += 1
            elif is_in_run and runs[-1].length < LONG_RUN:
                runs.pop()  # so that memory stays flat
            is_in_run = not example.spans
        self._report_runs(runs, split)

    def report_overlaps(self, chains: Groups) -> None:
        self.report.chains = chains
        for place in self.overlaps.places_of_unlearnt(chains):
            self.report.warnings.add(
                "overlapping spans, which give way to a longer one in training", place
            )

    def report_types(self) -> None:
        warn = self.report.warnings.add
        first_spellings: dict[str, str] = {}
        for label, place in self.type_places.items():
            count = self.report.splits[self.training_name].types[label]
            if count == 0:
                warn(f"types missing from {self.training_name}", f"{place} ({label})")
            elif count < RARE_TYPE:
                warn(f"rare types in {self.training_name}", f"{place} ({label}: {count})")
            plain = unicodedata.normalize("NFKC", label).casefold().strip(".。")
            first_spelling = first_spellings.setdefault(plain, label)
            if first_spelling != label:
                warn("types spelt almost alike", f"{place} ({label} and {first_spelling})")

    def report_phrases(self) -> None:
        """Names each phrase of several types, commonest first, at the place of its rarest type."""
        mixed: Counter[str] = Counter()
        for phrase, types in self.types_of_phrases.items():
            if len(types) > 1:
                mixed[phrase] = types.total()
        for phrase, _ in mixed.most_common():
            types = self.types_of_phrases[phrase]
            rarest = min(types, key=types.__getitem__)
            place = self.phrase_places[phrase, rarest]
            counts = ", ".join(f"{label} {count:,}" for label, count in types.items())
            self.report.remarks.add(
                "phrases with several types", f"{place} ({shown(phrase)}: {counts})"
            )

    def report_characters(self) -> None:
        for character, count in self.characters.most_common():
            place = self.character_places[character]
            self.report.remarks.add(
                "characters unknown to the encoder", f"{place} ({shown(character)}: {count:,})"
            )

    def _add_spans(self, split: SplitCounts, example: Example, is_training: bool) -> None:
        place = example.place
        spans = [span for span in example.spans if span.label != UNKNOWN]
        for span in spans:
            phrase = example.text[span.start : span.end]
            split.types[span.label] += 1
            self.types_of_phrases[phrase][span.label] += 1
            self.type_places.setdefault(span.label, place)
            self.phrase_places.setdefault((phrase, span.label), place)
        if is_training:
            self.overlaps.add(spans, place)

    def _add_characters(self, example: Example) -> None:
        if self.unknown_characters is None:
            return
        for character in self.unknown_characters(example.text):
            self.characters[character] += 1
            self.character_places.setdefault(character, example.place)

    def _find_repeats(self, name: str, example: Example) -> None:
        if not example.text.strip():
            return
        text_hash, spans_hash = hash(example.text), hash(example.spans)
        for other_name, seen in self.seen.items():
            if text_hash not in seen:
                continue
            first_spans_hash, first_place = seen[text_hash]
            place = f"{example.place} (and {first_place})"
            if other_name == name:
                self.report.remarks.add(f"duplicate texts in {name}", place)
            else:
                self.report.warnings.add(f"texts of {name} that are also in {other_name}", place)
            if spans_hash != first_spans_hash:
                self.report.warnings.add("equal texts that are labelled differently", place)
        self.seen[name].setdefault(text_hash, (spans_hash, example.place))

    def _report_runs(self, runs: list[_Run], split: SplitCounts) -> None:
        for run in runs:
            is_long = run.length >= max(LONG_RUN, LONG_RUN_SHARE * split.texts)
            if is_long or run.length == split.texts:
                self.report.warnings.add(
                    "long runs of rows with no labels, perhaps unfinished",
                    f"{run.first_place} ({run.length:,} rows)",
                )
