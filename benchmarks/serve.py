"""A server on loopback: its throughput beside a file's, or its answers and memory under load.

python -m benchmarks.serve MODEL FILE [--load]
"""

import argparse
import io
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import accumulate, cycle, takewhile
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import psutil

from benchmarks.race import seconds
from bert_crf import Entity, Tagger
from bert_crf.corpus import OutputFormat, Record, read_examples, write
from bert_crf.server.guard import KEY_VARIABLE
from bert_crf.server.schemas import MAX_BODY_BYTES, MAX_CHARACTERS

T = TypeVar("T")

CLIENTS, ROUNDS, ROUND_SECONDS = 32, 3, 4
LOAD_REQUESTS, READINGS, BAD_SHARE = 10_000, 10, 0.3
JSON = {"Content-Type": "application/json"}
# The status that each must get, its body and its headers. A list is sent in chunks.
BAD: list[tuple[int, bytes | list[bytes], dict[str, str]]] = [
    (400, b"[" * 50_000, JSON),
    (400, b'{"text": "\xff"}', JSON),
    (403, b'{"text": ""}', JSON | {"Host": "rebound.invalid"}),
    (413, b" " * (MAX_BODY_BYTES + 1), JSON),
    (413, [b" " * (MAX_BODY_BYTES // 10)] * 11, JSON),
    (413, b'{"text": "%b"}' % (b"a" * (MAX_CHARACTERS + 1)), JSON),
    (415, b'{"text": ""}', {"Content-Type": "text/plain"}),
    (422, b'{"text": "', JSON),
    (422, b'{"text": 7}', JSON),
    (422, b'{"txet": ""}', JSON),
]


@contextmanager
def serving(model: str, precision: str) -> Iterator[tuple[str, psutil.Process]]:
    """The address and the process of ``bert-crf serve``."""
    command = [sys.executable, "-m", "bert_crf", "serve", "--model", model, "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    with subprocess.Popen(
        [*command, "--precision", precision], stderr=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            assert process.stderr
            for line in process.stderr:
                if line.startswith("Serving on"):
                    yield line.split("//")[1].strip(), psutil.Process(process.pid)
                    return
                sys.stderr.write(line)
            sys.exit("The server did not start.")
        finally:
            process.terminate()


def post(client: HTTPConnection, body: Any, headers: dict[str, str] = JSON) -> tuple[int, bytes]:
    client.request("POST", "/predict", body, headers)
    response = client.getresponse()
    return response.status, response.read()


def tag(client: HTTPConnection, text: str) -> dict[str, Any]:
    status, answer = post(client, json.dumps({"text": text}).encode())
    assert status == 200, answer
    return json.loads(answer)


def from_clients(
    address: str, ask: Callable[[HTTPConnection, T], object], items: Iterable[T], count: int
) -> list[object]:
    """Each client keeps its connection, and asks again as soon as it has its answer."""
    remaining = iter(list(items))

    def run(_: int) -> list[object]:
        with closing(HTTPConnection(address)) as client:
            return [ask(client, item) for item in remaining]

    with ThreadPoolExecutor(count) as pool:
        return [answer for answers in pool.map(run, range(count)) for answer in answers]


def health(client: HTTPConnection) -> None:
    client.request("GET", "/health")
    client.getresponse().read()


def throughput(model: str, texts: Sequence[str]) -> None:
    tagger = Tagger.from_pretrained(model)

    def as_file(sample: Sequence[str]) -> None:
        write(map(Record, sample, tagger.predict(sample)), OutputFormat.JSONL, io.StringIO())

    first = texts[: 2 * CLIENTS]
    as_file(first)
    budget = ROUND_SECONDS * len("".join(first)) / seconds(as_file, first)
    totals = takewhile(lambda total: total < budget, accumulate(map(len, cycle(texts))))
    sample = [text for _, text in zip(totals, cycle(texts))]
    with serving(model, "auto") as (address, _), closing(HTTPConnection(address)) as client:
        from_clients(address, tag, first, CLIENTS)
        rounds = [
            (seconds(as_file, sample), seconds(from_clients, address, tag, sample, CLIENTS))
            for _ in range(ROUNDS)
        ]
        file, served = (len("".join(sample)) / median(own) for own in zip(*rounds, strict=True))
        print(f"file: {file:,.0f} characters a second")
        print(f"{CLIENTS} clients: {served:,.0f} characters a second, {served / file:.0%} of file")
        print(f"one client: {median(seconds(tag, client, t) for t in first) * 1000:.1f} ms")
        with ThreadPoolExecutor() as pool:
            long = pool.submit(from_clients, address, tag, ["".join(sample)[:MAX_CHARACTERS]], 1)
            checks, sentences = [], []
            for text in takewhile(lambda _: not long.done(), cycle(first)):
                checks.append(seconds(health, client))
                sentences.append(seconds(tag, client, text))
                time.sleep(0.05)
            long.result()
        print(f"beside a long text, slowest health check: {max(checks) * 1000:.1f} ms")
        print(f"beside a long text, one client: {median(sentences) * 1000:.1f} ms")


def load(address: str, expected: dict[str, list[Entity]], count: int, seed: int) -> Counter[object]:
    """How many of ``count`` mixed requests were answered, refused, or wrong."""

    def ask(client: HTTPConnection, request: Any) -> str:
        if not isinstance(request, str):
            return "refused" if post(client, *request[1:])[0] == request[0] else "wrong"
        answer = tag(client, request)
        found = [(e["start"], e["end"], e["label"]) for e in answer["entities"]]
        right = [(e.start, e.end, e.label) for e in expected[request]]
        return "answered" if (answer["text"], found) == (request, right) else "wrong"

    rng, texts = random.Random(seed), list(expected)
    requests = [
        rng.choice(BAD) if rng.random() < BAD_SHARE else rng.choice(texts) for _ in range(count)
    ]
    return Counter(from_clients(address, ask, requests, CLIENTS))


def under_load(model: str, texts: Sequence[str]) -> None:
    # In half precision, a borderline entity may depend on rounding, and so on its batch.
    texts = ["", "\ud800" + texts[0], "".join(texts)[:3000], *texts[:500]]
    found = Tagger.from_pretrained(model, precision="float32").predict(texts)
    expected, outcomes = dict(zip(texts, found, strict=True)), Counter[object]()
    with serving(model, "float32") as (address, process):
        for seed in range(READINGS):
            outcomes += load(address, expected, LOAD_REQUESTS // READINGS, seed)
            print(f"{outcomes.total():6,} requests: {process.memory_info().rss / 1e6:.0f} MB")
    print(*(f"{outcomes[kind]:,} {kind}" for kind in ("answered", "refused", "wrong")), sep=", ")
    sys.exit(outcomes["wrong"] > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file", type=Path, help="a labelled corpus, of which the texts are sent")
    parser.add_argument("--load", action="store_true", help="send mixed good and bad requests")
    options = parser.parse_args()
    measure = under_load if options.load else throughput
    measure(options.model, [example.text for example in read_examples(options.file)])
