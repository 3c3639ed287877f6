"""Which types overlap in a corpus, and so need chains of their own."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bert_crf.core.spans import Span, assign_to_chains

# Overlaps of two types are a scheme, and not slips, from this many and this share of the rarer.
FEWEST_OVERLAPS = 8
LEAST_SHARE = 0.05
MOST_CHAINS = 8

Groups = list[list[str]]  # each chain's types
Cluster = tuple[Span, ...]  # entities that overlap each other, counted from the first one's start


class Overlaps:
    """Counts how often each two types overlap, and groups the types into chains by that."""

    def __init__(self) -> None:
        self.entities: Counter[str] = Counter()
        self._pairs: Counter[frozenset[str]] = Counter()  # of overlapping entities, by their types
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
        """Commonest first, each type joins the first chain that it does not clash with.

        A type that nests inside itself then joins a second chain, for its inner entities.
        """
        by_name = sorted(self.entities)
        commonest_first = sorted(by_name, key=self.entities.__getitem__, reverse=True)
        inside_itself = [name for name in commonest_first if self._clashes(name, name)]
        groups: Groups = [[]]
        for name in commonest_first + inside_itself:
            if groups[-1] and len(groups) < MOST_CHAINS:
                groups.append([])  # there is always an empty one to join, up to the limit
            clashes = [self._clashes_with_group(name, group) for group in groups]
            best_group = groups[clashes.index(min(clashes))]
            if name not in best_group:
                best_group.append(name)
        return [sorted(group) for group in groups if group]

    def places_of_unlearnt(self, chains: Groups) -> Iterator[str]:
        """Yields a place for each entity that no chain has room for."""
        for cluster, count in self._clusters.items():
            kept = sum(len(spans) for spans in assign_to_chains(cluster, chains))
            unlearnt = len(cluster) - kept
            for _ in range(count * unlearnt):
                yield self._first_places[cluster]

    def _clashes_with_group(self, name: str, group: list[str]) -> int:
        return sum(self._clashes(name, other) for other in group)

    def _clashes(self, first: str, second: str) -> int:
        """Returns how often the two overlap, or 0 if that is too seldom to be meant."""
        count = self._pairs[frozenset((first, second))]
        rarer = min(self.entities[first], self.entities[second])
        return count if count >= max(FEWEST_OVERLAPS, LEAST_SHARE * rarer) else 0

    def _add_cluster(self, spans: list[Span], place: str) -> None:
        if len(spans) > 1:
            shift = spans[0].start
            cluster = tuple(
                Span(span.start - shift, span.end - shift, span.label) for span in spans
            )
            self._clusters[cluster] += 1
            self._first_places.setdefault(cluster, place)
