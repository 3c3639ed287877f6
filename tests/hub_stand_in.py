"""As much of the Hub's HTTP interface as the real client needs, on a loopback port.

PYTEST_DONT_REWRITE: tests import this plugin before pytest does.
"""

import json
import re
import threading
from base64 import b64decode
from dataclasses import dataclass, field
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from huggingface_hub import constants

WRITER, READER = "token-that-writes", "token-that-reads"
ID = r"([\w.-]+/[\w.-]+?)"


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[f"{len(self.commits):040x}"] = files

    def resolve(self, revision):
        return revision if revision in self.commits else self.head


class Refusal(Exception):
    """A status and the Hub's error code."""


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests = {}, {}, []
        self.refuses_commits = False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(f"{self.command} {path}")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.extra = {}
        try:
            status, answer = 200, self.route(path)
        except Refusal as refusal:
            status, code = refusal.args
            answer, self.extra["X-Error-Code"] = {"error": code}, code
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        kind = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (self.extra | kind).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass

    def route(self, path):
        routes = {
            "/api/repos/create": self.create,
            "/api/validate-yaml": self.validate,
            f"/api/models/{ID}/auth-check/write": self.check_access,
            f"/api/models/{ID}/preupload/main": self.preupload,
            f"/api/models/{ID}/commit/main": self.commit,
            rf"/api/models/{ID}/tree/(\w+)": self.tree,
            rf"/api/models/{ID}(?:/revision/(\w+))?": self.info,
            rf"/{ID}\.git/info/lfs/objects/batch": self.batch,
            r"/blobs/(\w+)": self.store,
            rf"/{ID}/resolve/(\w+)/(.+)": self.download,
        }
        for pattern, respond in routes.items():
            if match := re.fullmatch(pattern, path):
                return respond(*match.groups())
        raise Refusal(404, "NoSuchRoute")

    def readable(self, name):
        repo = self.server.repos.get(name)
        if not repo or (repo.private and self.token not in (READER, WRITER)):
            raise Refusal(404, "RepoNotFound")
        return repo

    def check_access(self, *_):
        if self.token != WRITER:
            raise Refusal(403, "Forbidden")

    def create(self):
        self.check_access()
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        if name in self.server.repos:
            raise Refusal(409, "Exists")
        self.server.repos[name] = Repo(asked.get("private") or asked.get("visibility") == "private")
        return {"url": f"{self.server.url}/{name}"}

    def validate(self):
        yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
        return {}

    def info(self, name, revision):
        repo = self.readable(name)
        return {"id": name, "private": repo.private, "sha": repo.resolve(revision)}

    def tree(self, name, revision):
        repo = self.readable(name)
        return [
            {"type": "file", "path": path, "size": len(content), "oid": sha1(content).hexdigest()}
            for path, content in repo.commits[repo.resolve(revision)].items()
        ]

    def preupload(self, _):
        def plan(path):
            mode = "lfs" if path.endswith((".safetensors", ".onnx")) else "regular"
            return {"path": path, "uploadMode": mode, "shouldIgnore": False}

        return {"files": [plan(file["path"]) for file in json.loads(self.body)["files"]]}

    def batch(self, _):
        self.check_access()
        return {
            "objects": [
                blob | {"actions": {"upload": {"href": f"{self.server.url}/blobs/{blob['oid']}"}}}
                for blob in json.loads(self.body)["objects"]
            ]
        }

    def store(self, _):
        self.server.blobs[sha256(self.body).hexdigest()] = self.body

    def commit(self, name):
        self.check_access()
        if self.server.refuses_commits:
            raise Refusal(507, "StorageFull")
        repo = self.readable(name)
        files = dict(repo.files)
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        repo.commit(files)
        return {"commitUrl": f"{self.server.url}/{name}/commit/{repo.head}", "commitOid": repo.head}

    def download(self, name, revision, path):
        repo = self.readable(name)
        commit = self.extra["X-Repo-Commit"] = repo.resolve(revision)
        if path not in repo.commits[commit]:
            raise Refusal(404, "EntryNotFound")
        self.extra["ETag"] = f'"{sha1(repo.commits[commit][path]).hexdigest()}"'
        return repo.commits[commit][path]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A stand-in Hub, as the client's only endpoint here and in subprocesses."""
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings = {
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_CACHE": str(tmp_path / "hub-cache"),
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
            monkeypatch.setenv(name, str(value))
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", server.url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", WRITER)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()
