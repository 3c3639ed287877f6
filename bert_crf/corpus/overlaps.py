"""Which types overlap in a corpus, and so need chains of their own."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Span, assign_to_chains

# Overlaps of two types are a scheme, and not slips, from this many and this share of the rarer.
FEWEST_OVERLAPS, LEAST_SHARE = 8, 0.05
MOST_CHAINS = 8

Groups = list[list[str]]  # each chain's types
Cluster = tuple[Span, ...]  # entities that overlap each other, counted from the first one's start


class Overlaps:
    def __init__(self) -> None:
        self.entities: Counter[str] = Counter()
        self._pairs: Counter[frozenset[str]] = Counter()
        self._clusters: Counter[Cluster] = Counter()
        self._first_places: dict[Cluster, str] = {}

    def add(self, entities: Sequence[Span], place: str) -> None:
        """Counts one text's entities, which are sorted by their start."""
        reach: dict[str, int] = {}  # the furthest end of each type in the current cluster
        cluster: list[Span] = []
        for span in entities:
            self.entities[span.label] += 1
            overlapped = [name for name, end in reach.items() if end > span.start]
            if not overlapped:
                self._add_cluster(cluster, place)
                reach, cluster = {}, []
            for name in overlapped:
                self._pairs[frozenset((name, span.label))] += 1
            reach[span.label] = max(span.end, reach.get(span.label, 0))
            cluster.append(span)
        self._add_cluster(cluster, place)

    def one_chain(self) -> Groups:
        return [sorted(self.entities)]

    def chains(self) -> Groups:
        """Commonest first, each type joins the first chain that it does not clash with."""
        commonest_first = sorted(self.entities, key=lambda name: (-self.entities[name], name))
        inside_itself = [name for name in commonest_first if self._clashes(name, name)]
        groups: Groups = [[]]
        for name in commonest_first + inside_itself:
            if groups[-1] and len(groups) < MOST_CHAINS:
                groups.append([])
            clashes = [sum(self._clashes(name, other) for other in group) for group in groups]
            group = groups[clashes.index(min(clashes))]
            if name not in group:
                group.append(name)
        return [sorted(group) for group in groups if group]

    def places_of_unlearnt(self, chains: Groups) -> Iterator[str]:
        """A place for each entity that no chain has room for."""
        for cluster, count in self._clusters.items():
            kept = sum(len(spans) for spans in assign_to_chains(cluster, chains))
            for _ in range(count * (len(cluster) - kept)):
                yield self._first_places[cluster]

    def _clashes(self, first: str, second: str) -> int:
        """How often the two overlap, or 0 if that is too seldom to be meant."""
        count = self._pairs[frozenset((first, second))]
        rarer = min(self.entities[first], self.entities[second])
        return count if count >= max(FEWEST_OVERLAPS, LEAST_SHARE * rarer) else 0

    def _add_cluster(self, spans: list[Span], place: str) -> None:
        if len(spans) > 1:
            shift = spans[0].start
            cluster = tuple(Span(s.start - shift, s.end - shift, s.label) for s in spans)
            self._clusters[cluster] += 1
            self._first_places.setdefault(cluster, place)
