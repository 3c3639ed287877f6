"""Real servers on loopback, in a thread of this process."""

from contextlib import ExitStack
from threading import Event, Semaphore, Thread

import httpx
import pytest

from bert_crf import Tagger
from bert_crf.server.app import make_app
from bert_crf.server.guard import KEY_VARIABLE, Access
from bert_crf.server.listening import listen, url_of
from bert_crf.server.running import make_server


class Gate:
    """A model that finds nothing, holds a batch with 等 until opened, and fails on 坏."""

    def __init__(self):
        self.batches, self.entered, self.opened = [], Semaphore(0), Event()

    def __call__(self, texts):
        self.batches.append(texts)
        if any("等" in text for text in texts):
            self.entered.release()
            assert self.opened.wait(60)
        if any("坏" in text for text in texts):
            raise RuntimeError(f"cannot tag {texts}")
        return [[] for _ in texts]


@pytest.fixture(autouse=True)
def no_key_from_outside(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture(scope="session")
def tagger(tiny_model):
    return Tagger.from_pretrained(tiny_model, precision="float32")


@pytest.fixture
def start():
    """Starts a server, and gives a client of it."""

    def start(predict, types=("LOC", "ORG", "PER"), **access):
        listener = listen("127.0.0.1", 0)
        server = make_server(make_app(predict, types, "v1", Access(**access)))
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        client = httpx.Client(base_url=url_of(listener), trust_env=False, timeout=60)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield start
