"""Binds the socket, and refuses a public address without an API key."""

import os
import re
import socket

from bert_crf.core.errors import UserError
from bert_crf.server.guard import KEY_VARIABLE, Access, is_loopback

SHORTEST_KEY = 16
VISIBLE_ASCII = re.compile("[!-~]+")


def choose_access(host: str, *, no_api_key: bool) -> Access:
    """Other machines are served only with a key, or after an explicit opt-out."""
    key = os.environ.get(KEY_VARIABLE)
    if key is None:
        if not (no_api_key or is_loopback(host)):
            raise UserError(
                f"--host {host} may be reachable from other machines. Set {KEY_VARIABLE} to a "
                "secret, or pass --no-api-key to let anyone use the server."
            )
        return Access(local_only=not no_api_key)
    if no_api_key:
        raise UserError(f"{KEY_VARIABLE} is set, but --no-api-key was given. Drop one of them.")
    if len(key) < SHORTEST_KEY or not VISIBLE_ASCII.fullmatch(key):
        raise UserError(
            f"{KEY_VARIABLE} needs at least {SHORTEST_KEY} ASCII characters and no spaces. "
            'Make one with: python -c "import secrets; print(secrets.token_hex())"'
        )
    return Access(key, local_only=False)


def listen(host: str, port: int) -> socket.socket:
    """A bound socket, on which connections wait until the server runs."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen: {error.strerror}. Choose another --port or --host."
        ) from None
    # asyncio sets this only on its own sockets; without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
