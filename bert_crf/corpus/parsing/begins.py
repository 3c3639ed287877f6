"""Notices a file that has ``B-`` on every character of a name, and never ``I-``.

Such a file reads as runs of neighbouring entities, of one token each and all of one type.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bert_crf.corpus.parsing.words import TokenSpan

FEWEST_RUNS = 2  # one alone may be 京津冀: three places of one character


@dataclass
class BeginTally:
    """Counts a file's entities and their runs, by type."""

    cleared: set[str] = field(default_factory=set)  # types with an entity of several tokens
    entities: Counter[str] = field(default_factory=Counter)
    runs: Counter[str] = field(default_factory=Counter)
    entities_in_runs: Counter[str] = field(default_factory=Counter)
    first_run_lines: dict[str, int] = field(default_factory=dict)

    def add(self, spans: Sequence[TokenSpan], line: int) -> None:
        """Counts one sentence's entities."""
        previous = None
        run_length = 0
        for first, last, label in spans:
            if first < last:
                self.cleared.add(label)
            if label in self.cleared:
                continue
            self.entities[label] += 1
            follows_its_like = previous == (first - 1, label)
            run_length = run_length + 1 if follows_its_like else 1
            previous = first, label
            if run_length == 2:
                self.runs[label] += 1
                self.entities_in_runs[label] += 2
                self.first_run_lines.setdefault(label, line)
            elif run_length > 2:
                self.entities_in_runs[label] += 1

    def first_suspect(self) -> tuple[int, str] | None:
        """Returns a line and a type, if types that never span two tokens mostly stand in runs."""
        suspects = []
        for label in self.first_run_lines:
            is_mostly_in_runs = self.entities_in_runs[label] > self.entities[label] / 2
            if is_mostly_in_runs and label not in self.cleared:
                suspects.append(label)
        if sum(self.runs[label] for label in suspects) < FEWEST_RUNS:
            return None
        return self.first_run_lines[suspects[0]], suspects[0]
