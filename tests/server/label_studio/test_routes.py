import json
import logging

import pytest

from bert_crf import Entity
from bert_crf.server.label_studio.project import read_project
from bert_crf.server.schemas import MAX_CHARACTERS

XML = """<View>
  <Header value="$title"/><Text name="hint" value="Label $body"/>
  <Labels name="ner" toName="正文">
    <Label value="loc"/><Label value="人名" alias="人" predicted_values="NAME, PER"/>
  </Labels>
  <Text name="正文" value="$body"/>
</View>"""


@pytest.fixture(autouse=True)
def no_project_is_known():
    read_project.cache_clear()


def find(texts):
    known = {"沪": ("LOC", 0.9), "周": ("PER", 0.6), "行": ("ORG", 0.3)}
    return [
        [Entity(i, i + 1, known[c][0], c, known[c][1]) for i, c in enumerate(text) if c in known]
        for text in texts
    ]


def predict(client, *tasks, xml=XML):
    body = {"label_config": xml, "tasks": [{"id": 1, "data": data} for data in tasks]}
    headers = {"Content-Type": "application/json"}
    return client.post("/label-studio/predict", content=json.dumps(body), headers=headers)


def test_names_come_from_the_project_and_offsets_count_code_points(start, caplog):
    client = start(find)
    assert client.get("/label-studio/health").json() == {"status": "UP"}
    assert client.post("/label-studio/setup", json={"schema": XML}).json() == {
        "model_version": "v1"
    }
    tasks = [{"title": "沪", "body": "😀周在沪行"}, {"body": "\ud800"}]
    first, second = predict(client, *tasks).json()["results"]
    place = {"from_name": "ner", "to_name": "正文", "type": "labels"}
    assert first["result"] == [
        {**place, "value": {"start": 1, "end": 2, "text": "周", "labels": ["人"]}, "score": 0.6},
        {**place, "value": {"start": 3, "end": 4, "text": "沪", "labels": ["loc"]}, "score": 0.9},
    ]
    assert first["score"] == 0.6
    assert second == {"result": [], "score": 1, "model_version": "v1"}
    assert caplog.text.count("Label Studio gets no ORG") == 1


def test_each_text_gets_the_labels_of_its_own_controls(start):
    xml = """<View><Text name="a" value="$a"/><Text name="b" value="$b"/>
      <Labels name="places" toName="a,b"><Label value="LOC"/><Label value="Loc"/></Labels>
      <Labels name="people" toname="b"><Label value="PER"/></Labels></View>"""
    [prediction] = predict(start(find), {"a": "周沪", "b": "沪周"}, xml=xml).json()["results"]
    found = [(r["to_name"], r["from_name"], *r["value"]["labels"]) for r in prediction["result"]]
    assert found == [("a", "places", "LOC"), ("b", "places", "LOC"), ("b", "people", "PER")]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<View></View>", "no label for any of LOC, ORG, PER"),
        (XML.replace("loc", "x").replace("PER", "y"), "predicted_values"),
        (XML.replace('"$body"', '"$body" valueType="url"'), "as it is"),
        (XML.replace('"$body"', '"Text: $body"'), "as it is"),
        (XML.replace('"ner"', f'"{"n" * 101}"'), "over 100 characters"),
        (XML[:-1], "not well-formed"),
        (f"<!DOCTYPE View>{XML}", "DOCTYPE"),
    ],
)
def test_a_project_that_cannot_be_served_is_refused_and_logged(start, caplog, xml, cause):
    response = start(find).post("/label-studio/setup", json={"schema": xml})
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert cause in caplog.text


@pytest.mark.parametrize("status", [413, 422])
def test_a_task_that_cannot_be_tagged_is_asked_for_alone_and_then_refused(start, status):
    body = "a" * (MAX_CHARACTERS + 1) if status == 413 else None
    client = start(find)
    assert predict(client, {"body": "沪"}, {"body": body}).json() == {"results": [[]]}
    assert predict(client, {"body": body}).status_code == status


def test_the_key_is_the_basic_password_and_the_token_is_never_logged(start, caplog):
    caplog.set_level(logging.DEBUG)
    client = start(find, key="a:b")
    for status, auth, xml in [
        (200, ("anyone", "a:b"), XML),
        (401, ("a", "b"), XML),
        (401, None, XML),
        (422, ("anyone", "a:b"), None),
        (422, ("anyone", "a:b"), "<"),
    ]:
        body = {"schema": xml, "access_token": "SECRET"}
        response = client.post("/label-studio/setup", json=body, auth=auth)
        assert response.status_code == status
        assert "SECRET" not in response.text + caplog.text
    assert predict(client, {"body": "沪"}).status_code == 401
