"""Stopping the server, and clients that would keep it from stopping."""

import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from bert_crf.server import running

# The command, with a model that works on a text until it is told to finish.
SLOW_SERVER = """
import sys, types, uvicorn
from bert_crf import Entity
from bert_crf.cli import app, serve
from bert_crf.server import running

def predict(texts, min_score):
    print("torch" in sys.modules, flush=True)
    sys.stdin.readline()
    return [[Entity(0, 1, "X" * 20_000_000, "L", 1)] if text == "LARGE" else [] for text in texts]

async def shutdown(self, sockets, original=uvicorn.Server.shutdown):
    print("stopping", flush=True)
    await original(self, sockets)

uvicorn.Server.shutdown = shutdown
running.LAST_DOWNLOAD_SECONDS = 0.1
tagger = types.SimpleNamespace(predict=predict, types=["X"], folder=None, min_score=0)
serve.open_tagger = lambda *_, **__: tagger
serve._model_version = lambda *_: "v1"
app.main("serve", "--model", "none", "--port", "0")
"""
LARGE_REQUEST = (
    b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b'Content-Length: 17\r\n\r\n{"text": "LARGE"}'
)


@pytest.fixture
def server():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", SLOW_SERVER], text=True, **pipes) as server:
        try:
            server.url = httpx.URL(server.stderr.readline().removeprefix("Serving on ").strip())
            assert server.url.host == "127.0.0.1"
            yield server
        finally:
            server.kill()


def connect(url):
    return socket.create_connection((url.host, url.port), 20)


def stop_while_at_work(server, stop):
    """The future answer to a request that the model was working on when the signal came."""
    request = {"json": {"text": "SECRET"}, "timeout": 60, "trust_env": False}
    answer = ThreadPoolExecutor().submit(httpx.post, server.url.join("/predict?SECRET"), **request)
    assert server.stdout.readline() == "False\n"  # at work, and without torch
    server.send_signal(stop)
    assert server.stdout.readline() == "stopping\n"
    return answer


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_accepted_work_and_nothing_is_logged(server, stop):
    answer = stop_while_at_work(server, stop)
    with pytest.raises(subprocess.TimeoutExpired):
        server.wait(0.3)
    assert server.communicate("\n", timeout=60) == ("", "")
    assert answer.result().json() == {"text": "SECRET", "entities": []}
    assert server.returncode == -stop


def test_a_second_ctrl_c_does_not_wait_for_the_model(server):
    stop_while_at_work(server, signal.SIGINT)
    server.send_signal(signal.SIGINT)
    assert server.wait(20) == -signal.SIGINT
    assert server.stderr.read() == ""


def test_clients_that_stop_reading_do_not_keep_the_server_alive(server):
    with connect(server.url) as answered, connect(server.url) as waiting:
        answered.sendall(LARGE_REQUEST)
        print(file=server.stdin, flush=True)
        assert answered.recv(12) == b"HTTP/1.1 200"
        waiting.sendall(LARGE_REQUEST)
        assert [server.stdout.readline(), server.stdout.readline()] == ["False\n"] * 2
        server.terminate()
        assert server.stdout.readline() == "stopping\n"
        assert server.communicate("\n", timeout=20) == ("", "")


def test_connections_beyond_the_limit_of_windows_are_closed(start, gate, monkeypatch):
    monkeypatch.setattr(running, "MAX_CONNECTIONS", 2)
    client = start(gate)
    assert client.get("/health").status_code == 200
    with ExitStack() as stack:
        _, extra = [stack.enter_context(connect(client.base_url)) for _ in range(2)]
        assert extra.recv(1) == b""
        assert client.get("/health").status_code == 200


def test_a_server_with_a_real_model_stops_without_a_warning(tiny_model):
    command = [sys.executable, "-m", "bert_crf", "serve", "--model", tiny_model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        first_line = process.stderr.readline()
        process.terminate()
        assert first_line.startswith("Serving on")
        assert process.stderr.read() == ""
