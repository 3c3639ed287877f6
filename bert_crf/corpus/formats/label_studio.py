"""Label Studio's tasks, reduced to plain records."""

from collections.abc import Mapping
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.source import Source, shown


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def task_data(task: Mapping[str, Any]) -> Mapping[str, Any]:
    """A project names its text field freely, so the only string serves under any name."""
    data = task["data"]
    strings = [key for key, value in data.items() if isinstance(value, str)]
    if len(strings) == 1 and not names.matching(strings, names.TEXT):
        return {"text" if key in strings else key: value for key, value in data.items()}
    return data


def flatten(task: Mapping[str, Any], source: Source, line: int) -> dict[str, Any]:
    """The text, with the spans of the ground-truth annotation or else of the latest one."""
    data = task_data(task)
    record = {key: data[key] for key in names.matching(data, names.TEXT) or data}
    annotations = _objects(task.get("annotations") or task.get("completions"), source, line)
    finished = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    if not finished:
        return record
    if len(finished) > 1:
        source.note(line, "tasks with several annotations, read by the ground truth or the latest")
    chosen = max(reversed(finished), key=_rank)
    results = _objects(chosen.get("result"), source, line)
    spans = [r.get("value") for r in results if r.get("type", "labels") == "labels"]
    if len(spans) < len(results):
        source.note(line, "tasks with results other than text labels, which are ignored")
    return {**record, "entities": _objects(spans, source, line)}


def _rank(annotation: Mapping[str, Any]) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _objects(value: Any, source: Source, line: int) -> list[dict[str, Any]]:
    if value and not (isinstance(value, list) and all(isinstance(v, dict) for v in value)):
        raise source.error(line, f"expected Label Studio's list of objects, not {shown(value)}.")
    return value or []
