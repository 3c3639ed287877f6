"""Batches of texts for ``predict``: from a live stream, and across processes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from queue import Empty, Queue
from threading import Thread

from bert_crf.core.decoder import CHUNK_CHARACTERS
from bert_crf.corpus.results.table import Result
from bert_crf.corpus.texts import InputText

Batch = list[InputText]

LINES_AHEAD = 1000


def as_they_arrive(texts: Iterable[InputText]) -> Iterator[Batch]:
    """Whatever has come so far: a typed line is answered at once, and a flood in full batches."""
    queue: Queue[InputText | Exception | None] = Queue(LINES_AHEAD)

    def read() -> None:
        try:
            for item in texts:
                queue.put(item)
            queue.put(None)
        except Exception as error:  # raised again by the consumer
            queue.put(error)

    def wait() -> InputText | Exception | None:
        while True:  # on Windows, Ctrl-C cannot end a wait that has no timeout
            with suppress(Empty):
                return queue.get(timeout=0.5)

    Thread(target=read, daemon=True).start()
    batch, size = [], 0
    while isinstance(item := wait(), InputText):
        batch.append(item)
        size += len(item.text)
        if queue.empty() or size >= CHUNK_CHARACTERS or len(batch) == LINES_AHEAD:
            yield batch
            batch, size = [], 0
    yield batch
    if item:
        raise item


def shared_between_processes(
    tag: Callable[[Batch], list[Result]], batches: Iterator[Batch]
) -> Iterator[list[Result]]:
    """The main process reads, each process tags one batch a round, and the order is kept."""
    from bert_crf.machine.processes import join_processes, map_shared, on_main

    count = join_processes().num_processes
    while round_of_batches := on_main(lambda: list(islice(batches, count))):
        yield from map_shared(lambda own: [tag(batch) for batch in own], round_of_batches)
