"""Who may ask: checked from the headers, before any of the body is read."""

import asyncio
import base64
import hmac
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

KEY_VARIABLE = "BERT_CRF_API_KEY"
# A stalled upload would otherwise hold its memory, and delay a shutdown, for ever.
UPLOAD_SECONDS = 30


@dataclass(frozen=True)
class Access:
    """Whom the server answers: those with the key if there is one, and maybe only localhost."""

    key: str | None = field(default=None, repr=False)
    local_only: bool = True


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)


class Guard:
    """Middleware that refuses requests against ``access``, and limits the time of an upload."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        refused = self._refusal(scope["method"], Headers(scope=scope))
        if refused:
            return await refused(scope, receive, send)
        return await self.app(scope, _with_deadline(receive), send)

    def _refusal(self, method: str, headers: Headers) -> Response | None:
        # Any web site can point its own name at 127.0.0.1, but the browser then sends that name.
        if self.access.local_only and not is_loopback(_host_name(headers)):
            advice = f"Behind a proxy, start it with {KEY_VARIABLE} or --no-api-key."
            return refusal(403, f"This server answers only as localhost. {advice}")
        if method in ("GET", "HEAD"):  # the page, the schema and the health check
            return None
        if self.access.key and not _has_key(headers, self.access.key):
            detail = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
            return refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        # A browser sends this type to another site only with its leave, which is never given.
        media_type, _, _ = headers.get("content-type", "").partition(";")
        if media_type.strip().lower() != "application/json":
            return refusal(415, "Send JSON, with Content-Type: application/json.")
        return None


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _has_key(headers: Headers, key: str) -> bool:
    """The key is a Bearer token, or the Basic password of any user, as Label Studio sends it."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    match scheme.lower():
        case "bearer":
            given = credentials.encode()
        case "basic":
            given = _password(credentials)
        case _:
            return False
    return hmac.compare_digest(given, key.encode())


def _password(credentials: str) -> bytes:
    try:
        _, _, password = base64.b64decode(credentials).partition(b":")
    except ValueError:
        return b""
    return password


def _with_deadline(receive: Receive) -> Receive:
    """``receive``, but it answers 408 once the upload has taken ``UPLOAD_SECONDS`` in all."""
    deadline = asyncio.get_running_loop().time() + UPLOAD_SECONDS

    async def receive_in_time() -> Message:
        try:
            async with asyncio.timeout_at(deadline):
                return await receive()
        except TimeoutError:
            detail = f"The body took more than {UPLOAD_SECONDS} s to arrive."
            raise HTTPException(408, detail, {"Connection": "close"}) from None

    return receive_in_time
