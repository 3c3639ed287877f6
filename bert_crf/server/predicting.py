"""The routes that programs call. Each result is a line of ``bert-crf predict``."""

import io
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Response

from bert_crf.corpus import OutputFormat, Record, write
from bert_crf.server.schemas import ManyTexts, OneText, Refusal, Result
from bert_crf.server.service import Service


def predict_routes(service: Service, *, needs_key: bool) -> APIRouter:
    """``needs_key`` only tells the schema. ``Guard`` checks the key."""
    refusals: dict[int | str, dict[str, Any]] = {
        413: {"model": Refusal, "description": service.limit},
        "4XX": {"model": Refusal, "description": "Malformed or not allowed."},
        503: {"model": Refusal, "description": "The queue is full; try again."},
    }
    security: dict[str, Any] = {"security": [{"key": []}]} if needs_key else {}
    router = APIRouter(responses=refusals)

    @router.post("/predict", response_model=Result, openapi_extra=security)
    async def predict_one(body: OneText) -> Response:
        """The entities of one text."""
        [line] = await _json_lines(service, [body.text], body.min_score)
        return Response(line, media_type="application/json")

    @router.post("/predict/batch", response_model=list[Result], openapi_extra=security)
    async def predict_many(body: ManyTexts) -> Response:
        """The entities of each text, in order."""
        lines = await _json_lines(service, body.texts, body.min_score)
        return Response(b"[" + b", ".join(lines) + b"]", media_type="application/json")

    return router


async def _json_lines(
    service: Service, texts: Sequence[str], min_score: float | None
) -> list[bytes]:
    """Each text's result as JSON. Half of a character, which UTF-8 cannot hold, is escaped."""
    found = await service.tag(texts, min_score)
    records = [Record(text, entities) for text, entities in zip(texts, found, strict=True)]
    lines = io.StringIO()
    write(records, OutputFormat.JSONL, lines)
    return lines.getvalue().encode(errors="backslashreplace").splitlines()
