import io
import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.load import load
from bert_crf import Entity
from bert_crf.corpus import Record, write
from bert_crf.server import app, service
from bert_crf.server.schemas import MAX_BODY_BYTES, MAX_CHARACTERS, MAX_TEXTS, Result
from tests import toy

JSON = {"Content-Type": "application/json"}


def test_an_answer_is_a_line_of_predict(start, tagger):
    text, line = "😀小周在杭州", io.StringIO()
    write([Record(text, tagger.predict(text))], "jsonl", line)
    response = start(tagger.predict).post("/predict", json={"text": text})
    assert response.text + "\n" == line.getvalue()
    assert Result.model_validate_json(response.text, extra="forbid").entities[-1].text == "杭州"


@pytest.mark.parametrize("texts", [[], ["", " ", "a\nb\r\u2028\x00", "\ud800去北京"]])
def test_a_batch_keeps_its_order_and_its_odd_characters(start, tagger, texts):
    body = json.dumps({"texts": texts})
    results = start(tagger.predict).post("/predict/batch", content=body, headers=JSON).json()
    assert [result["text"] for result in results] == texts
    starts = [[entity["start"] for entity in result["entities"]] for result in results]
    assert starts == [[entity.start for entity in found] for found in tagger.predict(texts)]


def test_min_score_is_each_request_s_own(start):
    found = [Entity(0, 1, "LOC", "沪", 0.4), Entity(1, 2, "LOC", "京", 0.9, forced=True)]
    client = start(lambda texts: [found for _ in texts])
    [kept] = client.post("/predict", json={"text": "沪京", "min_score": 0.5}).json()["entities"]
    assert (kept["text"], kept["forced"]) == ("京", True)
    assert len(client.post("/predict", json={"text": "沪京"}).json()["entities"]) == 2


def test_bad_requests_are_refused_without_quoting_or_logging_them(start, gate, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    client = start(gate)
    for status, path, body in [
        (422, "/predict", ""),
        (422, "/predict?text=SECRET", '"SECRET"'),
        (422, "/predict", '{"text": "SECRET'),
        (422, "/predict", '{"text": ["SECRET"]}'),
        (422, "/predict", '{"text": "", "SECRET\\ud800": 1}'),
        (422, "/predict", '{"text": "SECRET", "min_score": NaN}'),
        (422, "/predict", '{"text": "SECRET", "min_score": 2}'),
        (422, "/predict", '{"text": %s}' % ("[" * 500 + "]" * 500)),
        (400, "/predict", '{"text": %s}' % ("[" * 100_000 + "]" * 100_000)),
        (400, "/predict", b'{"text": "SECRET\xff"}'),
        (422, "/predict/batch", '{"texts": "SECRET"}'),
        (422, "/predict/batch", '{"texts": ["SECRET", null]}'),
        (422, "/predict/batch", json.dumps({"texts": ["SECRET"] * (MAX_TEXTS + 1)})),
        (413, "/predict/batch", json.dumps({"texts": ["a" * MAX_CHARACTERS, "SECRET"]})),
        (413, "/predict", iter([b" " * MAX_BODY_BYTES, b"SECRET"])),
    ]:
        response = client.post(path, content=body, headers=JSON)
        assert response.status_code == status, response.text
        assert "SECRET" not in response.json()["detail"]
    assert not gate.batches
    assert not [r for r in caplog.records if r.name != "httpx" and "SECRET" in r.getMessage()]


def test_the_largest_request_fits_the_body_limit_and_the_queue(start, gate):
    body = json.dumps({"texts": ["😀" * (MAX_CHARACTERS // MAX_TEXTS)] * MAX_TEXTS})
    assert len(start(gate).post("/predict/batch", content=body, headers=JSON).json()) == MAX_TEXTS


@pytest.mark.parametrize(("count", "limit"), [(62, 100_000), (63, 98_814), (250, 24_975)])
def test_the_limit_counts_the_model_s_types(start, gate, count, limit):
    client = start(gate, [f"T{number}" for number in range(count)])
    assert client.post("/predict", json={"text": "a" * limit}).status_code == 200
    refused = client.post("/predict/batch", json={"texts": ["a" * limit, "a"]})
    assert refused.status_code == 413
    detail = refused.json()["detail"]
    assert f"at most {limit:,} characters" in detail
    assert (f"{count} types" in detail) == (limit < MAX_CHARACTERS)
    route = client.get("/openapi.json").json()["paths"]["/predict"]["post"]
    assert route["responses"]["413"]["description"] == detail


def test_a_long_text_holds_up_nothing_and_a_full_queue_refuses(start, gate, monkeypatch):
    monkeypatch.setattr(service, "LARGE_QUEUE", 5_000)
    client, long = start(gate), {"text": "等" * 3_000}
    with ThreadPoolExecutor() as pool:
        accepted = pool.submit(client.post, "/predict", json=long)
        assert gate.entered.acquire(timeout=60)
        assert client.get("/health").json() == {"status": "ok"}
        assert client.post("/predict", json={"text": "好"}).status_code == 200
        refused = client.post("/predict", json=long)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        gate.opened.set()
    assert accepted.result().status_code == client.post("/predict", json=long).status_code == 200


def test_a_failure_is_a_500_that_quotes_nothing(start, gate):
    response = start(gate).post("/predict", json={"text": "坏"})
    assert response.status_code == 500
    assert "坏" not in response.json()["detail"]


def test_the_schema_describes_the_routes_and_the_key(start, gate):
    client = start(gate, key="secret")
    schema = client.get("/openapi.json").json()
    assert set(schema["paths"]) == {"/predict", "/predict/batch", "/health"}
    assert schema["paths"]["/predict"]["post"]["security"] == [{"key": []}]
    assert schema["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
    assert "HTTPValidationError" not in schema["components"]["schemas"]
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_the_environment_cannot_switch_telemetry_on(gate, monkeypatch):
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
    settings = app.make_app(gate, [], "v1", app.Access())._telemetry
    assert not any(settings[name] for name in ("auto_configure", "tracing", "metrics", "logs"))


def test_mixed_requests_from_many_clients_get_their_own_answers(start, tagger):
    texts = [record["text"] for record in toy.sentences(100, seed=5)]
    expected = dict(zip(texts, tagger.predict(texts), strict=True))
    outcomes = load(start(tagger.predict).base_url.netloc.decode(), expected, 300, seed=0)
    assert set(outcomes) == {"answered", "refused"}
    assert outcomes.total() == 300
