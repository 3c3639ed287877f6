"""What checking a corpus found: the size of each split, and notes of three kinds."""

from collections import Counter
from dataclasses import dataclass, field

from bert_crf.corpus.notes import Notes
from bert_crf.corpus.overlaps import Groups


@dataclass
class SplitCounts:
    lengths: Counter[int] = field(default_factory=Counter)  # how many texts have each length
    types: Counter[str] = field(default_factory=Counter)  # how many spans have each type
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
        """Returns the length that this share of the texts does not exceed."""
        wanted = share * self.texts
        counted = 0
        for length, count in sorted(self.lengths.items()):
            counted += count
            if counted >= wanted:
                return length
        return 0


@dataclass
class Report:
    splits: dict[str, SplitCounts]
    repairs: Notes  # what reading changed or skipped
    warnings: Notes  # what is likely to spoil training or its scores
    remarks: Notes  # what is worth a look, but is common in sound corpora
    chains: Groups  # for the first split's types

    def chain_lines(self) -> list[str]:
        """Returns a heading and a line for each chain, or nothing for a flat corpus."""
        if len(self.chains) < 2:
            return []
        lines = [f"Entities overlap, so the model has {len(self.chains)} chains:"]
        for number, group in enumerate(self.chains, 1):
            lines.append(f"  {number}: {', '.join(group)}")
        return lines

    def summary(self) -> list[str]:
        """Returns the short form: a line for each split, and for each kind of repair or warning."""
        sizes = [f"{name}: {split.size}" for name, split in self.splits.items()]
        return sizes + self.chain_lines() + self.repairs.summary() + self.warnings.summary()
