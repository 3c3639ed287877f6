"""Corpora named by URL and SHA-256."""

import hashlib
import logging
import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bert_crf.core.errors import UserError
from bert_crf.store.writing import replacing

TIMEOUT_SECONDS = 30

logger = logging.getLogger(__name__)


def fetch(url: str, sha256: str, name: str) -> Path:
    """Returns the file ``$BERT_CRF_DATA/<name>/<file name>``, downloaded unless it is there."""
    parts = urlsplit(url)
    file_name = Path(unquote(parts.path)).name
    if parts.scheme not in ("http", "https") or file_name in ("", ".."):
        raise UserError(f"{url}: expected an http or https URL that ends in a file name.")
    path = Path(os.environ.get("BERT_CRF_DATA") or "data").expanduser() / name / file_name
    if not path.exists():
        _download(url, sha256.lower(), path)
    elif _digest(path) != sha256.lower():  # it may hold the user's corrections, so it stays
        raise UserError(
            f"{path}: its SHA-256 is not {sha256}. Remove it to download it again, "
            "or name it by its path to use it as it is."
        )
    return path


def _download(url: str, sha256: str, path: Path) -> None:
    # Imported here, because they would slow the start of every command.
    from http.client import HTTPException
    from urllib.request import urlopen

    logger.info("Downloading %s", url)
    try:
        with replacing(path) as scratch:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
            found = _digest(scratch)
            if found != sha256:
                raise ValueError(f"its SHA-256 is {found}, not {sha256}")
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"Could not download {url}: {error}. Fetch it by hand and save it as {path}, "
            "or set BERT_CRF_DATA to another folder. See Corpora in docs/offline.md."
        ) from None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
