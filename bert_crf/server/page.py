"""The page where a person pastes text. It loads nothing from elsewhere."""

from importlib.resources import files

from starlette.responses import Response
from starlette.routing import Route

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}
FILES = {
    "/": ("pages/static/index.html", "text/html"),
    "/tagging.js": ("pages/static/tagging.js", "text/javascript"),
    "/form.css": ("pages/static/form.css", "text/css"),
    "/page.css": ("pages/templates/page.css", "text/css"),  # the look of the reports
}


def page_routes() -> list[Route]:
    package = files("bert_crf")
    return [
        Route(path, Response((package / name).read_bytes(), 200, HEADERS, kind), methods=["GET"])
        for path, (name, kind) in FILES.items()
    ]
