"""Entities from each chain's best path, and several chains' entities as one list."""

from .lattice import Lattice
from .scored import Chunk
from .spans import Entity, reading_order
from .tags import TagSet

ByText = list[list[Entity]]  # each text's entities


def best_entities(chunk: Chunk, tag_set: TagSet, lattice: Lattice) -> ByText:
    """The entities on one chain's best path through the chunk, each with its probability."""
    by_text: ByText = [[] for _ in chunk.texts]
    firsts, lasts, labels = tag_set.decode(lattice.best_path)  # counted in the chunk's tokens
    if not labels:
        return by_text

    scores = lattice.stretch_probabilities(lattice.best_path, firsts, lasts).tolist()
    text_numbers = chunk.lengths.cumsum().searchsorted(firsts, side="right").tolist()
    starts = chunk.tokens.starts[firsts].tolist()
    ends = chunk.tokens.ends[lasts].tolist()
    found = zip(text_numbers, starts, ends, labels, scores, strict=True)
    for number, start, end, label, score in found:
        phrase = chunk.texts[number][start:end]
        by_text[number].append(Entity(start, end, label, phrase, score))
    return by_text


def merge_chains(by_chain: list[ByText]) -> ByText:
    """Each text's entities in reading order. One that two chains found keeps its higher score."""
    if len(by_chain) == 1:
        return by_chain[0]
    return [_merge_in_one_text(of_text) for of_text in zip(*by_chain, strict=True)]


def _merge_in_one_text(by_chain: tuple[list[Entity], ...]) -> list[Entity]:
    likeliest: dict[tuple[int, int, str], Entity] = {}
    for entities in by_chain:
        for entity in entities:
            place = reading_order(entity)
            if place not in likeliest or entity.score > likeliest[place].score:
                likeliest[place] = entity
    return [likeliest[place] for place in sorted(likeliest)]
