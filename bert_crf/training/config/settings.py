"""Configs from YAML files, mappings and ``key=value`` words, and back to plain values."""

from collections.abc import Mapping, Sequence
from copy import copy
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from bert_crf.core.errors import UserError
from bert_crf.training.config.keys import RunConfig

C = TypeVar("C", bound=RunConfig)
ConfigLike = RunConfig | Mapping[str, Any] | str | Path | None


def load_config(schema: type[C], given: ConfigLike, overrides: Sequence[str] = ()) -> C:
    """The checked config, from a file or a mapping and then the ``key=value`` words."""
    if isinstance(given, RunConfig):
        given = given.model_dump(exclude_unset=True)
    content = _read(Path(given)) if isinstance(given, str | Path) else given or {}
    values: dict[str, Any] = {"data": {}}
    for key, value in content.items():
        if value is not None:
            _assign(values, str(key).split("."), value)
    for override in overrides:
        key, equals, value = override.partition("=")
        if key.startswith("-"):
            raise UserError(f"{key}: settings are key=value words here; {_guess(schema, key)}")
        if not equals:
            raise UserError(
                f"{override}: expected key=value, such as data.train=my.txt or "
                "'data.train=[a.txt, b.txt]'; a config file follows --config"
            )
        # Pydantic reads numbers and booleans from text, so a folder named 1e3 or no stays one.
        is_yaml = value in ("", "null") or value.startswith(("[", "{"))
        _assign(values, key.split("."), _parse(value, key) if is_yaml else value)
    try:
        return schema.model_validate(_without_nulls(values))
    except ValidationError as error:
        raise UserError("\n".join(_explain(schema, fault) for fault in error.errors())) from None


def plain_values(config: RunConfig) -> dict[str, Any]:
    """The settings that have a value, as JSON could hold them."""
    return config.model_dump(mode="json", exclude_none=True, fallback=lambda _: "<dataset>")


def dotted(values: Mapping[str, Any]) -> dict[str, Any]:
    """``{"train": {"epochs": 3}}`` as ``{"train.epochs": 3}``."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            for key, setting in value.items():
                flat[f"{name}.{key}"] = setting
        else:
            flat[name] = value
    return flat


class _UniqueKeyLoader(yaml.SafeLoader):
    """A second ``train:`` block would otherwise drop the first without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path}: no such config file")
    values = _parse(path.read_bytes(), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{path}:1: expected lines of `key: value`, with a space after the colon")
    return values


def _without_nulls(values: dict[str, Any], depth: int = 2) -> dict[str, Any]:
    """A null setting takes its default. Any deeper, as in ``data.rename``, it is a value."""
    kept = {}
    for key, value in values.items():
        if isinstance(value, dict) and depth > 1:
            kept[key] = _without_nulls(value, depth - 1)
        elif value is not None:
            kept[key] = value
    return kept


def _parse(text: str | bytes, name: str) -> Any:
    try:
        return yaml.load(text, _UniqueKeyLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{name}:{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise UserError(f"{name}: not valid text; save it as UTF-8") from None


def _assign(values: dict[str, Any], path: list[str], value: Any) -> None:
    """Sets one dotted key. A whole section adds to the section that is there."""
    for name in path[:-1]:
        inner = values.get(name, {})
        values[name] = copy(inner) if isinstance(inner, dict) else {"path": inner}
        values = values[name]
    earlier = values.get(path[-1])
    is_section = len(path) == 1 and isinstance(earlier, dict) and isinstance(value, dict)
    values[path[-1]] = {**values[path[-1]], **value} if is_section else value


def _explain(schema: type[BaseModel], fault: Mapping[str, Any]) -> str:
    names = [name for name in fault["loc"] if isinstance(name, str)]
    key = ".".join(names)
    if fault["type"] == "missing":
        return f"{key}: required; pass {key}=... or --config FILE"
    if fault["type"] in ("extra_forbidden", "model_type"):  # the latter: a whole section
        return f"{key}: unknown key; {_guess(schema, key)}"
    return f"{key}: {fault['msg'].removeprefix('Value error, ')}, got {fault['input']!r:.80}"


def _guess(schema: type[BaseModel], name: str) -> str:
    keys = config_keys(schema)
    # Other commands' --model and --output, and a key without its section.
    spellings = {key.rpartition(".")[2]: key for key in keys} | {key: key for key in keys}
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
