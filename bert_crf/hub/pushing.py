"""Pushing a model to the Hugging Face Hub, in one commit."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

from bert_crf.core.errors import UserError
from bert_crf.hub.files import OPTIONAL_FILES, files_to_push
from bert_crf.store.folders import model_folder

ANSWER_SECONDS = 20


def push(folder: Path, repo_id: str, *, public: bool = False, endpoint: str | None = None) -> str:
    """Upload a model folder or an export, and return the repository's address."""
    files = files_to_push(model_folder(folder, ()), repo_id)
    api = _client(repo_id, endpoint)
    retry = _push_command(folder, repo_id, public, endpoint)
    with _explained(api, repo_id, f"The model is safe on disk. Retry with:\n  {retry}"):
        _claim(api, repo_id, public)
        operations: list[CommitOperationAdd | CommitOperationDelete] = []
        for name, content in files.items():
            operations.append(CommitOperationAdd(name, content))
        # Left behind, an earlier push's weights could load with this one's labels.
        stale = OPTIONAL_FILES.intersection(api.list_repo_files(repo_id)) - set(files)
        for name in sorted(stale):
            operations.append(CommitOperationDelete(name))
        api.create_commit(repo_id, operations, commit_message="Upload the model with bert-crf")
    return f"{api.endpoint}/{repo_id}"


def check_access(repo_id: str, *, public: bool = False, endpoint: str | None = None) -> None:
    """Fail now if a push would. A missing repository is created, empty."""
    api = _client(repo_id, endpoint)
    with _explained(api, repo_id, "To train without pushing, add hub.repo_id=null."):
        _claim(api, repo_id, public)


def _push_command(folder: Path, repo_id: str, public: bool, endpoint: str | None) -> str:
    """The command that makes this push, quoted for this system's shell."""
    words = ["bert-crf", "push", str(folder.absolute()), repo_id]
    if public:
        words.append("--public")
    if endpoint:
        words += ["--endpoint", endpoint]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _client(repo_id: str, endpoint: str | None) -> HfApi:
    """A client of the Hub or of ``endpoint``, and never of a mirror that was only inherited."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo_id, re.ASCII):
        raise UserError(f"{repo_id!r} is not a Hub id; give one such as my-name/my-model.")
    if not endpoint and os.environ.get("HF_ENDPOINT"):
        raise UserError(
            "HF_ENDPOINT is set, and may be a download mirror, which would receive your token and "
            "model. Name where to push with --endpoint URL or hub.endpoint=URL; the Hub itself is "
            "https://huggingface.co."
        )
    if endpoint and not endpoint.startswith(("https://", "http://")):
        raise UserError(f"{endpoint}: an endpoint starts with https:// or http://.")
    return HfApi(endpoint=endpoint.rstrip("/") if endpoint else None, token=True)


def _claim(api: HfApi, repo_id: str, public: bool) -> None:
    """Make sure that the repository exists, can be written, and is as visible as was asked."""
    if not get_token():
        raise UserError("you are not logged in. Run `hf auth login`, or set HF_TOKEN.")
    try:
        is_private = api.model_info(repo_id, timeout=ANSWER_SECONDS).private
    except RepositoryNotFoundError:
        api.create_repo(repo_id, private=not public)
        is_private = not public
    api.auth_check(repo_id, write=True)
    if not is_private and not public:
        raise UserError(
            "it is public. Add --public or hub.public=true to publish the model, or choose "
            "another repository."
        )
    if is_private and public:  # changing that would publish all earlier commits too
        raise UserError(
            "it is private. Make it public in its settings, or drop --public or hub.public=true."
        )


@contextmanager
def _explained(api: HfApi, repo_id: str, advice: str) -> Iterator[None]:
    """Turns any failure inside into a ``UserError`` with its reason and the advice."""
    try:
        yield
    except Exception as error:  # the client raises many unrelated kinds
        reason = str(error).strip() or type(error).__name__
        if isinstance(error, HfHubHTTPError):
            status = error.response.status_code
            reason = f"HTTP {status}, {error.server_message or error.response.reason_phrase}."
            if status in (401, 403):
                reason += " Check the name, and run `hf auth login` with a token that may write."
        raise UserError(f"Cannot push to {api.endpoint}/{repo_id}: {reason}\n{advice}") from error
