"""Chunks from standard input, where the next line may be long in coming."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread

from bert_crf.core.decoder import CHUNK_CHARACTERS
from bert_crf.corpus.texts import InputText

LINES_AHEAD = 1000

# What the reading thread sends: each text, and last None or the error that stopped it.
Message = InputText | Exception | None


def as_they_arrive(texts: Iterable[InputText]) -> Iterator[list[InputText]]:
    """Whatever has come so far: a typed line is given at once, and a flood in full chunks."""
    queue: Queue[Message] = Queue(LINES_AHEAD)
    Thread(target=_read_into, args=(queue, texts), daemon=True).start()

    chunk, characters = [], 0
    message = _wait_for(queue)
    while isinstance(message, InputText):
        chunk.append(message)
        characters += len(message.text)
        is_full = characters >= CHUNK_CHARACTERS or len(chunk) == LINES_AHEAD
        if is_full or queue.empty():
            yield chunk
            chunk, characters = [], 0
        message = _wait_for(queue)
    yield chunk
    if message is not None:
        raise message


def _read_into(queue: Queue[Message], texts: Iterable[InputText]) -> None:
    try:
        for text in texts:
            queue.put(text)
        queue.put(None)
    except Exception as error:
        queue.put(error)


def _wait_for(queue: Queue[Message]) -> Message:
    while True:  # on Windows, Ctrl-C cannot end a wait that has no timeout
        with suppress(Empty):
            return queue.get(timeout=0.5)
