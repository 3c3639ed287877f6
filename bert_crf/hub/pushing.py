"""Pushing a model to the Hugging Face Hub, in one commit."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

from bert_crf import core
from bert_crf.core.errors import UserError
from bert_crf.hub.card import CARD, card_for
from bert_crf.store.folders import model_folder, read_tagger_config

MODEL = {"tokenizer.json", "model.safetensors"}
EXPORT = {"tokenizer.json", "model.onnx", "crf.json"}
# The only files that go as they are. The records of training hold local paths.
COPIED = sorted({*MODEL, *EXPORT, "metrics.json"})
SOURCES = {path.name: path for path in Path(core.__file__).parent.glob("[a-z]*.py")}
REMOTE_CODE = {
    "auto_map": {"AutoConfig": "pipeline.EntityConfig", "AutoModel": "pipeline.EntityModel"},
    "custom_pipelines": {"bert-crf-ner": {"impl": "pipeline.EntityPipeline", "pt": ["AutoModel"]}},
}
ANSWER_SECONDS = 20


def push(folder: Path, repo_id: str, *, public: bool = False, endpoint: str | None = None) -> str:
    """Upload a model folder or an export, and return the repository's address."""
    files = _files(model_folder(folder, ()), repo_id)
    retry = ["bert-crf", "push", str(folder.absolute()), repo_id]
    retry += [*(["--public"] if public else []), *(["--endpoint", endpoint] if endpoint else [])]
    line = subprocess.list2cmdline(retry) if os.name == "nt" else shlex.join(retry)
    api = _client(repo_id, endpoint)
    with _explained(api, repo_id, f"The model is safe on disk. Retry with:\n  {line}"):
        _claim(api, repo_id, public)
        # Left behind, an earlier push's weights could load with this one's labels.
        stale = {*COPIED, *SOURCES}.intersection(api.list_repo_files(repo_id)) - set(files)
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, content) for name, content in files.items()),
            *(CommitOperationDelete(name) for name in sorted(stale)),
        ]
        api.create_commit(repo_id, operations, commit_message="Upload the model with bert-crf")
    return f"{api.endpoint}/{repo_id}"


def check_access(repo_id: str, *, public: bool = False, endpoint: str | None = None) -> None:
    """Fail now if a push would. A missing repository is created, empty."""
    api = _client(repo_id, endpoint)
    with _explained(api, repo_id, "To train without pushing, add hub.repo_id=null."):
        _claim(api, repo_id, public)


def _client(repo_id: str, endpoint: str | None) -> HfApi:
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


def _files(folder: Path, repo_id: str) -> dict[str, Path | bytes]:
    saved = read_tagger_config(folder)
    files: dict[str, Path | bytes] = {n: folder / n for n in COPIED if (folder / n).is_file()}
    if "model.safetensors" in files:  # an export beside it is left from an earlier model
        files = {name: path for name, path in files.items() if name not in EXPORT - MODEL}
    if missing := (EXPORT if "model.onnx" in files else MODEL) - set(files):
        raise UserError(f"{folder} lacks {min(missing)}; copy or make the model again.")
    config = {key: value for key, value in _without_paths(saved).items() if key not in REMOTE_CODE}
    config["started_from"] = saved.get("started_from")  # a Hub id, if anything
    if "model.safetensors" in files:
        config |= REMOTE_CODE
        files |= SOURCES
    files["config.json"] = json.dumps(config, ensure_ascii=False, indent=2).encode()
    files[CARD] = card_for(folder, repo_id).encode()
    return files


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """An encoder's config may say where it, or its vocabulary, once lay."""
    return {
        key: _without_paths(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not (isinstance(value, str) and re.search(r"[/\\]|_(path|file|dir)=", f"{key}={value}"))
    }
