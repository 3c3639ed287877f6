"""What a corpus holds, and what in it would mislead training or scoring."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from bert_crf.core.spans import UNKNOWN, Example
from bert_crf.corpus.notes import Notes
from bert_crf.corpus.overlaps import Groups, Overlaps
from bert_crf.corpus.parsing.messages import shown

RARE_TYPE = 10  # fewer entities than this
LONG_RUN = 20  # rows in a row with no labels, if they are also LONG_RUN_SHARE of their split
LONG_RUN_SHARE = 0.02


@dataclass
class Split:
    lengths: Counter[int] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    without_labels: int = 0

    @property
    def texts(self) -> int:
        return self.lengths.total()

    @property
    def characters(self) -> int:
        return sum(length * count for length, count in self.lengths.items())

    @property
    def size(self) -> str:
        return (
            f"{self.texts:,} texts, {self.characters:,} characters, "
            f"{self.types.total():,} entities of {len(self.types)} types, "
            f"{self.without_labels:,} texts with none"
        )

    def length_at(self, share: float) -> int:
        """The length that this share of the texts does not exceed."""
        remaining = share * self.texts
        for length, count in sorted(self.lengths.items()):
            if (remaining := remaining - count) <= 0:
                return length
        return 0


@dataclass
class Report:
    splits: dict[str, Split]
    repairs: Notes  # what reading changed or skipped
    warnings: Notes  # what is likely to spoil training or its scores
    remarks: Notes  # what is worth a look, but is common in sound corpora
    chains: Groups  # for the first split's types

    def chain_lines(self) -> list[str]:
        if len(self.chains) < 2:
            return []
        lines = [f"Entities overlap, so the model has {len(self.chains)} chains:"]
        for number, group in enumerate(self.chains, 1):
            lines.append(f"  {number}: {', '.join(group)}")
        return lines

    def summary(self) -> list[str]:
        """The short form: a line for each split, and for each kind of repair or warning."""
        sizes = [f"{name}: {split.size}" for name, split in self.splits.items()]
        return sizes + self.chain_lines() + self.repairs.summary() + self.warnings.summary()


def check(
    splits: Mapping[str, Iterable[Example]],
    notes: Notes,
    unknown_characters: Callable[[str], Iterable[str]] | None = None,
    choose_chains: Callable[[Overlaps], Groups] = Overlaps.chains,
) -> Report:
    """Read each split once. The first is taken to be the training split."""
    report = Report({}, notes, Notes(), Notes(), [])
    checker = _Checker(report, unknown_characters or (lambda _: ()))
    for name, examples in splits.items():
        checker.add_split(name, examples)
        if len(report.splits) == 1:
            checker.report_overlaps(choose_chains(checker.overlaps))
    checker.report_types()
    checker.report_phrases()
    checker.report_characters()
    return report


@dataclass
class _Tally:
    count: int
    first_place: str


@dataclass
class _Checker:
    report: Report
    unknown_characters: Callable[[str], Iterable[str]]
    # For each split, a text's hash gives the hash of its spans and the place it first occurs.
    seen: dict[str, dict[int, tuple[int, str]]] = field(default_factory=dict)
    overlaps: Overlaps = field(default_factory=Overlaps)
    type_places: dict[str, str] = field(default_factory=dict)
    phrases: dict[str, dict[str, _Tally]] = field(default_factory=dict)
    characters: dict[str, _Tally] = field(default_factory=dict)

    def add_split(self, name: str, examples: Iterable[Example]) -> None:
        split = self.report.splits[name] = Split()
        self.seen[name] = {}
        runs = [_Tally(0, "")]
        for example in examples:
            split.lengths[len(example.text)] += 1
            self._add_entities(split, example)
            self._find_repeats(name, example)
            for character in self.unknown_characters(example.text):
                self.characters.setdefault(character, _Tally(0, example.place)).count += 1
            if not example.spans:
                split.without_labels += 1
                runs[-1].count += 1
                runs[-1].first_place = runs[-1].first_place or example.place
            elif runs[-1].count >= LONG_RUN:
                runs.append(_Tally(0, ""))
            else:
                runs[-1] = _Tally(0, "")
        for run in runs:
            if run.count >= min(max(LONG_RUN, LONG_RUN_SHARE * split.texts), split.texts or 1):
                self.report.warnings.add(
                    "long runs of rows with no labels, perhaps unfinished",
                    f"{run.first_place} ({run.count:,} rows)",
                )

    def _add_entities(self, split: Split, example: Example) -> None:
        entities = [span for span in example.spans if span.label != UNKNOWN]
        for span in entities:
            split.types[span.label] += 1
            self.type_places.setdefault(span.label, example.place)
            types = self.phrases.setdefault(example.text[span.start : span.end], {})
            types.setdefault(span.label, _Tally(0, example.place)).count += 1
        if len(self.report.splits) == 1:
            self.overlaps.add(entities, example.place)

    def _find_repeats(self, name: str, example: Example) -> None:
        if not example.text.strip():
            return
        key, labels = hash(example.text), hash(example.spans)
        for other, seen in self.seen.items():
            if key not in seen:
                continue
            first_labels, first_place = seen[key]
            place = f"{example.place} (and {first_place})"
            if other == name:
                self.report.remarks.add(f"duplicate texts in {name}", place)
            else:
                self.report.warnings.add(f"texts of {name} that are also in {other}", place)
            if labels != first_labels:
                self.report.warnings.add("equal texts that are labelled differently", place)
        self.seen[name].setdefault(key, (labels, example.place))

    def report_overlaps(self, chains: Groups) -> None:
        self.report.chains = chains
        for place in self.overlaps.places_of_unlearnt(chains):
            self.report.warnings.add(
                "overlapping spans, which give way to a longer one in training", place
            )

    def report_types(self) -> None:
        warn = self.report.warnings.add
        name, split = next(iter(self.report.splits.items()), ("", Split()))
        spellings: dict[str, str] = {}
        for label, place in self.type_places.items():
            if (count := split.types[label]) == 0:
                warn(f"types missing from {name}", f"{place} ({label})")
            elif count < RARE_TYPE:
                warn(f"rare types in {name}", f"{place} ({label}: {count})")
            plain = unicodedata.normalize("NFKC", label).casefold().strip(".。")
            if (twin := spellings.setdefault(plain, label)) != label:
                warn("types spelt almost alike", f"{place} ({label} and {twin})")

    def report_phrases(self) -> None:
        mixed = {phrase: types for phrase, types in self.phrases.items() if len(types) > 1}
        for phrase in sorted(mixed, key=lambda p: -sum(t.count for t in mixed[p].values())):
            rarest = min(mixed[phrase].values(), key=lambda tally: tally.count)
            counts = ", ".join(f"{label} {t.count:,}" for label, t in mixed[phrase].items())
            self.report.remarks.add(
                "phrases with several types", f"{rarest.first_place} ({shown(phrase)}: {counts})"
            )

    def report_characters(self) -> None:
        for character, tally in sorted(self.characters.items(), key=lambda item: -item[1].count):
            self.report.remarks.add(
                "characters unknown to the encoder",
                f"{tally.first_place} ({shown(character)}: {tally.count:,})",
            )
