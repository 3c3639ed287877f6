"""The HTTP interface."""

import asyncio
import io
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError

from bert_crf.corpus import OutputFormat, Record, write

from .batching import Batcher, Predict, QueueFullError, TaggingError, size_of
from .guard import Access, Guard, refusal
from .page import page_routes
from .schemas import MAX_BODY_BYTES, MAX_CHARACTERS, ManyTexts, OneText, Refusal, Result

# A text is decoded whole, so large requests get a queue and a thread of their own, and neither
# hold up nor crowd out small ones. All in characters.
LARGE_REQUEST = 2_000
SMALL_QUEUE, LARGE_QUEUE = 100_000, 400_000

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Malformed, too large or not allowed."},
    503: {"model": Refusal, "description": "The queue is full; try again."},
}


def make_app(predict: Predict, access: Access) -> FastAPI:
    small, large = Batcher(predict, SMALL_QUEUE), Batcher(predict, LARGE_QUEUE)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        workers = asyncio.gather(small.run(), large.run(), return_exceptions=True)
        yield
        workers.cancel()

    async def tag(texts: Sequence[str], min_score: float) -> list[bytes]:
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise HTTPException(413, f"Send at most {MAX_CHARACTERS:,} characters at a time.")
        try:
            found = await (large if size_of(texts) > LARGE_REQUEST else small).tag(texts)
        except QueueFullError:
            raise HTTPException(
                503, "The queue is full. Try again.", {"Retry-After": "1"}
            ) from None
        except TaggingError:
            raise HTTPException(500, "Tagging failed. See the server's log.") from None
        kept = ([entity for entity in own if entity.score >= min_score] for own in found)
        lines = io.StringIO()
        write(map(Record, texts, kept), OutputFormat.JSONL, lines)
        return lines.getvalue().encode(errors="backslashreplace").splitlines()  # lone surrogates

    app = FastAPI(
        title="bert-crf",
        version=version("bert-crf"),
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={RequestValidationError: _refuse_without_quoting},
        docs_url=None,  # both load their scripts from other sites
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(Guard, access)
    key: dict[str, Any] = {"security": [{"key": []}]} if access.key else {}

    @app.post("/predict", response_model=Result, responses=REFUSALS, openapi_extra=key)
    async def predict_one(body: OneText) -> Response:
        """The entities of one text."""
        [line] = await tag([body.text], body.min_score)
        return Response(line, media_type="application/json")

    @app.post("/predict/batch", response_model=list[Result], responses=REFUSALS, openapi_extra=key)
    async def predict_many(body: ManyTexts) -> Response:
        """The entities of each text, in order."""
        lines = await tag(body.texts, body.min_score)
        return Response(b"[%b]" % b", ".join(lines), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however busy it is."""
        return {"status": "ok"}

    app.router.routes += page_routes()
    app.openapi()["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return app


async def _refuse_without_quoting(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which clients and proxies then log."""
    first = error.errors()[0]
    place, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return refusal(422, f"{place}: {problem}. See /openapi.json.")
