"""A Hub model's files in the local cache, fetched without waiting long for a silent Hub."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, snapshot_download
from huggingface_hub.utils.tqdm import tqdm

logger = logging.getLogger(__name__)

# How long the Hub may take to name a model's newest revision.
SECONDS_IF_CACHED = 5.0
SECONDS_IF_NOT = 20.0
SECONDS_FOR_DATASET = 9.0  # cached or not, which only `datasets` knows

_silent_endpoints: set[str] = set()  # this process does not wait for them again, if it can help it


def snapshot(name: str, patterns: Sequence[str]) -> Path:
    """The folder that holds the repository's files that match ``patterns``.

    They are the newest if the Hub answers in time, and otherwise those in the cache.
    """
    try:
        cached = _download(name, patterns, local_files_only=True)
    except FileNotFoundError:
        _newest_revision(name, SECONDS_IF_NOT)  # only to give up early on a silent Hub
        return _download(name, patterns)

    if constants.ENDPOINT in _silent_endpoints:
        return cached
    try:
        newest = _newest_revision(name, SECONDS_IF_CACHED)
    except TimeoutError:
        logger.warning("The Hub does not answer, so the cached copy of %s is used.", name)
        return cached
    if not newest:
        return cached
    if cached.name == newest:  # a snapshot's folder is named after its revision
        return _download(name, patterns, revision=newest)  # asks for nothing that is there already
    return _download(name, patterns)


def hub_is_silent(dataset: str) -> bool:
    """Whether the Hub leaves a question about this dataset unanswered."""
    if constants.ENDPOINT in _silent_endpoints:
        return True
    try:
        _newest_revision(dataset, SECONDS_FOR_DATASET, "dataset")
    except TimeoutError:
        return True
    return False


def _download(name: str, patterns: Sequence[str], **options: Any) -> Path:
    wanted = list(patterns)
    folder = snapshot_download(name, allow_patterns=wanted, tqdm_class=_BarWhenSlow, **options)
    return Path(folder)


def _newest_revision(name: str, seconds: float, kind: str = "model") -> str | None:
    """The repository's newest commit, or None if the request fails.

    Without an answer in ``seconds``, it notes the Hub as silent and raises ``TimeoutError``.
    """
    revision = None

    def ask() -> None:
        nonlocal revision
        with suppress(Exception):  # a download meets the same error, and reports it
            revision = HfApi().repo_info(name, repo_type=kind, timeout=2 * seconds).sha

    # In a thread, because the client's own timeout would start again with every byte.
    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        _silent_endpoints.add(constants.ENDPOINT)
        raise TimeoutError(f"no answer in {seconds:.0f} seconds")
    return revision


class _BarWhenSlow(tqdm):
    """A progress bar that appears only on a terminal, and only after two seconds."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options |= {"delay": 2, "leave": False, "disable": None}
        super().__init__(*args, **options)

    def refresh(self, *args: Any, **options: Any) -> None:
        # The client also redraws its bars itself, which would ignore the delay.
        if not self.disable and time.time() > self.start_t + self.delay:
            super().refresh(*args, **options)
