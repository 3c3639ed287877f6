"""Pushing: what goes, where, and who may see it."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bert_crf import Tagger, UserError
from bert_crf.cli.app import app
from bert_crf.hub.files import EXPORT, SOURCES
from bert_crf.hub.pushing import push
from bert_crf.onnx.export import export
from tests.hub_stand_in import READER, Repo

pytest_plugins = ["tests.hub_stand_in"]


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "my model")


def test_only_model_files_go_and_privately(hub, folder, tmp_path_factory):
    for name in ("train.txt", "optimizer.pt", "notes.json", ".training/checkpoint.safetensors"):
        (folder / name).write_text("secret")
    config = json.loads((folder / "config.json").read_bytes())
    config["backbone"] |= {
        "vocab_file": "secret.txt",
        "origin": r"C:\secret",
        "x": {"y": "/secret"},
    }
    (folder / "config.json").write_text(json.dumps(config))

    assert push(folder, "me/ner", endpoint=hub.url) == f"{hub.url}/me/ner"

    repo = hub.repos["me/ner"]
    model = {"README.md", "config.json", "metrics.json", "model.safetensors", "tokenizer.json"}
    assert repo.private
    assert set(repo.files) == model | set(SOURCES)
    for content in repo.files.values():
        assert b"secret" not in content
        assert tmp_path_factory.getbasetemp().name.encode() not in content
    assert all(repo.files[name] == path.read_bytes() for name, path in SOURCES.items())
    assert json.loads((folder / "config.json").read_bytes()) == config


def test_a_renamed_type_is_not_taken_for_a_path(hub, folder):
    renamed = {"公司/机构": "ORG", "home_dir": "LOC", "NAME": "PER"}
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"renamed": renamed}))
    push(folder, "me/ner", endpoint=hub.url)
    assert json.loads(hub.repos["me/ner"].files["config.json"])["renamed"] == renamed


def test_the_command_publishes_when_asked_and_needs_no_torch(hub, folder):
    command = ["push", str(folder), "me/ner", "--public", "--endpoint", f"{hub.url}/"]
    program = "import sys; sys.modules['torch'] = None; from bert_crf.cli.app import main; main()"
    done = subprocess.run([sys.executable, "-c", program, *command], capture_output=True, text=True)
    assert done.stdout == f"{hub.url}/me/ner\n", done.stderr
    assert not hub.repos["me/ner"].private


@pytest.mark.parametrize(("public", "message"), [(False, "it is public"), (True, "it is private")])
def test_other_visibility_than_asked_is_refused(hub, folder, public, message):
    hub.repos["me/ner"] = Repo(private=public)
    with pytest.raises(UserError, match=message):
        push(folder, "me/ner", public=public, endpoint=hub.url)
    assert not hub.repos["me/ner"].files
    assert not hub.blobs


def test_an_export_replaces_an_earlier_model_whole(hub, folder, tmp_path):
    hub.repos["me/ner"] = repo = Repo(private=True)
    repo.commit({"LICENSE": b"mine"})
    push(folder, "me/ner", endpoint=hub.url)
    (folder / "config.json").write_bytes(repo.files["config.json"])
    export(folder, tmp_path / "export")

    push(tmp_path / "export", "me/ner", endpoint=hub.url)

    assert set(repo.files) == {*EXPORT, "LICENSE", "README.md", "config.json", "metrics.json"}
    assert "auto_map" not in json.loads(repo.files["config.json"])
    assert b"trust_remote_code" not in repo.files["README.md"]
    assert len(repo.commits) == 4
    assert [e.text for e in Tagger.from_pretrained("me/ner").predict("小周在杭州")] == [
        "小周",
        "杭州",
    ]


def test_a_failed_upload_prints_a_command_that_works(hub, folder):
    hub.refuses_commits = True
    with pytest.raises(UserError, match="HTTP 507, StorageFull") as failure:
        push(folder, "me/ner", public=True, endpoint=hub.url)
    assert not hub.repos["me/ner"].files

    hub.refuses_commits = False
    program, *arguments = shlex.split(str(failure.value).splitlines()[-1])
    assert program == "bert-crf"
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert "model.safetensors" in hub.repos["me/ner"].files


@pytest.mark.parametrize("exists", [False, True])
def test_a_token_that_cannot_write_is_refused(hub, folder, monkeypatch, exists):
    monkeypatch.setenv("HF_TOKEN", READER)
    hub.repos |= {"me/ner": Repo(private=True)} if exists else {}
    with pytest.raises(UserError, match="token that may write"):
        push(folder, "me/ner", endpoint=hub.url)


def test_mistakes_are_refused_before_any_request(hub, folder, tiny_encoder, monkeypatch):
    def refusal(model=folder, repo_id="me/ner", endpoint=hub.url):
        with pytest.raises(UserError) as failure:
            push(model, repo_id, endpoint=endpoint)
        return str(failure.value)

    assert "HF_ENDPOINT is set" in refusal(endpoint=None)
    assert "starts with https://" in refusal(endpoint=hub.url.removeprefix("http://"))
    assert "not a Hub id" in refusal(repo_id="ner")
    assert "no such model folder" in refusal(model=folder / "missing")
    assert "Train first" in refusal(model=tiny_encoder)
    monkeypatch.delenv("HF_TOKEN")
    assert "not logged in" in refusal()
    (folder / "model.safetensors").unlink()
    assert "lacks model.safetensors" in refusal()
    assert not hub.requests
