"""The page where a person pastes text. It loads nothing from elsewhere."""

import json

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from bert_crf.pages.serving import serving_page, serving_script, tagged_lines
from bert_crf.server.schemas import ManyTexts
from bert_crf.server.service import Service

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


def page_routes(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    html = serving_page(service.types, service.max_characters)
    script = serving_script()

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return Response(html, headers=HEADERS, media_type="text/html")

    @router.get("/tagging.js")
    async def page_script() -> Response:
        return Response(script, headers=HEADERS, media_type="text/javascript")

    @router.post("/highlight")
    async def highlight(body: ManyTexts) -> Response:
        """Results as HTML, so that the page needs no highlighter of its own."""
        found = await service.tag(body.texts, body.min_score)
        lines = await run_in_threadpool(tagged_lines, body.texts, found)
        answer = {"html": lines, "entities": sum(map(len, found))}
        # ASCII, since half of a character cannot be written as UTF-8.
        return Response(json.dumps(answer), headers=HEADERS, media_type="application/json")

    return router
