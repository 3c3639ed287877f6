"""Noticing a file that has ``B-`` on every character of a name, and never ``I-``."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

FEWEST_RUNS = 2  # one alone may be 京津冀: three places of one character


@dataclass
class Begins:
    continued: set[str] = field(default_factory=set)  # types with any tag other than B
    entities: Counter[str] = field(default_factory=Counter)
    runs: Counter[str] = field(default_factory=Counter)  # of neighbours of one type
    in_runs: Counter[str] = field(default_factory=Counter)  # the entities in those
    first_lines: dict[str, int] = field(default_factory=dict)  # of each type's runs

    def add(self, entities: Sequence[tuple[int, int, str]], line: int) -> None:
        """Count one sentence's entities: each a first token, a last token and a type."""
        previous, length = None, 0
        for first, last, label in entities:
            if first < last:
                self.continued.add(label)
            if label in self.continued:
                continue
            self.entities[label] += 1
            length = length + 1 if previous == (first - 1, label) else 1
            previous = first, label
            if length == 2:
                self.runs[label] += 1
                self.in_runs[label] += 1
                self.first_lines.setdefault(label, line)
            if length >= 2:
                self.in_runs[label] += 1

    def first_suspect(self) -> tuple[int, str] | None:
        """A line and a type, if types that never span two tokens mostly stand in runs."""
        suspects = [
            label
            for label in self.first_lines
            if label not in self.continued and self.in_runs[label] * 2 > self.entities[label]
        ]
        if sum(self.runs[label] for label in suspects) < FEWEST_RUNS:
            return None
        return self.first_lines[suspects[0]], suspects[0]
