"""A server on loopback: its throughput beside a file's, or its answers and memory under load.

python -m benchmarks.serve MODEL FILE [--load]
"""

import io
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.clients import CLIENTS, from_clients, serving, tag
from benchmarks.examples import characters_in
from benchmarks.load import check_under_load
from benchmarks.race import seconds
from bert_crf import Tagger
from bert_crf.corpus import OutputFormat, Record, read_examples, write
from bert_crf.server.schemas import MAX_CHARACTERS

ROUNDS = 3
ROUND_SECONDS = 4


def time_server(model: str, texts: Sequence[str]) -> None:
    tagger = Tagger.from_pretrained(model)
    few = texts[: 2 * CLIENTS]
    _tag_as_file(tagger, few)  # to warm up
    rough_speed = characters_in(few) / seconds(_tag_as_file, tagger, few)
    one_round = _repeated_up_to(ROUND_SECONDS * rough_speed, texts)

    with serving(model, "auto") as (address, _), closing(HTTPConnection(address)) as client:
        from_clients(address, tag, few, CLIENTS)  # to warm up
        _compare_with_file(address, tagger, one_round)
        delays = [seconds(tag, client, text) for text in few]
        print(f"one client: {median(delays) * 1000:.1f} ms")
        _time_beside_long_text(address, client, "".join(one_round)[:MAX_CHARACTERS], few)


def _compare_with_file(address: str, tagger: Tagger, texts: Sequence[str]) -> None:
    file_times, served_times = [], []
    for _ in range(ROUNDS):
        file_times.append(seconds(_tag_as_file, tagger, texts))
        served_times.append(seconds(from_clients, address, tag, texts, CLIENTS))
    file = characters_in(texts) / median(file_times)
    served = characters_in(texts) / median(served_times)
    print(f"file: {file:,.0f} characters a second")
    print(f"{CLIENTS} clients: {served:,.0f} characters a second, {served / file:.0%} of file")


def _time_beside_long_text(
    address: str, client: HTTPConnection, long_text: str, sentences: Sequence[str]
) -> None:
    """Prints how long ``client`` waits while another client's long text is being tagged."""
    health_delays, sentence_delays = [], []
    with ThreadPoolExecutor() as pool:
        long_request = pool.submit(from_clients, address, tag, [long_text], 1)
        for sentence in cycle(sentences):
            if long_request.done():
                break
            health_delays.append(seconds(_check_health, client))
            sentence_delays.append(seconds(tag, client, sentence))
            time.sleep(0.05)
        long_request.result()  # raises if it failed
    print(f"beside a long text, slowest health check: {max(health_delays) * 1000:.1f} ms")
    print(f"beside a long text, one client: {median(sentence_delays) * 1000:.1f} ms")


def _tag_as_file(tagger: Tagger, texts: Sequence[str]) -> None:
    records = map(Record, texts, tagger.predict(texts))
    write(records, OutputFormat.JSONL, io.StringIO())


def _repeated_up_to(characters: float, texts: Sequence[str]) -> list[str]:
    """The texts, over and over, until just short of this many characters."""
    repeated, total = [], 0
    for text in cycle(texts):
        total += len(text)
        if total >= characters:
            break
        repeated.append(text)
    return repeated


def _check_health(client: HTTPConnection) -> None:
    client.request("GET", "/health")
    client.getresponse().read()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("file", type=Path, help="a labelled corpus, of which the texts are sent")
    parser.add_argument("--load", action="store_true", help="send mixed good and bad requests")
    options = parser.parse_args()
    texts = [example.text for example in read_examples(options.file)]
    if options.load:
        check_under_load(options.model, texts)
    else:
        time_server(options.model, texts)


if __name__ == "__main__":
    main()
