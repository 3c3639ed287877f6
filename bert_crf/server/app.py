"""The HTTP interface."""

import io
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from bert_crf.corpus import OutputFormat, Record, write

from .batching import Predict
from .guard import Access, Guard, refusal
from .label_studio.routes import label_studio_routes
from .page import page_routes
from .schemas import MAX_BODY_BYTES, ManyTexts, OneText, Refusal, Result
from .service import Service


def make_app(
    predict: Predict,
    types: Sequence[str],
    model_version: str,
    access: Access,
    min_score: float = 0.0,
) -> FastAPI:
    """``predict`` gives whole best paths, and ``min_score`` is a request's default."""
    service = Service(predict, types, min_score)

    async def tag(texts: Sequence[str], min_score: float | None) -> list[bytes]:
        kept = await service.tag(texts, min_score)
        lines = io.StringIO()
        write(map(Record, texts, kept), OutputFormat.JSONL, lines)
        return lines.getvalue().encode(errors="backslashreplace").splitlines()  # lone surrogates

    app = FastAPI(
        title="bert-crf",
        description=service.limit,
        version=version("bert-crf"),
        lifespan=service.running,
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={RequestValidationError: _refuse_without_quoting},
        docs_url=None,  # both load their scripts from other sites
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(Guard, access)
    key: dict[str, Any] = {"security": [{"key": []}]} if access.key else {}
    refusals: dict[int | str, dict[str, Any]] = {
        413: {"model": Refusal, "description": service.limit},
        "4XX": {"model": Refusal, "description": "Malformed or not allowed."},
        503: {"model": Refusal, "description": "The queue is full; try again."},
    }

    @app.post("/predict", response_model=Result, responses=refusals, openapi_extra=key)
    async def predict_one(body: OneText) -> Response:
        """The entities of one text."""
        [line] = await tag([body.text], body.min_score)
        return Response(line, media_type="application/json")

    @app.post("/predict/batch", response_model=list[Result], responses=refusals, openapi_extra=key)
    async def predict_many(body: ManyTexts) -> Response:
        """The entities of each text, in order."""
        lines = await tag(body.texts, body.min_score)
        return Response(b"[%b]" % b", ".join(lines), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however busy it is."""
        return {"status": "ok"}

    app.include_router(label_studio_routes(service, model_version))
    app.include_router(page_routes(service))
    app.openapi()["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return app


async def _refuse_without_quoting(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which clients and proxies then log."""
    first = error.errors()[0]
    place, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return refusal(422, f"{place}: {problem}. See /openapi.json.")
