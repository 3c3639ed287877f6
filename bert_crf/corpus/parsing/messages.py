"""Users' values, made safe and short enough to stand in a message."""

from collections.abc import Iterable

LONGEST_SHOWN = 60  # characters


def shown(value: object) -> str:
    """Returns the value quoted, shortened, and with its control characters escaped."""
    text = repr(value)
    if len(text) <= LONGEST_SHOWN:
        return text
    return text[: LONGEST_SHOWN - 1] + "…"


def listed(values: Iterable[object]) -> str:
    """Returns the values as ``shown`` does, with commas between them."""
    return ", ".join(shown(value) for value in values)
