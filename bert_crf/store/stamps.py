"""A quick way to tell whether a model's files have changed since they were read."""

from contextlib import suppress
from pathlib import Path

Stamp = tuple[tuple[str, int, int], ...]


def stamp_of(*paths: Path) -> Stamp:
    """The name, size and modification time of each of the files that exists."""
    parts = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            parts.append((path.name, status.st_size, status.st_mtime_ns))
    return tuple(parts)
