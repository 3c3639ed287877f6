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
SECONDS_IF_CACHED, SECONDS_IF_NOT = 5.0, 20.0
SECONDS_FOR_DATASET = 9.0  # cached or not, which only `datasets` knows

_silent_endpoints: set[str] = set()  # this process does not wait for them again, if it can help it


def snapshot(name: str, patterns: Sequence[str]) -> Path:
    """The folder that holds the repository's files that match ``patterns``."""

    def download(**options: Any) -> Path:
        wanted = list(patterns)
        folder = snapshot_download(name, allow_patterns=wanted, tqdm_class=_OnlyWhenSlow, **options)
        return Path(folder)

    cached = None
    with suppress(FileNotFoundError):
        cached = download(local_files_only=True)
    if cached and constants.ENDPOINT in _silent_endpoints:
        return cached
    try:
        newest = _newest_revision(name, SECONDS_IF_CACHED if cached else SECONDS_IF_NOT)
    except TimeoutError:
        _silent_endpoints.add(constants.ENDPOINT)
        if not cached:
            raise
        logger.warning("The Hub does not answer, so the cached copy of %s is used.", name)
        return cached
    if cached and cached.name == newest:
        return download(revision=newest)  # asks for nothing that is there already
    if cached and not newest:
        return cached
    return download()


def hub_is_silent(dataset: str) -> bool:
    """Whether the Hub leaves a question about this dataset unanswered."""
    if constants.ENDPOINT not in _silent_endpoints:
        try:
            _newest_revision(dataset, SECONDS_FOR_DATASET, "dataset")
        except TimeoutError:
            _silent_endpoints.add(constants.ENDPOINT)
    return constants.ENDPOINT in _silent_endpoints


def _newest_revision(name: str, seconds: float, kind: str = "model") -> str | None:
    """None if the request fails. The client's own timeout would start again with every byte."""
    found: list[str | None] = []

    def ask() -> None:
        with suppress(Exception):  # a download meets the same error, and reports it
            found.append(HfApi().repo_info(name, repo_type=kind, timeout=2 * seconds).sha)

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        raise TimeoutError(f"no answer in {seconds:.0f} seconds")
    return found[0] if found else None


class _OnlyWhenSlow(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"delay": 2, "leave": False, "disable": None})

    def refresh(self, *args: Any, **options: Any) -> None:
        # The client also redraws its bars itself, which would ignore the delay.
        if not self.disable and time.time() > self.start_t + self.delay:
            super().refresh(*args, **options)
