"""A Hub that accepts a connection and never answers."""

import socket

import datasets
import pytest
from huggingface_hub import constants

from bert_crf import Tagger, UserError
from bert_crf.core.chains import Chains
from bert_crf.corpus import read_examples
from bert_crf.store import snapshots
from bert_crf.training.config.keys import TaggerModel
from bert_crf.training.tasks.start import starting_model

pytest_plugins = ["tests.hub_stand_in"]


@pytest.fixture
def cached(hub, tiny_model):
    Tagger.from_pretrained(tiny_model).push_to_hub("me/ner", endpoint=hub.url)
    return Tagger.from_pretrained("me/ner")


@pytest.fixture
def silent(cached, monkeypatch):
    monkeypatch.setattr(snapshots, "SECONDS_IF_CACHED", 0.3)
    monkeypatch.setattr(snapshots, "SECONDS_IF_NOT", 0.3)
    monkeypatch.setattr(snapshots, "_silent_endpoints", set())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield listener


def test_a_cached_model_waits_once(cached, silent):
    assert Tagger.from_pretrained("me/ner").predict("去杭州") == cached.predict("去杭州")
    starting_model(TaggerModel(encoder="me/ner"), Chains([["PER"]]))
    silent.setblocking(False)
    silent.accept()[0].close()
    with pytest.raises(BlockingIOError):  # there was no second request
        silent.accept()


def test_a_model_that_is_not_cached_is_refused(silent):
    with pytest.raises(UserError, match=r"Timeout.*HF_ENDPOINT"):
        Tagger.from_pretrained("me/other")


def test_a_hub_that_answers_is_asked_once_and_its_updates_arrive(hub, cached):
    hub.requests.clear()
    Tagger.from_pretrained("me/ner")
    assert hub.requests == ["GET /api/models/me/ner"]
    repo = hub.repos["me/ner"]
    repo.commit(repo.files)
    assert Tagger.from_pretrained("me/ner").folder.name == repo.head != cached.folder.name


def test_a_dataset_is_not_waited_for_either(silent, monkeypatch):
    monkeypatch.setattr(snapshots, "SECONDS_FOR_DATASET", 0.3)
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", constants.ENDPOINT)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    with pytest.raises(UserError, match=r"docs/offline\.md"):
        list(read_examples("me/corpus"))
    assert not datasets.config.HF_HUB_OFFLINE
    silent.setblocking(False)
    silent.accept()[0].close()
    with pytest.raises(BlockingIOError):
        silent.accept()
