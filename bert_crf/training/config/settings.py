"""Configs from YAML files, mappings and ``key=value`` words, and back to plain values."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from bert_crf.core.errors import UserError
from bert_crf.training.config.keys import RunConfig
from bert_crf.training.config.mistakes import explain, suggest_key

ConfigLike = RunConfig | Mapping[str, Any] | str | Path | None


def load_config[C: RunConfig](
    schema: type[C], given: ConfigLike, overrides: Sequence[str] = ()
) -> C:
    """The checked config, from a file or a mapping and then the ``key=value`` words."""
    if isinstance(given, RunConfig):
        given = given.model_dump(exclude_unset=True)
    content = _read(Path(given)) if isinstance(given, str | Path) else given or {}
    values: dict[str, Any] = {"data": {}}
    for key, value in content.items():
        if value is not None:
            _assign(values, str(key).split("."), value)
    for override in overrides:
        key, value = _read_override(schema, override)
        _assign(values, key.split("."), value)
    try:
        return schema.model_validate(_without_nulls(values))
    except ValidationError as error:
        raise UserError("\n".join(explain(schema, fault) for fault in error.errors())) from None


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
    """Refuses a repeated key: a second ``train:`` block would drop the first without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _read_override(schema: type[RunConfig], override: str) -> tuple[str, Any]:
    """The key and the value of a ``key=value`` word."""
    key, equals, value = override.partition("=")
    if key.startswith("-"):
        raise UserError(f"{key}: settings are key=value words here; {suggest_key(schema, key)}")
    if not equals:
        raise UserError(
            f"{override}: expected key=value, such as data.train=my.txt or "
            "'data.train=[a.txt, b.txt]'; a config file follows --config"
        )
    # Pydantic reads numbers and booleans from text, so a folder named 1e3 or no stays one.
    is_yaml = value in ("", "null") or value.startswith(("[", "{"))
    return key, _parse(value, key) if is_yaml else value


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
        # A copy leaves the caller's mapping alone. What is no mapping is a source's bare path.
        values[name] = copy(inner) if isinstance(inner, dict) else {"path": inner}
        values = values[name]
    earlier = values.get(path[-1])
    is_section = len(path) == 1 and isinstance(earlier, dict) and isinstance(value, dict)
    if is_section:
        values[path[-1]] = values[path[-1]] | value
    else:
        values[path[-1]] = value
