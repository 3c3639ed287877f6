"""Defaults change between releases, and a run keeps those that it started with."""

from collections.abc import Mapping
from typing import Any

KEY = "defaults"  # in a run's inputs; 0.1.0 wrote none
FIRST, SECOND, CURRENT = 1, 2, 3  # of 0.1.0, of 0.2.0, and since


def edition_of(inputs: Mapping[str, Any] | None) -> int:
    """The edition of the defaults in the run with these inputs, or in a new run."""
    return CURRENT if inputs is None else inputs.get(KEY, FIRST)


def as_inputs(edition: int) -> dict[str, int]:
    """What a run of this edition adds to its inputs."""
    return {} if edition == FIRST else {KEY: edition}
