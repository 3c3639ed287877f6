"""Sends a server many good and bad requests, and checks its answers and its memory."""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from http.client import HTTPConnection
from typing import NamedTuple

from benchmarks.clients import CLIENTS, JSON, from_clients, post, serving, tag
from bert_crf import Entity, Tagger
from bert_crf.server.schemas import MAX_BODY_BYTES, MAX_CHARACTERS

REQUESTS = 10_000
MEMORY_READINGS = 10
BAD_SHARE = 0.3


class BadRequest(NamedTuple):
    status: int  # that it must get
    body: bytes | list[bytes]  # a list is sent in chunks
    headers: dict[str, str] = JSON


BAD_REQUESTS = [
    BadRequest(400, b"[" * MAX_BODY_BYTES),
    BadRequest(400, b'{"text": "\xff"}'),
    BadRequest(403, b'{"text": ""}', JSON | {"Host": "rebound.invalid"}),
    BadRequest(413, b" " * (MAX_BODY_BYTES + 1)),
    BadRequest(413, [b" " * (MAX_BODY_BYTES // 10)] * 11),
    BadRequest(413, b'{"text": "%b"}' % (b"a" * (MAX_CHARACTERS + 1))),
    BadRequest(415, b'{"text": ""}', {"Content-Type": "text/plain"}),
    BadRequest(422, b'{"text": "'),
    BadRequest(422, b'{"text": 7}'),
    BadRequest(422, b'{"txet": ""}'),
]


def check_under_load(model: str, texts: Sequence[str]) -> None:
    """Prints the server's memory as it goes, and exits with 1 if any answer was wrong."""
    broken_text = "\ud800" + texts[0]
    long_text = "".join(texts)[:3000]
    texts = ["", broken_text, long_text, *texts[:500]]
    # In half precision, a borderline entity may depend on rounding, and so on its batch.
    found = Tagger.from_pretrained(model, precision="float32").predict(texts)
    expected = dict(zip(texts, found, strict=True))

    outcomes = Counter()
    with serving(model, "float32") as (address, process):
        for seed in range(MEMORY_READINGS):
            outcomes += load(address, expected, REQUESTS // MEMORY_READINGS, seed)
            print(f"{outcomes.total():6,} requests: {process.memory_info().rss / 1e6:.0f} MB")
    print(", ".join(f"{outcomes[kind]:,} {kind}" for kind in ("answered", "refused", "wrong")))
    sys.exit(1 if outcomes["wrong"] else 0)


def load(address: str, expected: dict[str, list[Entity]], count: int, seed: int) -> Counter[object]:
    """How many of ``count`` mixed requests were answered, refused, or wrong."""

    def send(client: HTTPConnection, request: str | BadRequest) -> str:
        if isinstance(request, BadRequest):
            status, _ = post(client, "/predict", request.body, request.headers)
            return "refused" if status == request.status else "wrong"
        answer = tag(client, request)
        found = [(entity["start"], entity["end"], entity["label"]) for entity in answer["entities"]]
        right = [(entity.start, entity.end, entity.label) for entity in expected[request]]
        return "answered" if answer["text"] == request and found == right else "wrong"

    rng = random.Random(seed)
    texts = list(expected)
    requests = []
    for _ in range(count):
        is_bad = rng.random() < BAD_SHARE
        requests.append(rng.choice(BAD_REQUESTS if is_bad else texts))
    return Counter(from_clients(address, send, requests, CLIENTS))
