"""Starts ``bert-crf serve`` on loopback, and sends it requests."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any

import psutil

from bert_crf.server.guard import KEY_VARIABLE

CLIENTS = 32
JSON = {"Content-Type": "application/json"}


@contextmanager
def serving(model: str, precision: str) -> Iterator[tuple[str, psutil.Process]]:
    """Runs a server without an API key, and yields its address and its process."""
    options = ["--model", model, "--port", "0", "--precision", precision]
    command = [sys.executable, "-m", "bert_crf", "serve", *options]
    environment = dict(os.environ)
    environment.pop(KEY_VARIABLE, None)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield _wait_for_address(process), psutil.Process(process.pid)
        finally:
            process.terminate()


def _wait_for_address(server: subprocess.Popen[str]) -> str:
    for line in server.stderr:
        if line.startswith("Serving on"):
            return line.split("//")[1].strip()
        sys.stderr.write(line)
    sys.exit("The server did not start.")


def post(
    client: HTTPConnection, path: str, body: Any, headers: dict[str, str] = JSON
) -> tuple[int, bytes]:
    """The status and the body of the answer."""
    client.request("POST", path, body, headers)
    response = client.getresponse()
    return response.status, response.read()


def tag(client: HTTPConnection, text: str) -> dict[str, Any]:
    """The server's answer for one text."""
    status, answer = post(client, "/predict", json.dumps({"text": text}).encode())
    assert status == 200, answer
    return json.loads(answer)


def from_clients[T](
    address: str, send: Callable[[HTTPConnection, T], object], requests: Sequence[T], count: int
) -> list[object]:
    """What ``send`` returns for each request, in no order, from ``count`` clients at once.

    Each client keeps its connection, and takes the next request as soon as it has its answer.
    """
    remaining = iter(requests)  # shared by the clients

    def run_client() -> list[object]:
        with closing(HTTPConnection(address)) as client:
            return [send(client, request) for request in remaining]

    answers = []
    with ThreadPoolExecutor(count) as pool:
        clients = [pool.submit(run_client) for _ in range(count)]
        for client in clients:
            answers += client.result()
    return answers
