"""Label Studio's tasks, reduced to plain records."""

from collections.abc import Mapping
from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def task_fields(task: Mapping[str, Any]) -> dict[str, Any]:
    """Its id, meta and data. A project names its text freely, so the only string is the text."""
    data = task["data"]
    strings = [key for key, value in data.items() if isinstance(value, str)]
    if len(strings) == 1 and not names.matching(strings, names.TEXT):
        data = {"text" if key in strings else key: value for key, value in data.items()}
    own = {key: task[key] for key in ("id", "meta") if task.get(key) not in (None, {})}
    return own | data


def annotated_spans(task: Mapping[str, Any], source: InputFile, line: int) -> list[Any] | None:
    """Those of the ground-truth annotation, or else of the latest; None if there is none."""
    annotations = _objects(task.get("annotations") or task.get("completions"), source, line)
    finished = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    if not finished:
        return None
    if len(finished) > 1:
        source.note(line, "tasks with several annotations, read by the ground truth or the latest")
    chosen = max(reversed(finished), key=_rank)
    results = _objects(chosen.get("result"), source, line)
    labelled = [result for result in results if result.get("type", "labels") == "labels"]
    for result in results:
        kind = str(result.get("type", "labels"))
        marks_text = isinstance(result.get("value"), dict) and "start" in result["value"]
        if kind != "labels" and (kind.endswith("labels") or (marks_text and not labelled)):
            raise source.error(
                line, f"{shown(kind)} results cannot be read. Label a <Text> with <Labels>."
            )
    if len(labelled) < len(results):
        source.note(line, "tasks with results other than text labels, which are ignored")
    values = _objects([result.get("value") for result in labelled], source, line)
    return [
        {"id": result["id"], **value} if "id" in result else value
        for result, value in zip(labelled, values, strict=True)
    ]


def _rank(annotation: Mapping[str, Any]) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _objects(value: Any, source: InputFile, line: int) -> list[dict[str, Any]]:
    if value and not (isinstance(value, list) and all(isinstance(v, dict) for v in value)):
        raise source.error(line, f"expected Label Studio's list of objects, not {shown(value)}.")
    return value or []
