"""A labelling round in a real Label Studio on loopback. ``make label-studio`` runs it."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from bert_crf import Tagger, train
from bert_crf.server.guard import KEY_VARIABLE
from bert_crf.server.listening import listen
from tests import toy

PROGRAM = os.environ.get("BERT_CRF_LABEL_STUDIO")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="run by make label-studio")

KEY, TOKEN = "0123456789abcdef", "token-of-label-studio"
EMAIL, PASSWORD = "annotator@example.com", "annotator-password"
SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    # By default it calls no local address. The backend is on loopback, so that range is left out.
    "USE_DEFAULT_BANNED_SUBNETS": "false",
    "USER_ADDITIONAL_BANNED_SUBNETS": "10.0.0.0/8,169.254.0.0/16,172.16.0.0/12,192.168.0.0/16",
}
XML = """<View>
  <Labels name="ner" toName="sentence">
    <Label value="PER"/><Label value="ORG"/><Label value="地名" predicted_values="LOC"/>
  </Labels>
  <Text name="sentence" value="$body"/>
</View>"""
WITH_EMOJI = "😀𠮷今天去杭州，看见李明"


@contextmanager
def running(command, environment, **options):
    with subprocess.Popen(command, env=os.environ | environment, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """A client of Label Studio's API."""
    folder = tmp_path_factory.mktemp("label-studio")
    with listen("127.0.0.1", 0) as free:
        port = free.getsockname()[1]
    command = [PROGRAM, "start", "--no-browser", "--internal-host", "127.0.0.1", f"--port={port}"]
    command += ["--username", EMAIL, "--password", PASSWORD, "--data-dir", folder]
    command += ["--user-token", TOKEN, "--enable-legacy-api-token"]
    settings = {f"LABEL_STUDIO_{name}": value for name, value in SETTINGS.items()}
    settings |= {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "XDG_CONFIG_HOME": str(folder)}
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Token {TOKEN}"},
        trust_env=False,
        timeout=300,
    )
    with running(command, settings, cwd=folder) as process, client:
        wait_until_up(client, process)
        yield client


def wait_until_up(client, process):
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            client.get("/health")
            return
        time.sleep(0.5)
    pytest.fail("Label Studio did not start")


@pytest.fixture
def backend(tiny_model):
    command = [sys.executable, "-m", "bert_crf", "serve", "--model", tiny_model, "--port", "0"]
    with running(command, {KEY_VARIABLE: KEY}, stderr=subprocess.PIPE) as process:
        yield process.stderr.readline().removeprefix("Serving on ").strip() + "/label-studio"
        process.terminate()
        log = process.stderr.read()
        assert TOKEN not in log
        assert KEY not in log


def post(studio, path, body):
    response = studio.post(f"/api/{path}", json=body)
    assert response.is_success, response.text
    return response.json()


def connect(studio, backend, project, password):
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "me", "basic_auth_pass": password}
    body = {"project": project, "url": backend, "title": "bert-crf", **login}
    return studio.post("/api/ml", json=body)


def export(studio, project):
    return studio.get(f"/api/projects/{project}/export?download_all_tasks=true").json()


def predicted_tasks(studio, backend, texts):
    """A new project, and its tasks after "Retrieve Predictions" on all of them."""
    project = post(studio, "projects", {"title": "Entities", "label_config": XML})["id"]
    post(studio, f"projects/{project}/import", [{"body": text} for text in texts])
    assert "401" in connect(studio, backend, project, "wrong").text
    connected = connect(studio, backend, project, KEY)
    assert connected.json().get("state") == "CO", connected.text
    everything = {"selectedItems": {"all": True, "excluded": []}}
    post(studio, f"dm/actions?id=retrieve_tasks_predictions&project={project}", everything)
    tasks = studio.get(f"/api/tasks?project={project}&fields=all&page_size=1000").json()["tasks"]
    return project, sorted(tasks, key=lambda task: task["id"])


def accept_in_the_editor(studio, project, task):
    """Submit a task's pre-annotations in Chromium, and return the words that were highlighted."""
    url = str(studio.base_url)
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium, args=[only_loopback]).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{url}/user/login")
        page.locator("#email").fill(EMAIL)
        page.locator("#password").fill(PASSWORD)
        with page.expect_navigation():
            page.locator("#password").press("Enter")
        page.goto(f"{url}/projects/{project}/data?task={task}")
        marks = page.locator(".htx-highlight")
        expect(marks.first).to_be_visible(timeout=120_000)
        words = marks.all_text_contents()
        with page.expect_response(lambda response: "/annotations" in response.url):
            page.get_by_role("button", name="Submit").first.click()
        return words


def test_a_labelling_round(studio, backend, tagger, toy_settings, tmp_path):
    texts = [WITH_EMOJI, *(record["text"] for record in toy.sentences(150, seed=7))]
    project, tasks = predicted_tasks(studio, backend, texts)
    for task, entities in zip(tasks, tagger.predict(texts), strict=True):
        [prediction] = task["predictions"]
        spans = [(r["value"]["start"], r["value"]["end"]) for r in prediction["result"]]
        assert spans == [(entity.start, entity.end) for entity in entities]
        lowest = min((entity.score for entity in entities), default=1)
        assert prediction["score"] == pytest.approx(lowest, abs=0.05)

    words = accept_in_the_editor(studio, project, tasks[0]["id"])
    assert words == [entity.text for entity in tagger.predict(WITH_EMOJI)]
    assert words[-2:] == ["杭州", "李明"]
    for task in tasks[1:]:
        post(
            studio, f"tasks/{task['id']}/annotations", {"result": task["predictions"][0]["result"]}
        )

    exported = export(studio, project)
    [submitted] = next(t["annotations"] for t in exported if t["data"]["body"] == WITH_EMOJI)
    last = {"start": 10, "end": 12, "text": "李明", "labels": ["PER"]}
    assert last in [region["value"] for region in submitted["result"]]

    file = tmp_path / "export.json"
    file.write_text(json.dumps(exported), "utf-8")
    recipe = [setting for setting in toy_settings if not setting.startswith("data.")]
    train({"output_dir": tmp_path / "next"}, f"data.train={file}", *recipe)
    found = Tagger.from_pretrained(tmp_path / "next").predict("小周在杭州")
    assert [(entity.text, entity.label) for entity in found] == [("小周", "PER"), ("杭州", "地名")]


def test_tasks_over_the_limit_together_are_still_predicted(studio, backend):
    _, tasks = predicted_tasks(studio, backend, ["杭州" + "。" * 60_000, "北京" + "。" * 60_000])
    firsts = [task["predictions"][0]["result"][0]["value"]["text"] for task in tasks]
    assert firsts == ["杭州", "北京"]
