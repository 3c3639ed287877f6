"""Says what to install when a package is missing, as many are in an install for inference only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bert_crf.core.errors import UserError

# What to install for the modules of pyproject.toml's extras.
EXTRAS = {
    "fastapi": "fastapi uvicorn",
    "starlette": "fastapi uvicorn",
    "uvicorn": "fastapi uvicorn",
    "onnx": "onnx onnxruntime",
    "onnxruntime": "onnx onnxruntime",
    "rjieba": "rjieba",
}
# Since bert-crf itself is installed, pip adds only what it lacks.
FULL_INSTALL = '"bert-crf[export]"'


@contextmanager
def needing_packages() -> Iterator[None]:
    """Turns a failed import of another package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module in ("", "bert_crf") or module in sys.stdlib_module_names:
            raise
        raise UserError(_advice(module)) from error


def _advice(module: str) -> str:
    if module in EXTRAS:
        return f"This needs {module}: pip install {EXTRAS[module]}"
    return (
        f"This needs {module}. An install for inference only tags with an export; "
        f"for the rest: pip install {FULL_INSTALL}"
    )
