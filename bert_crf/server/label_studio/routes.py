"""The routes that Label Studio calls. The tokens and passwords that it sends are never read."""

import json
import logging
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from bert_crf.core.errors import UserError
from bert_crf.core.spans import Entity
from bert_crf.server.batching import Found
from bert_crf.server.label_studio.project import TextField, read_project
from bert_crf.server.schemas import MAX_TEXTS
from bert_crf.server.service import Service

logger = logging.getLogger(__name__)

MAX_XML_CHARACTERS = 100_000
# Given one empty answer for several tasks, Label Studio sends them again one at a time.
ONE_AT_A_TIME = b'{"results": [[]]}'


class Setup(BaseModel):
    xml: str = Field(alias="schema", max_length=MAX_XML_CHARACTERS)


class Task(BaseModel):
    data: dict[str, Any]


class Tasks(BaseModel):
    xml: str = Field(alias="label_config", max_length=MAX_XML_CHARACTERS)
    tasks: list[Task] = Field(max_length=MAX_TEXTS, fail_fast=True)


def label_studio_routes(service: Service, model_version: str) -> APIRouter:
    router = APIRouter(prefix="/label-studio", include_in_schema=False)

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @router.post("/setup")
    async def setup(body: Setup) -> dict[str, str]:
        _fields(body.xml, service)
        return {"model_version": model_version}

    @router.post("/predict")
    async def predict(body: Tasks) -> Response:
        fields = _fields(body.xml, service)
        texts = _texts(body.tasks, fields, service)
        if texts is None:
            return Response(ONE_AT_A_TIME, media_type="application/json")

        found = await service.tag(texts, min_score=0)
        predictions = []
        for first in range(0, len(texts), len(fields)):
            of_task = found[first : first + len(fields)]
            prediction = _prediction(of_task, fields, service.min_score)
            predictions.append({**prediction, "model_version": model_version})
        return Response(json.dumps({"results": predictions}), media_type="application/json")

    return router


def _fields(xml: str, service: Service) -> list[TextField]:
    try:
        return read_project(xml, tuple(service.types))
    except UserError as error:
        raise _refusal(422, str(error)) from None


def _texts(tasks: list[Task], fields: list[TextField], service: Service) -> list[str] | None:
    """Each field of each task, or None if several tasks cannot be tagged together."""
    if len(tasks) * len(fields) > MAX_TEXTS:
        return None
    texts: list[Any] = []
    for task in tasks:
        texts += [task.data.get(field.key) for field in fields]

    if not all(isinstance(text, str) for text in texts):
        status, detail = 422, "A task has no string in the field that the project's <Text> names."
    elif sum(map(len, texts)) > service.max_characters:
        status, detail = 413, service.limit
    else:
        return texts
    if len(tasks) > 1:
        return None
    raise _refusal(status, detail)


def _prediction(found: Found, fields: list[TextField], min_score: float) -> dict[str, Any]:
    """One task's likely regions and its score, given the entities in each of its fields."""
    regions = []
    for entities, field in zip(found, fields, strict=True):
        regions += _regions(entities, field)
    # An entity too unlikely to show still makes its task a doubtful one.
    score = min((region["score"] for region in regions), default=1.0)
    likely = [region for region in regions if region["score"] >= min_score]
    return {"result": likely, "score": score}


def _regions(entities: list[Entity], field: TextField) -> list[dict[str, Any]]:
    """The entities for which the field has a label. Label Studio counts code points, as we do."""
    regions = []
    for entity in entities:
        label = field.labels.get(entity.label)
        if label is None:
            continue
        span = {"start": entity.start, "end": entity.end, "text": entity.text}
        regions.append(
            {
                "from_name": label.control,
                "to_name": field.name,
                "type": "labels",
                "value": {**span, "labels": [label.value]},
                "score": entity.score,
            }
        )
    return regions


def _refusal(status: int, detail: str) -> HTTPException:
    """The error to raise. Its cause is logged too, since Label Studio shows only the status."""
    logger.warning("Refused a request from Label Studio. %s", detail)
    return HTTPException(status, detail)
