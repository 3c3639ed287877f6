"""What every route shares: the limit on a request's text, and the queues to the model."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI, HTTPException

from bert_crf.core.spans import at_least
from bert_crf.core.tags import TagSet
from bert_crf.server.batching import Batcher, Found, Predict, QueueFullError, TaggingError, size_of
from bert_crf.server.schemas import MAX_CHARACTERS

# Decoding takes memory for each tag at each character. This many stay under 500 MB.
MAX_CHARACTER_TAGS = 25_000_000
# A text is decoded whole, so large requests get a queue and a thread of their own, and neither
# hold up nor crowd out small ones. All in characters.
LARGE_REQUEST = 2_000
SMALL_QUEUE, LARGE_QUEUE = 100_000, 400_000


class Service:
    """Tags requests with a model that knows ``types``, or refuses them with an HTTP status."""

    def __init__(self, predict: Predict, types: Sequence[str], min_score: float = 0.0) -> None:
        self.types = types
        self.min_score = min_score
        self.max_characters = min(MAX_CHARACTERS, MAX_CHARACTER_TAGS // len(TagSet(types)))
        self._small = Batcher(predict, SMALL_QUEUE)
        self._large = Batcher(predict, LARGE_QUEUE)

    @property
    def limit(self) -> str:
        """The limit on a request, as a sentence."""
        advice = f"Send at most {self.max_characters:,} characters at a time"
        if self.max_characters < MAX_CHARACTERS:
            return f"{advice}, as this model has {len(self.types)} types."
        return f"{advice}."

    @asynccontextmanager
    async def running(self, _: FastAPI) -> AsyncIterator[None]:
        """The application's lifespan, during which both queues are worked through."""
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(queue.run()) for queue in (self._small, self._large)]
            yield
            for worker in workers:
                worker.cancel()

    async def tag(self, texts: Sequence[str], min_score: float | None = None) -> Found:
        """The entities that reach ``min_score``, which is by default the server's."""
        if sum(map(len, texts)) > self.max_characters:
            raise HTTPException(413, self.limit)
        queue = self._large if size_of(texts) > LARGE_REQUEST else self._small
        try:
            found = await queue.tag(texts)
        except QueueFullError:
            headers = {"Retry-After": "1"}
            raise HTTPException(503, "The queue is full. Try again.", headers) from None
        except TaggingError:
            raise HTTPException(500, "Tagging failed. See the server's log.") from None
        if min_score is None:
            min_score = self.min_score
        return at_least(min_score, found)
