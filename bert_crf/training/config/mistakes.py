"""Messages for wrong settings."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel


def explain(schema: type[BaseModel], fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a line that names the key."""
    names = [name for name in fault["loc"] if isinstance(name, str)]
    key = ".".join(names)
    if fault["type"] == "missing":
        return f"{key}: required; pass {key}=... or --config FILE"
    if fault["type"] in ("extra_forbidden", "model_type"):  # the latter: a whole section
        return f"{key}: unknown key; {suggest_key(schema, key)}"
    return f"{key}: {fault['msg'].removeprefix('Value error, ')}, got {fault['input']!r:.80}"


def suggest_key(schema: type[BaseModel], name: str) -> str:
    """Advice that names the key most like ``name``, or else all the keys."""
    keys = config_keys(schema)
    without_section = {key.rpartition(".")[2]: key for key in keys}
    spellings = without_section | {key: key for key in keys}
    # Other commands have --model.
    spellings["model"] = "teacher" if "teacher" in keys else "model.encoder"
    guesses = get_close_matches(name.lstrip("-"), spellings, n=1)
    if guesses:
        return f"did you mean {spellings[guesses[0]]}?"
    return f"the keys are {', '.join(keys)}"


def config_keys(schema: type[BaseModel]) -> list[str]:
    """Every key, such as ``train.epochs``."""
    keys = []
    for name, field in schema.model_fields.items():
        kind: Any = field.annotation
        is_section = not get_args(kind) and hasattr(kind, "model_fields")
        if is_section:
            keys += [f"{name}.{key}" for key in config_keys(kind)]
        else:
            keys.append(name)
    return keys
