"""The HTTP application: the guard, and the routes for programs, Label Studio and the page."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from bert_crf.server.batching import Predict
from bert_crf.server.guard import Access, Guard, refusal
from bert_crf.server.label_studio.routes import label_studio_routes
from bert_crf.server.page import page_routes
from bert_crf.server.predicting import predict_routes
from bert_crf.server.schemas import MAX_BODY_BYTES
from bert_crf.server.service import Service


def make_app(
    predict: Predict,
    types: Sequence[str],
    model_version: str,
    access: Access,
    min_score: float = 0.0,
) -> FastAPI:
    """``predict`` gives whole best paths, and ``min_score`` is a request's default."""
    service = Service(predict, types, min_score)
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
    app.include_router(predict_routes(service, needs_key=bool(access.key)))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however busy it is."""
        return {"status": "ok"}

    app.include_router(label_studio_routes(service, model_version))
    app.include_router(page_routes(service))
    app.openapi()["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return app


async def _refuse_without_quoting(_: Request, error: RequestValidationError) -> Response:
    """Names the first problem. FastAPI's own answer repeats the input, which proxies then log."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    problem = first["msg"].removeprefix("Value error, ")
    return refusal(422, f"{place}: {problem}. See /openapi.json.")
