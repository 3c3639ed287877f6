"""Concurrent requests tagged together, away from the event loop."""

import asyncio
import logging
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity

logger = logging.getLogger(__name__)

Found = Sequence[list[Entity]]
Predict = Callable[[Sequence[str]], Found]

BATCH_CHARACTERS = 4_000
# Clients that were just answered usually ask again. Starting without them would leave two small
# batches taking turns, so they get a share of the last batch's time to come back.
WAIT_SHARE = 0.25
LONGEST_WAIT = 0.05  # in seconds


class QueueFullError(Exception):
    """The request was not accepted."""


class TaggingError(Exception):
    """The model failed on this request's own texts."""


@dataclass(frozen=True, slots=True)
class _Job:
    """One request in the queue."""

    texts: Sequence[str]
    size: int
    answer: asyncio.Future[Found | None]  # None if the model failed


def size_of(texts: Sequence[str]) -> int:
    """Characters, and each text's two special tokens, so that empty texts are not free."""
    return sum(map(len, texts)) + 2 * len(texts)


class Batcher:
    """A queue of at most ``capacity`` characters, tagged one batch at a time by ``run``."""

    def __init__(self, predict: Predict, capacity: int) -> None:
        self._predict = predict
        self._room = capacity
        self._waiting: deque[_Job] = deque()
        self._arrival = asyncio.Event()

    async def tag(self, texts: Sequence[str]) -> Found:
        """Queues one request, and waits for its entities."""
        job = _Job(texts, size_of(texts), asyncio.get_running_loop().create_future())
        if job.size > self._room:
            raise QueueFullError
        self._room -= job.size
        self._waiting.append(job)
        self._arrival.set()
        found = await job.answer
        if found is None:
            raise TaggingError
        return found

    async def run(self) -> None:
        """Tags whatever is queued, until it is cancelled."""
        while True:
            await self._until_waiting(1)
            # A new thread sets up its kernels again, so it stays while there is work. An idle one
            # would keep its OpenMP team, and two teams make each other's work slow.
            with ThreadPoolExecutor(1) as thread:
                while self._waiting:
                    await self._tag_batch(thread)

    async def _tag_batch(self, thread: ThreadPoolExecutor) -> None:
        batch = self._take()
        started = time.monotonic()
        answers = await asyncio.wrap_future(thread.submit(self._answers, batch))
        for job, found in zip(batch, answers, strict=True):
            self._room += job.size
            if not job.answer.cancelled():
                job.answer.set_result(found)
        await self._let_clients_return(len(batch), time.monotonic() - started)

    async def _let_clients_return(self, count: int, batch_seconds: float) -> None:
        """Waits briefly for ``count`` more requests, unless a full batch is already waiting."""
        if sum(job.size for job in self._waiting) >= BATCH_CHARACTERS:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(min(WAIT_SHARE * batch_seconds, LONGEST_WAIT)):
                await self._until_waiting(len(self._waiting) + count)

    async def _until_waiting(self, count: int) -> None:
        while len(self._waiting) < count:
            self._arrival.clear()
            await self._arrival.wait()

    def _take(self) -> list[_Job]:
        """The first request, with as many more as fit in a batch. A large one goes alone."""
        batch = [self._waiting.popleft()]
        size = batch[0].size
        while self._waiting and size + self._waiting[0].size <= BATCH_CHARACTERS:
            batch.append(self._waiting.popleft())
            size += batch[-1].size
        return batch

    def _answers(self, batch: list[_Job]) -> list[Found | None]:
        """Each request's entities, or None for a request on which the model fails."""
        try:
            return [*self._predict_together(batch)]
        except Exception as error:
            if len(batch) == 1:
                _log_without_text(error)
                return [None]
        # One at a time, so that only the request at fault fails.
        answers = []
        for job in batch:
            answers += self._answers([job])
        return answers

    def _predict_together(self, batch: list[_Job]) -> Iterator[Found]:
        """Tags all the requests' texts in one call, and gives each request its part."""
        texts: list[str] = []
        for job in batch:
            texts += job.texts
        found = self._predict(texts)
        first = 0
        for job in batch:
            stop = first + len(job.texts)
            yield found[first:stop]
            first = stop


def _log_without_text(error: Exception) -> None:
    """Logs a failure. Of another library's, only the type and place: it may quote the input."""
    if isinstance(error, UserError):
        logger.error("A request failed: %s", error)
    else:
        frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
        logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
